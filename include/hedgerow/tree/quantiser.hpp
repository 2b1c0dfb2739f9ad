// From gradients to the integers that histograms sum.
#pragma once

#include <bit>
#include <span>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <class S>
struct WeightedRows {
  S statistic;
  const GradientPair* gradients;
  const float* weights;  // null for ones

  HEDGEROW_HOST_DEVICE bool counts(Index row) const { return weights == nullptr || weights[row] > 0; }

  HEDGEROW_HOST_DEVICE Sums<S::channels> operator()(Index row) const {
    if (!counts(row)) return {};
    Sums<S::channels> values = statistic(row, gradients[row]);
    if (weights == nullptr) return values;
    for (int c = 0; c < S::channels; ++c) values[c] *= weights[row];
    return values;
  }
};

/// The bits of a magnitude are ordered as it is, with infinity and NaN above all others.
template <class S>
struct MagnitudeBits {
  WeightedRows<S> rows;
  HEDGEROW_HOST_DEVICE Totals<S::channels> operator()(Index row) const {
    const Sums<S::channels> values = rows(row);
    Totals<S::channels> bits;
    for (int c = 0; c < S::channels; ++c) bits[c] = static_cast<std::int64_t>(bits_of(abs(values[c])));
    return bits;
  }
};

struct GreaterOfEach {
  template <int N>
  HEDGEROW_HOST_DEVICE Totals<N> operator()(Totals<N> a, const Totals<N>& b) const {
    for (int c = 0; c < N; ++c) a[c] = greater(a[c], b[c]);
    return a;
  }
};

/// What the passes over a tree's rows find, in turn.
template <int N>
struct Survey {
  Totals<N> largest_bits;
  Scales<N> coarse;            // fits the largest magnitude into 24 bits, which leaves 39 for the rows
  Totals<N + 1> coarse_total;  // the magnitudes at that scale, and then the number of rows
  Scales<N> scales;
  Totals<N> total;

  HEDGEROW_HOST_DEVICE Real largest(int channel) const { return std::bit_cast<double>(largest_bits[channel]); }
};

template <int N>
struct ChooseScales {
  Survey<N>* survey;
  bool coarse;
  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const auto c = static_cast<int>(item);
    if (coarse) {
      survey->coarse.channels[c] = FixedPoint::fitting(0, 64 * survey->largest(c));
    } else {
      const auto rows = static_cast<double>(greater<std::int64_t>(survey->coarse_total[N], 1));
      const Real mean = survey->coarse.channels[c].to_real(survey->coarse_total[c]) / rows;
      survey->scales.channels[c] = FixedPoint::fitting(mean, survey->largest(c));
    }
  }
};

template <class S>
struct CoarseMagnitude {
  WeightedRows<S> rows;
  const Scales<S::channels>* coarse;
  HEDGEROW_HOST_DEVICE Totals<S::channels + 1> operator()(Index row) const {
    const Sums<S::channels> values = rows(row);
    Totals<S::channels + 1> result;
    for (int c = 0; c < S::channels; ++c) result[c] = coarse->channels[c].round(abs(values[c]));
    result[S::channels] = rows.counts(row) ? 1 : 0;
    return result;
  }
};

template <class S>
struct QuantiseRow {
  WeightedRows<S> rows;
  const Scales<S::channels>* scales;
  Quantised<S::channels>* out;
  HEDGEROW_HOST_DEVICE Totals<S::channels> operator()(Index row) const {
    const Sums<S::channels> values = rows(row);
    Quantised<S::channels> rounded;
    Totals<S::channels> wide;
    for (int c = 0; c < S::channels; ++c) {
      const FixedPoint& scale = scales->channels[c];
      const std::int32_t nearest = c == S::weight ? scale.round_weight(values[c]) : scale.round(values[c]);
      // Only a value that is not finite can be beyond the limit, and the loops run before that is reported.
      wide[c] = rounded[c] = greater(-FixedPoint::limit, lesser(nearest, FixedPoint::limit));
    }
    out[row] = rounded;
    return wide;
  }
};

inline void check_gradient(Real largest, int channel) {
  require(is_finite(largest), "a gradient is ", largest.to_double(), " in channel ", channel,
          ": scale the labels and weights down, lower eta, or correct the objective");
}

}  // namespace detail

/// Scales each channel by a power of two from its mean and largest magnitude over all ranks. The mean is itself a sum
/// of integers, so it does not depend on the order of the rows. Results stay in backend memory.
template <Backend B, Statistic S = GradientAndHessian>
class Quantiser {
  static constexpr int n = S::channels;

 public:
  explicit Quantiser(DeviceContext<B>& context, S statistic = {}, AnyCollective collective = {})
      : team_(context, std::move(collective)), statistic_(statistic), survey_(context, 1), rows_(context) {}

  /// Collective. `weights` is empty for ones.
  void quantise(std::span<const GradientPair> gradients, std::span<const float> weights = {}) {
    detail::require(weights.empty() || weights.size() == gradients.size(), "there are ", gradients.size(),
                    " gradients but ", weights.size(), " weights");
    DeviceContext<B>& context = team_.context();
    const detail::WeightedRows<S> rows{statistic_, gradients.data(), weights.empty() ? nullptr : weights.data()};
    detail::Survey<n>* survey = survey_.data();
    rows_.resize(detail::length(gradients));

    reduce(detail::MagnitudeBits<S>{rows}, detail::GreaterOfEach{}, Reduction::max, &survey->largest_bits);
    context.for_each(n, detail::ChooseScales<n>{survey, true});
    reduce(detail::CoarseMagnitude<S>{rows, &survey->coarse}, detail::Plus{}, Reduction::sum, &survey->coarse_total);
    context.for_each(n, detail::ChooseScales<n>{survey, false});
    reduce(detail::QuantiseRow<S>{rows, &survey->scales, rows_.data()}, detail::Plus{}, Reduction::sum, &survey->total);
  }

  std::span<const Quantised<n>> rows() const { return rows_.span(); }
  const Scales<n>* scales() const { return &survey_.data()->scales; }
  const Totals<n>* total() const { return &survey_.data()->total; }

  /// Raises an InputError on every rank if any value was not finite, in which case the results mean nothing. Blocks,
  /// which is why `quantise` does not do it.
  void check() const {
    const detail::Survey<n> survey = team_.context().download(survey_.span())[0];
    team_.on_all([&] {
      for (int c = 0; c < n; ++c) detail::check_gradient(survey.largest(c), c);
    });
  }

 private:
  template <class Map, class Combine, int Width>
  void reduce(const Map& map, Combine combine, Reduction how, Totals<Width>* out) {
    team_.context().reduce(rows_.size(), map, combine, Totals<Width>{}, out);
    team_.all_reduce(detail::flatten(std::span(out, 1)), how);
  }

  Team<B> team_;
  S statistic_;
  Buffer<detail::Survey<n>, B> survey_;
  Buffer<Quantised<n>, B> rows_;
};

}  // namespace hedgerow::inline v1
