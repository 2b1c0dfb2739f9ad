// What a histogram sums.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>

#include <hedgerow/core/fixed_point.hpp>

namespace hedgerow::inline v1 {

/// The first and second derivatives of a row's loss by its margin, before the row's weight is applied.
struct alignas(8) GradientPair {
  float gradient = 0;  ///< The first.
  float hessian = 0;   ///< The second.
};

/// N numbers that are added together. Pairs are aligned so that one instruction loads both.
template <class T, int N>
struct alignas((N % 2 == 0 ? 2 : 1) * sizeof(T)) Channels {
  T values[N]{};  ///< One for each channel.

  ///@{
  /// One channel.
  HEDGEROW_HOST_DEVICE T& operator[](int channel) { return values[channel]; }
  HEDGEROW_HOST_DEVICE const T& operator[](int channel) const { return values[channel]; }
  ///@}

  HEDGEROW_HOST_DEVICE friend Channels operator+(Channels a, const Channels& b) {
    for (int c = 0; c < N; ++c) a[c] += b[c];
    return a;
  }
  HEDGEROW_HOST_DEVICE friend Channels operator-(Channels a, const Channels& b) {
    for (int c = 0; c < N; ++c) a[c] -= b[c];
    return a;
  }
  HEDGEROW_HOST_DEVICE friend bool operator==(const Channels& a, const Channels& b) {
    bool equal = true;
    for (int c = 0; c < N; ++c) equal &= a[c] == b[c];
    return equal;
  }
};

/// Real values, of a row or summed over rows: what policies see.
template <int N>
using Sums = Channels<Real, N>;

/// One row in fixed point. No magnitude is above FixedPoint::limit.
template <int N>
using Quantised = Channels<std::int32_t, N>;

/// The exact sum of quantised rows: a histogram's cell.
template <int N>
using Totals = Channels<std::int64_t, N>;

/// The fixed point of each channel, for one tree.
template <int N>
struct Scales {
  FixedPoint channels[N]{};  ///< One for each.

  /// What a criterion sees.
  HEDGEROW_HOST_DEVICE Sums<N> to_real(const Totals<N>& totals) const {
    Sums<N> sums;
    for (int c = 0; c < N; ++c) sums[c] = channels[c].to_real(totals[c]);
    return sums;
  }

  bool operator==(const Scales&) const = default;
};

// clang-format off
/// Maps a row, numbered from 0 on its rank, and its gradient to `channels` values. The library multiplies each by the
/// row's weight and rounds it to an integer. The channel `weight` must be positive in every row that matters: a child
/// needs some, and it is the node's cover. The call must give the same result each time for a tree.
template <class S>
concept Statistic =
  std::is_trivially_copyable_v<S> &&
  S::weight >= 0 && S::weight < S::channels &&
  requires(const S statistic, Index row) { { statistic(row, GradientPair{}) } -> std::same_as<Sums<S::channels>>; };
// clang-format on

/// The usual Statistic.
struct GradientAndHessian {
  static constexpr int channels = 2;  ///< The gradient, and then the Hessian.
  static constexpr int weight = 1;    ///< The Hessian.

  /// The pair as it is.
  HEDGEROW_HOST_DEVICE Sums<2> operator()(Index, GradientPair pair) const { return {{pair.gradient, pair.hessian}}; }
};

namespace detail {

/// Totals as the plain integers that a collective reduces.
template <int N>
std::span<std::int64_t> flatten(std::span<Totals<N>> totals) {
  return {reinterpret_cast<std::int64_t*>(totals.data()), totals.size() * N};
}

}  // namespace detail
}  // namespace hedgerow::inline v1
