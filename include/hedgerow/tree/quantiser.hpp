// From gradients to the integers that histograms sum.
#pragma once

#include <bit>
#include <span>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1 {
namespace detail {

struct GreaterOfEach {
  template <int N>
  HEDGEROW_HOST_DEVICE Totals<N> operator()(Totals<N> a, const Totals<N>& b) const {
    for (int c = 0; c < N; ++c) a[c] = greater(a[c], b[c]);
    return a;
  }
};

/// The scales that a pass over the rows works with.
template <int N>
struct Guess {
  Scales<N> coarse;  // should fit the largest magnitude into 24 bits, which leaves 39 for the rows
  Scales<N> fine;

  bool operator==(const Guess&) const = default;
};

/// What that pass finds.
template <int N>
struct Survey {
  Totals<N> largest_bits;  // a magnitude's bits are ordered as it is, with infinity and NaN above all others
  Totals<N> total;         // at the fine scale
  Totals<N> magnitudes;    // at the coarse one
  std::int64_t rows = 0;

  Real largest(int channel) const { return std::bit_cast<double>(largest_bits[channel]); }

  /// The right coarse scale, and the right fine one too if the coarse one was right before.
  Guess<N> improve(Guess<N> guess) const {
    for (int c = 0; c < N; ++c) {
      const Real mean =
          guess.coarse.channels[c].to_real(magnitudes[c]) / static_cast<double>(greater<std::int64_t>(rows, 1));
      guess.coarse.channels[c] = FixedPoint::fitting(0, 64 * largest(c));
      guess.fine.channels[c] = FixedPoint::fitting(abs(mean), largest(c));
    }
    return guess;
  }
};

struct MergeSurveys {
  template <int N>
  HEDGEROW_HOST_DEVICE Survey<N> operator()(const Survey<N>& a, const Survey<N>& b) const {
    return {GreaterOfEach{}(a.largest_bits, b.largest_bits), a.total + b.total, a.magnitudes + b.magnitudes,
            a.rows + b.rows};
  }
};

template <class S, bool Weighted>
struct QuantiseRow {
  static constexpr bool vectorises = true;
  static constexpr int n = S::channels;

  S statistic;
  const GradientPair* gradients;
  const float* weights;
  Guess<n> guess;
  Quantised<n>* out;

  HEDGEROW_HOST_DEVICE void fetch_ahead(Index row) const { fetch_soon(gradients + row); }

  HEDGEROW_HOST_DEVICE Survey<n> operator()(Index row) const {
    return quantise(row, std::make_integer_sequence<int, n>());
  }

  /// A loop over the channels would keep g++ from vectorising the one over the rows.
  template <int... C>
  HEDGEROW_HOST_DEVICE Survey<n> quantise(Index row, std::integer_sequence<int, C...>) const {
    const float weight = Weighted ? weights[row] : 1;
    const Sums<n> plain = statistic(row, gradients[row]);
    const Real values[n] = {(Weighted ? pick(weight > 0, plain[C] * weight, 0) : plain[C])...};
    const Quantised<n> rounded{{(C == S::weight ? guess.fine.channels[C].round_weight(values[C])
                                                : guess.fine.channels[C].round(values[C]))...}};
    ((out[row][C] = rounded[C]), ...);
    return {Totals<n>{{static_cast<std::int64_t>(bits_of(abs(values[C])))...}}, Totals<n>{{rounded[C]...}},
            Totals<n>{{guess.coarse.channels[C].round(abs(values[C]))...}}, static_cast<std::int64_t>(weight > 0)};
  }
};

inline void check_gradient(Real largest, int channel) {
  require(is_finite(largest), "a gradient is ", largest.to_double(), " in channel ", channel,
          ": scale the labels and weights down, lower eta, or correct the objective");
}

}  // namespace detail

/// Scales each channel by a power of two from its mean and largest magnitude over all ranks. The mean is itself a sum
/// of integers, so it does not depend on the order of the rows. Results stay in backend memory.
///
/// Scales seldom change from one round to the next. So the rows are rounded at the last ones while the right ones are
/// being found, and again only if those differ. What was guessed never shows in the result.
template <Backend B, Statistic S = GradientAndHessian>
class Quantiser {
  static constexpr int n = S::channels;

 public:
  /// The context must outlive it.
  explicit Quantiser(DeviceContext<B>& context, S statistic = {}, AnyCollective collective = {})
      : team_(context, std::move(collective)),
        statistic_(statistic),
        survey_(context, 1),
        scales_(context, 1),
        rows_(context) {}

  /// Collective, and blocks. `weights` is empty for ones. Calls that are likely to need the same scales should name the
  /// same `series`. A value that is not finite is an InputError on every rank.
  void quantise(std::span<const GradientPair> gradients, std::span<const float> weights = {}, Index series = 0);

  std::span<const Quantised<n>> rows() const { return rows_.span(); }  ///< The last call's integers.
  const Scales<n>* scales() const { return scales_.data(); }           ///< Their scales.
  const Totals<n>* total() const { return &survey_.data()->total; }    ///< Their sum over all ranks.

 private:
  static constexpr std::size_t most_series = 1 << 16;  // later ones share their guesses

  template <bool Weighted>
  detail::Guess<n> pass(std::span<const GradientPair> gradients, std::span<const float> weights,
                        const detail::Guess<n>& guess) {
    DeviceContext<B>& context = team_.context();
    const detail::QuantiseRow<S, Weighted> quantise_row{statistic_, gradients.data(), weights.data(), guess,
                                                        rows_.data()};
    context.reduce(rows_.size(), quantise_row, detail::MergeSurveys{}, detail::Survey<n>{}, survey_.data());
    const std::span<std::int64_t> numbers(reinterpret_cast<std::int64_t*>(survey_.data()), 3 * n + 1);
    team_.all_reduce(numbers.first(n), Reduction::max, B::memory);
    team_.all_reduce(numbers.subspan(n), Reduction::sum, B::memory);
    const detail::Survey<n> survey = context.download(survey_.data());
    team_.on_all([&] {
      for (int c = 0; c < n; ++c) detail::check_gradient(survey.largest(c), c);
    });
    return survey.improve(guess);
  }

  Team<B> team_;
  S statistic_;
  detail::HostArray<detail::Guess<n>> guesses_;
  Buffer<detail::Survey<n>, B> survey_;
  Buffer<Scales<n>, B> scales_;
  Buffer<Quantised<n>, B> rows_;
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend B, Statistic S>
void Quantiser<B, S>::quantise(std::span<const GradientPair> gradients, std::span<const float> weights, Index series) {
  detail::require(weights.empty() || weights.size() == gradients.size(), "there are ", gradients.size(),
                  " gradients but ", weights.size(), " weights");
  rows_.reset(detail::length(gradients));
  const std::size_t place = static_cast<std::size_t>(series) % most_series;
  if (place >= guesses_.size()) guesses_.resize(place + 1);
  detail::Guess<n>& guess = guesses_[place];
  const auto improve = [&] {
    return weights.empty() ? pass<false>(gradients, weights, guess) : pass<true>(gradients, weights, guess);
  };
  for (detail::Guess<n> better = improve(); better != guess; better = improve()) guess = better;
  detail::fill(team_.context(), scales_, guess.fine);
}

}  // namespace hedgerow::inline v1
