// From gradients to the integers that histograms sum.
#pragma once

#include <bit>
#include <span>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/rounding.hpp>
#include <hedgerow/tree/detail/split/noise.hpp>

namespace hedgerow::inline v1 {

/// Scales each channel by a power of two from its mean and largest magnitude over all ranks. The mean is itself a sum
/// of integers, so it does not depend on the order of the rows. Results stay in backend memory.
///
/// Scales seldom change from one round to the next. So the rows are rounded at the last ones while the right ones are
/// being found, and again only if those differ. What was guessed never shows in the result.
template <Backend BackendT, Statistic StatisticT = GradientAndHessian>
class Quantiser {
  static constexpr int channels = StatisticT::channels;

 public:
  /// The context must outlive it.
  explicit Quantiser(DeviceContext<BackendT>& context, StatisticT statistic = {}, AnyCollective collective = {})
      : team_(context, std::move(collective)),
        statistic_(statistic),
        summary_(context, 1),
        scales_(context, 1),
        rows_(context),
        low_words_{Buffer<Quantised<channels>, BackendT>(context), Buffer<Quantised<channels>, BackendT>(context)} {}

  /// Collective, and blocks. `weights` is empty for ones. Calls that are likely to need the same scales should name the
  /// same `series`. A value that is not finite, or a negative weight, is an InputError on every rank.
  void quantise(std::span<const GradientPair> gradients, std::span<const float> weights = {}, Index series = 0);

  std::span<const Quantised<channels>> rows() const { return rows_.span(); }  ///< The last call's integers.
  const Scales<channels>* scales() const { return scales_.data(); }
  const Totals<channels>* total() const { return &summary_.data()->total; }  ///< The sum of `rows()` over all ranks.

  /// @cond the library's own
  /// Collective, and blocks. Follows `quantise`, with the same rows. If that erased rows that matter, it takes more
  /// bits: `scales` and `total` are then those of `rows` extended by the `low_words`. `least_leaf` is the weight below
  /// which a leaf learns nothing.
  void refine(std::span<const GradientPair> gradients, std::span<const float> weights, Real least_leaf);

  std::span<const detail::LowWords<channels>> low_words() const { return {planes_.data(), planes_.size()}; }

  const Scales<channels>& scales_on_host() const { return last_scales_; }
  bool any_rank_has_weightless_rows() const { return found_.weightless_rows > 0; }

  /// Collective. Follows those, and gives what SplitLimits::noise asks for.
  const Real* noise() { return noise_.estimate(rows(), first_scales_, last_scales_.to_real(found_.total)); }
  /// @endcond

 private:
  /// A low word is then as small as a first one usually is, which the tuned loops are quickest for.
  static constexpr int bits_per_word = 15;
  static constexpr std::size_t most_series = 1 << 16;  // later ones share their guesses

  template <bool Weighted>
  detail::ScaleEstimate<channels> pass(std::span<const GradientPair> gradients, std::span<const float> weights,
                                       const detail::ScaleEstimate<channels>& guess) {
    DeviceContext<BackendT>& context = team_.context();
    const detail::QuantiseRow<StatisticT, Weighted> quantise_row{statistic_, gradients.data(), weights.data(), guess,
                                                                 rows_.data()};
    context.reduce(rows_.size(), quantise_row, detail::MergeSummaries{}, detail::GradientSummary<channels>{},
                   summary_.data());
    const std::span<std::int64_t> numbers(reinterpret_cast<std::int64_t*>(summary_.data()), 3 * channels + 4);
    team_.all_reduce(numbers.first(channels), Reduction::max, BackendT::memory);
    team_.all_reduce(numbers.subspan(channels), Reduction::sum, BackendT::memory);
    const detail::GradientSummary<channels>& summary = found_ = context.download(summary_.data());
    team_.on_all([&] {
      if (Weighted) detail::check_weights_of(summary.largest(StatisticT::weight));
      for (int c = 0; c < channels; ++c) detail::check_gradient(summary.largest(c), c);
    });
    return summary.improve(guess);
  }

  Team<BackendT> team_;
  StatisticT statistic_;
  detail::HostArray<detail::ScaleEstimate<channels>> guesses_;
  Buffer<detail::GradientSummary<channels>, BackendT> summary_;
  Buffer<Scales<channels>, BackendT> scales_;
  Buffer<Quantised<channels>, BackendT> rows_;
  detail::GradientSummary<channels> found_;
  Scales<channels> first_scales_, last_scales_;  // of `rows`, and of those extended by the low words
  Buffer<Quantised<channels>, BackendT> low_words_[2];
  detail::HostArray<detail::LowWords<channels>> planes_;
  detail::NoiseEstimator<BackendT, StatisticT> noise_{team_};
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT, Statistic StatisticT>
void Quantiser<BackendT, StatisticT>::quantise(std::span<const GradientPair> gradients, std::span<const float> weights,
                                               Index series) {
  require(weights.empty() || weights.size() == gradients.size(), "there are ", gradients.size(), " gradients but ",
          weights.size(), " weights");
  team_.context().check_readable(gradients.data(), "the gradients");
  team_.context().check_readable(weights.data(), "the weights");
  rows_.reset(detail::length(gradients));
  const std::size_t place = static_cast<std::size_t>(series) % most_series;
  if (place >= guesses_.size()) guesses_.resize(place + 1);
  detail::ScaleEstimate<channels>& guess = guesses_[place];
  const auto improve = [&] {
    return weights.empty() ? pass<false>(gradients, weights, guess) : pass<true>(gradients, weights, guess);
  };
  for (detail::ScaleEstimate<channels> better = improve(); better != guess; better = improve()) guess = better;
  detail::fill(team_.context(), scales_, guess.fine);
  first_scales_ = last_scales_ = guess.fine;
  planes_.clear();
}

/// @cond the library's own
template <Backend BackendT, Statistic StatisticT>
void Quantiser<BackendT, StatisticT>::refine(std::span<const GradientPair> gradients, std::span<const float> weights,
                                             Real least_leaf) {
  // Magnitudes average under 2^17 at the first scale, and their total must stay within 2^62.
  const int room = 45 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(found_.rows)));
  const Real least_units = least_leaf / first_scales_.channels[StatisticT::weight].unit();
  int bits = 0;
  for (Buffer<Quantised<channels>, BackendT>& words : low_words_) {
    const int more = detail::min(int{bits_per_word}, room - bits);
    if (more <= 0 || !found_.erased.matter(found_.rows, least_units)) break;
    words.reset(rows_.size());
    const detail::RefineRow<StatisticT> refine_row{
        statistic_,  gradients.data(), weights.empty() ? nullptr : weights.data(), first_scales_, bits,
        bits + more, words.data()};
    detail::Refinement<channels> finer =
        team_.context().reduce(rows_.size(), refine_row, detail::Plus{}, detail::Refinement<channels>{});
    team_.all_reduce({reinterpret_cast<std::int64_t*>(&finer), channels + 2}, Reduction::sum, Memory::host);
    found_.total = finer.total;
    found_.erased = finer.erased;
    planes_.push_back(detail::LowWords<channels>{words.data(), more});
    bits += more;
  }
  if (bits == 0) return;
  for (FixedPoint& scale : last_scales_.channels) scale = scale.finer(bits);
  detail::fill(team_.context(), scales_, last_scales_);
  detail::fill(team_.context(), summary_, found_);
}
/// @endcond

}  // namespace hedgerow::inline v1
