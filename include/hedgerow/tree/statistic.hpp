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

/// `ChannelCount` numbers that are added together. Pairs are aligned so that one instruction loads both.
template <class ValueT, int ChannelCount>
struct alignas((ChannelCount % 2 == 0 ? 2 : 1) * sizeof(ValueT)) Channels {
  ValueT values[ChannelCount]{};

  /// One channel.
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

/// One row in fixed point. No magnitude is above FixedPoint::limit.
template <int ChannelCount>
using Quantised = Channels<std::int32_t, ChannelCount>;

/// The exact sum of quantised rows: a histogram's cell.
template <int ChannelCount>
using Totals = Channels<std::int64_t, ChannelCount>;

/// The fixed point of each channel, for one tree.
template <int ChannelCount>
struct Scales {
  FixedPoint channels[ChannelCount]{};

  /// What a criterion sees.
  HEDGEROW_HOST_DEVICE Sums<ChannelCount> to_real(const Totals<ChannelCount>& totals) const {
    Sums<ChannelCount> sums;
    for (int c = 0; c < ChannelCount; ++c) sums[c] = channels[c].to_real(totals[c]);
    return sums;
  }

  bool operator==(const Scales&) const = default;
};

// clang-format off
/// Maps a row, numbered from 0 on its rank, and its gradient to `channels` values. The library multiplies each by the
/// row's weight and rounds it to an integer. The channel `weight` must be positive in every row that matters: a child
/// needs some, and it is the node's cover. The call must give the same result each time for a tree.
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
