// What a histogram sums.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>

#include <hedgerow/core/fixed_point.hpp>

namespace hedgerow::inline v1 {

/// The first and second derivatives of a row's loss by its margin, before the row's weight is applied.
struct alignas(8) GradientPair {
  float gradient = 0;
  float hessian = 0;
};

/// A number for each channel. By default there are two channels: 0 is the gradient and 1 the Hessian.
template <class ValueT, int ChannelCount>
struct alignas((ChannelCount % 2 == 0 ? 2 : 1) * sizeof(ValueT)) Channels {
  ValueT values[ChannelCount]{};  // a pair is aligned, so that one instruction loads both

  HEDGEROW_HOST_DEVICE ValueT& operator[](int channel) { return values[channel]; }
  HEDGEROW_HOST_DEVICE const ValueT& operator[](int channel) const { return values[channel]; }

  HEDGEROW_HOST_DEVICE friend Channels operator+(Channels a, const Channels& b) {
    for (int c = 0; c < ChannelCount; ++c) a[c] += b[c];
    return a;
  }
  HEDGEROW_HOST_DEVICE friend Channels operator-(Channels a, const Channels& b) {
    for (int c = 0; c < ChannelCount; ++c) a[c] -= b[c];
    return a;
  }
  HEDGEROW_HOST_DEVICE friend bool operator==(const Channels& a, const Channels& b) {
    bool equal = true;
    for (int c = 0; c < ChannelCount; ++c) equal &= a[c] == b[c];
    return equal;
  }
};

/// Real values, of a row or summed over rows: what policies see.
template <int ChannelCount>
using Sums = Channels<Real, ChannelCount>;

/// One row's channels, multiplied by its weight and by the tree's scales, and rounded. No magnitude is above 2^30.
template <int ChannelCount>
using Quantised = Channels<std::int32_t, ChannelCount>;

/// The exact sum of quantised rows: a histogram's cell.
template <int ChannelCount>
using Totals = Channels<std::int64_t, ChannelCount>;

/// The power of two by which each channel was multiplied before rounding, for one tree.
template <int ChannelCount>
struct Scales {
  FixedPoint channels[ChannelCount]{};

  /// Divides by them again, which gives what a criterion sees.
  HEDGEROW_HOST_DEVICE Sums<ChannelCount> to_real(const Totals<ChannelCount>& totals) const {
    Sums<ChannelCount> sums;
    for (int c = 0; c < ChannelCount; ++c) sums[c] = channels[c].to_real(totals[c]);
    return sums;
  }

  bool operator==(const Scales&) const = default;
};

// clang-format off
/// Says what a histogram sums for each row. It is copied to the device as bytes, so it must be trivially copyable, and
/// may point only to backend memory.
///
///     static constexpr int channels;  // how many numbers
///     static constexpr int weight;    // the channel that is a node's cover, and is positive in every row that matters
///     // Rows are numbered from 0 on their rank. The library multiplies each number by the row's weight and rounds it
///     // to an integer. A call must give the same result each time for a tree.
///     HEDGEROW_HOST_DEVICE Sums<channels> operator()(Index row, GradientPair pair) const;
template <class StatisticT>
concept Statistic =
  std::is_trivially_copyable_v<StatisticT> &&
  StatisticT::weight >= 0 && StatisticT::weight < StatisticT::channels &&
  requires(const StatisticT statistic, Index row) { { statistic(row, GradientPair{}) } -> std::same_as<Sums<StatisticT::channels>>; };
// clang-format on

/// The usual Statistic.
struct GradientAndHessian {
  static constexpr int channels = 2;  ///< The gradient, and then the Hessian.
  static constexpr int weight = 1;    ///< The Hessian.

  HEDGEROW_HOST_DEVICE Sums<2> operator()(Index, GradientPair pair) const { return {{pair.gradient, pair.hessian}}; }
};

namespace detail {

/// Totals as the plain integers that a collective reduces.
template <int ChannelCount>
std::span<std::int64_t> flatten(std::span<Totals<ChannelCount>> totals) {
  return {reinterpret_cast<std::int64_t*>(totals.data()), totals.size() * ChannelCount};
}

}  // namespace detail
}  // namespace hedgerow::inline v1
