// How far a sum of gradients strays by chance, which tells the search among categories what to ignore.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/rounding.hpp>

namespace hedgerow::inline v1::detail {

/// The channel that shows whether categories differ: the first that is not the weight.
template <class StatisticT>
inline constexpr int gradient_channel = StatisticT::weight == 0 && StatisticT::channels > 1 ? 1 : 0;

/// A row's squared distance from its share of the total gradient, in a high and a low word whose sums cannot overflow.
template <class StatisticT>
struct SquaredDeviation {
  static constexpr int channels = StatisticT::channels, low_bits = 30;
  static constexpr bool vectorises = true;

  const Quantised<channels>* rows;
  const Totals<channels>* total;

  HEDGEROW_HOST_DEVICE Totals<2> operator()(Index row) const {
    const auto whole = [&](int channel) { return Real(static_cast<double>((*total)[channel])); };
    const Real mean = whole(gradient_channel<StatisticT>) / max(whole(StatisticT::weight), 1);
    const Quantised<channels>& values = rows[row];
    const Real deviation = Real(values[gradient_channel<StatisticT>]) - Real(values[StatisticT::weight]) * mean;
    const std::int64_t size = round_to_integer(min(abs(deviation), FixedPoint::limit)), square = size * size;
    return {{square >> low_bits, square & ((1 << low_bits) - 1)}};
  }
};

template <int ChannelCount>
struct WidenRow {
  static constexpr bool vectorises = true;

  const Quantised<ChannelCount>* rows;

  HEDGEROW_HOST_DEVICE Totals<ChannelCount> operator()(Index row) const {
    Totals<ChannelCount> wide;
    for (int c = 0; c < ChannelCount; ++c) wide[c] = rows[row][c];
    return wide;
  }
};

/// Gives a part of a tree's rows the tree's scales, and its total in their units.
template <int ChannelCount>
struct DescribePart {
  const Scales<ChannelCount>* of_tree;
  int more_bits;
  GradientSummary<ChannelCount>* summaries;
  Scales<ChannelCount>* scales;

  HEDGEROW_HOST_DEVICE void operator()(Index part) const {
    scales[part] = *of_tree;
    for (int c = 0; c < ChannelCount; ++c) summaries[part].total[c] *= std::int64_t{1} << more_bits;
  }
};

template <class StatisticT>
struct WriteNoise {
  static constexpr int channels = StatisticT::channels;

  const Totals<2>* squares;
  const GradientSummary<channels>* summaries;
  const Scales<channels>* scales;
  int more_bits;
  Real* noise;

  HEDGEROW_HOST_DEVICE void operator()(Index tree) const {
    const Real weight = scales[tree].to_real(summaries[tree].total)[StatisticT::weight];
    const Real unit = scales[tree].channels[gradient_channel<StatisticT>].unit() * power_of_two(more_bits);
    const Real high = static_cast<double>(squares[tree][0]), low = static_cast<double>(squares[tree][1]);
    const Real sum = high * power_of_two(SquaredDeviation<StatisticT>::low_bits) + low;
    noise[tree] = weight > 0 ? sum * (unit / weight * unit) : 0;
  }
};

/// The variance of the gradient for each unit of weight, over the rows of all ranks.
template <Backend BackendT, class StatisticT>
class NoiseEstimator {
  static constexpr int channels = StatisticT::channels;

 public:
  explicit NoiseEstimator(const Team<BackendT>& team) : team_(team) {}

  /// Collective. Gives that of each tree, whose rows follow those of the one before. The summaries and scales are for
  /// integers with `more_bits` than the rows have. All is in backend memory.
  const Real* estimate(std::span<const Quantised<channels>> rows, std::span<const GradientSummary<channels>> summaries,
                       const Scales<channels>* scales, int more_bits) {
    const Index trees = length(summaries), count = length(rows) / trees;
    squares_.reset(trees);
    noise_.reset(trees);
    for (Index tree = 0; tree < trees; ++tree) {
      const SquaredDeviation<StatisticT> square{rows.data() + tree * count, &summaries.data()[tree].total};
      team_.context().reduce(count, square, Plus{}, Totals<2>{}, squares_.data() + tree);
    }
    team_.all_reduce(flatten(squares_.span()), Reduction::sum, BackendT::memory);
    team_.context().for_each(
        trees, WriteNoise<StatisticT>{squares_.data(), summaries.data(), scales, more_bits, noise_.data()});
    return noise_.data();
  }

  /// The same for equal parts of one tree's rows, whose totals are yet to be found.
  const Real* estimate_parts(std::span<const Quantised<channels>> rows, Index parts, const Scales<channels>* scales,
                             int more_bits) {
    DeviceContext<BackendT>& context = team_.context();
    const Index count = length(rows) / parts;
    Buffer<GradientSummary<channels>, BackendT> summaries(context, parts);
    Buffer<Scales<channels>, BackendT> each(context, parts);
    fill(context, summaries, {});
    for (Index part = 0; part < parts; ++part) {
      context.reduce(count, WidenRow<channels>{rows.data() + part * count}, Plus{}, Totals<channels>{},
                     &summaries.data()[part].total);
    }
    team_.all_reduce({reinterpret_cast<std::int64_t*>(summaries.data()), summaries.span().size_bytes() / 8},
                     Reduction::sum, BackendT::memory);
    context.for_each(parts, DescribePart<channels>{scales, more_bits, summaries.data(), each.data()});
    return estimate(rows, summaries.span(), each.data(), more_bits);
  }

 private:
  Team<BackendT> team_;
  Buffer<Totals<2>, BackendT> squares_{team_.context()};
  Buffer<Real, BackendT> noise_{team_.context()};
};

}  // namespace hedgerow::inline v1::detail
