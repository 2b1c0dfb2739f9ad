// How far a sum of gradients strays by chance, which tells the search among categories what to ignore.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/statistic.hpp>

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
  double mean;  // of the gradient, for each unit of weight

  HEDGEROW_HOST_DEVICE Totals<2> operator()(Index row) const {
    const Quantised<channels>& values = rows[row];
    const Real deviation = Real(values[gradient_channel<StatisticT>]) - Real(values[StatisticT::weight]) * mean;
    const std::int64_t size = round_to_integer(min(abs(deviation), FixedPoint::limit)), square = size * size;
    return {{square >> low_bits, square & ((1 << low_bits) - 1)}};
  }
};

template <class StatisticT>
struct WriteNoise {
  const Totals<2>* squares;
  Real unit;  // of the noise, for each of the squares
  Real* noise;

  HEDGEROW_HOST_DEVICE void operator()(Index) const {
    const Real high = static_cast<double>((*squares)[0]), low = static_cast<double>((*squares)[1]);
    *noise = (high * power_of_two(SquaredDeviation<StatisticT>::low_bits) + low) * unit;
  }
};

/// The variance of the gradient for each unit of weight, over the rows of all ranks.
template <Backend BackendT, class StatisticT>
class NoiseEstimator {
  static constexpr int channels = StatisticT::channels;

 public:
  explicit NoiseEstimator(const Team<BackendT>& team) : team_(team), squares_(team.context()) {}

  /// Collective. `total` is the sum of all ranks' rows, and `noise` is in backend memory.
  void estimate(std::span<const Quantised<channels>> rows, const Scales<channels>& scales, const Sums<channels>& total,
                Real* noise) {
    const Real weight = total[StatisticT::weight], unit = scales.channels[gradient_channel<StatisticT>].unit();
    if (weight <= 0) return team_.context().for_each(1, Fill<Real>{noise, 0});
    const Real mean =
        total[gradient_channel<StatisticT>] / unit / (weight / scales.channels[StatisticT::weight].unit());
    squares_.reset(1);
    team_.context().reduce(length(rows), SquaredDeviation<StatisticT>{rows.data(), mean.to_double()}, Plus{},
                           Totals<2>{}, squares_.data());
    team_.all_reduce(flatten(squares_.span()), Reduction::sum, BackendT::memory);
    team_.context().for_each(1, WriteNoise<StatisticT>{squares_.data(), unit / weight * unit, noise});
  }

 private:
  Team<BackendT> team_;
  Buffer<Totals<2>, BackendT> squares_;
};

}  // namespace hedgerow::inline v1::detail
