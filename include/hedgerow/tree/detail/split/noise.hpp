// How far a sum of gradients strays by chance, which tells the search among categories what to ignore.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1::detail {

/// The channel that shows whether categories differ: the first that is not the weight.
template <class S>
inline constexpr int gradient_channel = S::weight == 0 && S::channels > 1 ? 1 : 0;

/// A row's squared distance from its share of the total gradient, in a high and a low word whose sums cannot overflow.
template <class S>
struct SquaredDeviation {
  static constexpr int n = S::channels, low_bits = 30;
  static constexpr bool vectorises = true;

  const Quantised<n>* rows;
  double mean;  // of the gradient, for each unit of weight

  HEDGEROW_HOST_DEVICE Totals<2> operator()(Index row) const {
    const Quantised<n>& values = rows[row];
    const Real deviation = Real(values[gradient_channel<S>]) - Real(values[S::weight]) * mean;
    const std::int64_t size = round_to_integer(min(abs(deviation), FixedPoint::limit)), square = size * size;
    return {{square >> low_bits, square & ((1 << low_bits) - 1)}};
  }
};

template <class S>
struct WriteNoise {
  const Totals<2>* squares;
  Real unit;  // of the noise, for each of the squares
  Real* noise;

  HEDGEROW_HOST_DEVICE void operator()(Index) const {
    const Real high = static_cast<double>((*squares)[0]), low = static_cast<double>((*squares)[1]);
    *noise = (high * power_of_two(SquaredDeviation<S>::low_bits) + low) * unit;
  }
};

/// The variance of the gradient for each unit of weight, over the rows of all ranks.
template <Backend B, class S>
class NoiseEstimator {
  static constexpr int n = S::channels;

 public:
  explicit NoiseEstimator(const Team<B>& team) : team_(team), squares_(team.context()), noise_(team.context()) {}

  /// Collective. `total` is the sum of all ranks' rows, and the result is in backend memory.
  const Real* estimate(std::span<const Quantised<n>> rows, const Scales<n>& scales, const Sums<n>& total) {
    const Real weight = total[S::weight], unit = scales.channels[gradient_channel<S>].unit();
    if (weight <= 0) return nullptr;
    const Real mean = total[gradient_channel<S>] / unit / (weight / scales.channels[S::weight].unit());
    squares_.reset(1);
    noise_.reset(1);
    team_.context().reduce(length(rows), SquaredDeviation<S>{rows.data(), mean.to_double()}, Plus{}, Totals<2>{},
                           squares_.data());
    team_.all_reduce(flatten(squares_.span()), Reduction::sum, B::memory);
    team_.context().for_each(1, WriteNoise<S>{squares_.data(), unit / weight * unit, noise_.data()});
    return noise_.data();
  }

 private:
  Team<B> team_;
  Buffer<Totals<2>, B> squares_;
  Buffer<Real, B> noise_;
};

}  // namespace hedgerow::inline v1::detail
