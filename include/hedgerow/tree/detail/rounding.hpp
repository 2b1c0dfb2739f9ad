// The passes that round a statistic to integers, and what they learn of the rows on the way.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/backend/context.hpp>
#include <hedgerow/core/messages.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1::detail {

/// What one tree's integers are made from.
struct WeightedGradients {
  std::span<const GradientPair> gradients;
  std::span<const float> weights;
  Index series;
};

struct MaximumOfEach {
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE Totals<ChannelCount> operator()(Totals<ChannelCount> a, const Totals<ChannelCount>& b) const {
    for (int c = 0; c < ChannelCount; ++c) a[c] = max(a[c], b[c]);
    return a;
  }
};

/// The rows with a value that is at most half a unit, and so rounds to 0, or as a weight to 1. Any table has a few,
/// whose residuals happen to be near zero.
struct ErasedRows {
  /// A row is light if its weight is below so many units of the first scale: a thousandth of the mean, or less.
  static constexpr std::int64_t light = 64;

  std::int64_t ordinary = 0;      // how many are not light
  std::int64_t light_weight = 0;  // the weight of the others

  /// `weight` is in units of the first scale.
  HEDGEROW_HOST_DEVICE static ErasedRows of_row(bool erased, std::int32_t weight) {
    const std::int32_t counted = weight & -static_cast<std::int32_t>(erased);
    return {static_cast<std::int64_t>(counted >= light), counted & -static_cast<std::int32_t>(counted < light)};
  }

  HEDGEROW_HOST_DEVICE ErasedRows operator+(const ErasedRows& other) const {
    return {ordinary + other.ordinary, light_weight + other.light_weight};
  }

  /// Whether they call for more bits. Chance erases about one ordinary row in 2^17, so one in 2^12 means that a group
  /// has far smaller gradients than the rest. Light rows matter if they could fill a leaf, which the many rows that a
  /// classifier is sure of seldom do. Rounding may have taken up to a third of their weight.
  bool matter(std::int64_t rows, Real least_leaf_units) const {
    return ordinary > rows >> 12 ||
           (light_weight > 0 && 1.5 * Real(static_cast<double>(light_weight)) >= least_leaf_units);
  }
};

/// The scales that a pass over the rows works with.
template <int ChannelCount>
struct ScaleEstimate {
  Scales<ChannelCount> coarse;  // should fit the largest magnitude into 24 bits, which leaves 39 for the rows
  Scales<ChannelCount> fine;

  bool operator==(const ScaleEstimate&) const = default;
};

/// What that pass finds.
template <int ChannelCount>
struct GradientSummary {
  // These stand for a negative Hessian, and for a row's weight that is negative or NaN. They are the least and the
  // greatest NaN, which no arithmetic gives.
  static constexpr std::int64_t negative_bits = 0x7ff0000000000001, bad_weight_bits = INT64_MAX;

  Totals<ChannelCount> largest_bits;  // a magnitude's bits are ordered as it is, with infinity and NaN above all others
  Totals<ChannelCount> total;         // at the fine scale
  Totals<ChannelCount> magnitudes;    // at the coarse one
  std::int64_t rows = 0, weightless_rows = 0;
  ErasedRows erased = {};

  HEDGEROW_HOST_DEVICE Real largest(int channel) const { return std::bit_cast<double>(largest_bits[channel]); }

  /// The right coarse scale, and the right fine one too if the coarse one was right before.
  HEDGEROW_HOST_DEVICE ScaleEstimate<ChannelCount> improve(ScaleEstimate<ChannelCount> estimate) const {
    for (int c = 0; c < ChannelCount; ++c) {
      const Real mean =
          estimate.coarse.channels[c].to_real(magnitudes[c]) / static_cast<double>(max<std::int64_t>(rows, 1));
      estimate.coarse.channels[c] = FixedPoint::fitting(0, 64 * largest(c));
      estimate.fine.channels[c] = FixedPoint::fitting(abs(mean), largest(c));
    }
    return estimate;
  }
};

/// A summary is reduced as so many integers: the first `ChannelCount` by their maximum, and the rest by their sum.
template <int ChannelCount>
inline constexpr int summary_words = sizeof(GradientSummary<ChannelCount>) / sizeof(std::int64_t);

struct MergeSummaries {
  template <int ChannelCount>
  HEDGEROW_HOST_DEVICE GradientSummary<ChannelCount> operator()(const GradientSummary<ChannelCount>& a,
                                                                const GradientSummary<ChannelCount>& b) const {
    return {MaximumOfEach{}(a.largest_bits, b.largest_bits),
            a.total + b.total,
            a.magnitudes + b.magnitudes,
            a.rows + b.rows,
            a.weightless_rows + b.weightless_rows,
            a.erased + b.erased};
  }
};

/// Writes a row's integers at the fine scale, and returns the summary of that one row.
template <class StatisticT, bool Weighted>
struct QuantiseRow {
  static constexpr bool vectorises = true;
  static constexpr int channels = StatisticT::channels;

  StatisticT statistic;
  const GradientPair* gradients;
  const float* weights;
  ScaleEstimate<channels> scales;
  Quantised<channels>* out;

  HEDGEROW_HOST_DEVICE void fetch_ahead(Index row) const { fetch_soon(gradients + row); }

  HEDGEROW_DEVICE_ONLY void name_calls() const { static_cast<void>(statistic(Index{}, GradientPair{})); }

  HEDGEROW_HOST_DEVICE GradientSummary<channels> operator()(Index row) const {
    return quantise(row, std::make_integer_sequence<int, channels>());
  }

  /// A loop over the channels would keep g++ from vectorising the one over the rows.
  template <int... Channel>
  HEDGEROW_HOST_DEVICE GradientSummary<channels> quantise(Index row, std::integer_sequence<int, Channel...>) const {
    const float weight = Weighted ? weights[row] : 1;
    const Sums<channels> plain = statistic(row, gradients[row]);
    const Real values[channels] = {(Weighted ? pick(weight > 0, plain[Channel] * weight, 0) : plain[Channel])...};
    Quantised<channels> rounded{{scales.fine.channels[Channel].round(values[Channel])...}};
    const bool erased =
        ((static_cast<int>(rounded[Channel] == 0) & static_cast<int>(!(values[Channel] == 0))) | ...) != 0;
    rounded[StatisticT::weight] = scales.fine.channels[StatisticT::weight].round_weight(values[StatisticT::weight]);
    ((out[row][Channel] = rounded[Channel]), ...);
    // A fault's marker is chosen with integer masks. As a double, a GPU would turn it into another NaN.
    const std::int64_t negative =
        (GradientSummary<channels>::negative_bits & -static_cast<std::int64_t>(values[StatisticT::weight] < 0)) |
        (GradientSummary<channels>::bad_weight_bits & -static_cast<std::int64_t>(!(weight >= 0)));
    return {Totals<channels>{{max(static_cast<std::int64_t>(bits_of(abs(values[Channel]))),
                                  Channel == StatisticT::weight ? negative : std::int64_t{0})...}},
            Totals<channels>{{rounded[Channel]...}},
            Totals<channels>{{scales.coarse.channels[Channel].round(abs(values[Channel]))...}},
            static_cast<std::int64_t>(weight > 0),
            static_cast<std::int64_t>(weight == 0),
            ErasedRows::of_row(erased, rounded[StatisticT::weight])};
  }
};

/// A backend may offer a loop that repeats that pass until the scales are right, without the host.
template <class BackendT, int ChannelCount>
class port::RoundingLoop {
 public:
  static constexpr bool exists = false;

  explicit RoundingLoop(DeviceContext<BackendT>&) {}
};

/// What a pass at a finer scale finds.
template <int ChannelCount>
struct Refinement {
  Totals<ChannelCount> total;
  ErasedRows erased = {};

  HEDGEROW_HOST_DEVICE Refinement operator+(const Refinement& other) const {
    return {total + other.total, erased + other.erased};
  }
};

/// Writes what a row's integers gain when the bits beyond the first scale go from `bits_before` to `bits`.
template <class StatisticT>
struct RefineRow {
  static constexpr int channels = StatisticT::channels;

  StatisticT statistic;
  const GradientPair* gradients;
  const float* weights;  // or null
  Scales<channels> first_scales;
  int bits_before, bits;
  Quantised<channels>* out;

  HEDGEROW_HOST_DEVICE Refinement<channels> operator()(Index row) const {
    const float weight = weights == nullptr ? 1 : weights[row];
    const Sums<channels> plain = statistic(row, gradients[row]);
    Refinement<channels> found;
    bool erased = false;
    std::int32_t first_weight = 0;
    for (int c = 0; c < channels; ++c) {
      const Real units = weight > 0 ? plain[c] * weight / first_scales.channels[c].unit() : 0;
      found.total[c] = round(units, bits, c);
      const std::int64_t before = round(units, bits_before, c) * (std::int64_t{1} << (bits - bits_before));
      out[row][c] = static_cast<std::int32_t>(found.total[c] - before);
      erased = erased || (abs(units) * power_of_two(bits) <= 0.5 && !(units == 0));
      if (c == StatisticT::weight) first_weight = static_cast<std::int32_t>(round(units, 0, c));
    }
    found.erased = ErasedRows::of_row(erased, first_weight);
    return found;
  }

  /// As FixedPoint rounds, but to 64 bits. From 2^51 on, a double's own precision is about all that is left.
  HEDGEROW_HOST_DEVICE static std::int64_t round(Real units, int more_bits, int channel) {
    const Real scaled = units * power_of_two(more_bits),
               whole = abs(scaled) < 0x1p51 ? scaled + 0x1.8p52 - 0x1.8p52 : scaled;
    const auto rounded = static_cast<std::int64_t>(whole.to_double());
    return channel == StatisticT::weight && rounded == 0 && units > 0 ? 1 : rounded;
  }
};

inline void check_weights_of(Real largest) {
  require(bits_of(largest) != GradientSummary<1>::bad_weight_bits,
          "a row's weight is negative or NaN: give each row a finite weight from 0");
}

inline void check_gradient(Real largest, int channel) {
  require(bits_of(largest) != GradientSummary<1>::negative_bits,
          "a Hessian is negative, so a step would go uphill: make the objective return its magnitude, or a positive "
          "bound on it");
  require(is_finite(largest), "a gradient is ", largest.to_double(), " in channel ", channel,
          ": scale the labels and weights down, lower eta, or correct the objective");
}

/// A further word of each row's integers. A sum so far is multiplied by 2^`bits` before these are added.
template <int ChannelCount>
struct LowWords {
  const Quantised<ChannelCount>* rows;
  int bits;
};

}  // namespace hedgerow::inline v1::detail
