// From gradients to the integers that histograms sum.
#pragma once

#include <bit>
#include <span>
#include <utility>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/tree/detail/growth/several_trees.hpp>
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
        summaries_(context, 1),
        scales_(context, 1),
        rows_(context),
        low_word_buffers_{Buffer<Quantised<channels>, BackendT>(context),
                          Buffer<Quantised<channels>, BackendT>(context)} {}

  /// Collective, and blocks. `weights` is empty for ones. Calls that are likely to need the same scales should name the
  /// same `series`. A value that is not finite, or a negative weight, is an InputError on every rank.
  void quantise(std::span<const GradientPair> gradients, std::span<const float> weights = {}, Index series = 0) {
    const detail::WeightedGradients only{gradients, weights, series};
    quantise_trees({&only, 1});
  }

  std::span<const Quantised<channels>> rows() const { return rows_.span(); }  ///< The last call's integers.
  const Scales<channels>* scales() const { return scales_.data(); }
  const Totals<channels>* total() const { return &summaries_.data()->total; }  ///< The sum of `rows()` over all ranks.

  /// @cond the library's own
  /// The same for trees that grow together, which all have weights or none. `rows` and `scales` then have each tree's
  /// in turn. `meanwhile` may queue work that reads them, before the host has seen whether they are sound.
  void quantise_trees(std::span<const detail::WeightedGradients> trees,
                      detail::FunctionRef<> meanwhile = detail::do_nothing);

  const detail::GradientSummary<channels>* summaries() const { return summaries_.data(); }

  /// Whether rounding erased rows that matter. `least_leaf` is the weight below which a leaf learns nothing.
  bool needs_more_bits(Index tree, Real least_leaf) const {
    const detail::GradientSummary<channels>& found = found_[tree];
    return spare_bits(found) > 0 &&
           found.erased.matter(found.rows, least_leaf / first_scales_[tree].channels[StatisticT::weight].unit());
  }

  /// Collective, and blocks. Follows `quantise`, with the same rows, and takes any more bits that they need. `scales`
  /// and `total` are then those of `rows` extended by the `low_words`.
  void refine(std::span<const GradientPair> gradients, std::span<const float> weights, Real least_leaf);

  std::span<const detail::LowWords<channels>> low_words() const { return {low_words_.data(), low_words_.size()}; }

  const Scales<channels>& scales_on_host(Index tree) const { return last_scales_[tree]; }

  /// The share of all ranks' rows whose weight is zero.
  double weightless_share(Index tree) const {
    const auto weightless = static_cast<double>(found_[tree].weightless_rows);
    return weightless == 0 ? 0 : weightless / (weightless + static_cast<double>(found_[tree].rows));
  }

  Index weighted_rows() const { return found_[0].rows; }  ///< Of all ranks, in the first tree.

  /// Collective. Follows any `refine`, and gives what SplitLimits::noise asks for. That is the noise of each tree or,
  /// with several `parts`, of each equal part of a lone tree's rows.
  const Real* noise(Index parts = 1) {
    int more_bits = 0;
    for (const detail::LowWords<channels>& words : low_words_) more_bits += words.bits;
    if (parts > 1) return noise_estimator_.estimate_parts(rows(), parts, scales(), more_bits);
    return noise_estimator_.estimate(rows(), summaries_.span(), scales(), more_bits);
  }
  /// @endcond

 private:
  /// With so many bits, a low word is as small as a first one usually is, which the tuned loops are quickest for.
  static constexpr int bits_per_word = 15;
  static constexpr std::size_t most_series = 1 << 16;  // later ones share their guesses

  /// Magnitudes average under 2^17 at the first scale, and their total must stay within 2^62.
  static int spare_bits(const detail::GradientSummary<channels>& found) {
    return 45 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(found.rows)));
  }

  detail::ScaleEstimate<channels>& guess_for(const detail::WeightedGradients& tree) {
    const std::size_t place = static_cast<std::size_t>(tree.series) % most_series;
    if (place >= guesses_.size()) guesses_.resize(place + 1);
    return guesses_[place];
  }

  /// Rounds each tree's rows until its guess is right.
  template <bool Weighted>
  void settle(std::span<const detail::WeightedGradients> trees, detail::FunctionRef<> meanwhile) {
    const Index count = detail::length(trees), rows = rows_.size() / count;
    const auto rounding_of = [&](Index tree) {
      return detail::QuantiseRow<StatisticT, Weighted>{statistic_, trees[tree].gradients.data(),
                                                       trees[tree].weights.data(), guess_for(trees[tree]),
                                                       rows_.data() + tree * rows};
    };
    if constexpr (decltype(loop_)::exists) {
      if (team_.alone()) {
        loop_.settle(rows, detail::make_per_tree(count, rounding_of), count, summaries_.data(), scales_.data());
        team_.context().download(summaries_.data(), count, found_.items, meanwhile);
        for (Index tree = 0; tree < count; ++tree) {
          while (!review(trees[tree], tree)) continue;  // it retraces the loop's guesses
        }
        return;
      }
    }
    for (Index tree = 0; tree < count; ++tree) {
      do {
        found_[tree] = summarise(rows, rounding_of(tree), summaries_.data() + tree);
      } while (!review(trees[tree], tree));
    }
    detail::store(team_.context(), last_scales_, count, scales_);
    meanwhile();
  }

  /// One pass over all ranks' rows. Blocks.
  template <class Quantise>
  detail::GradientSummary<channels> summarise(Index rows, const Quantise& quantise,
                                              detail::GradientSummary<channels>* summary) {
    team_.context().reduce(rows, quantise, detail::MergeSummaries{}, detail::GradientSummary<channels>{}, summary);
    const std::span<std::int64_t> numbers(reinterpret_cast<std::int64_t*>(summary), detail::summary_words<channels>);
    team_.all_reduce(numbers.first(channels), Reduction::max, BackendT::memory);
    team_.all_reduce(numbers.subspan(channels), Reduction::sum, BackendT::memory);
    return team_.context().download(summary);
  }

  /// Whether the guess fits what was found. If not, it is improved.
  bool review(const detail::WeightedGradients& of, Index tree) {
    const detail::GradientSummary<channels>& summary = found_[tree];
    team_.on_all([&] {
      if (!of.weights.empty()) detail::check_weights_of(summary.largest(StatisticT::weight));
      for (int c = 0; c < channels; ++c) detail::check_gradient(summary.largest(c), c);
    });
    detail::ScaleEstimate<channels>& guess = guess_for(of);
    const detail::ScaleEstimate<channels> tried = std::exchange(guess, summary.improve(guess));
    first_scales_[tree] = last_scales_[tree] = guess.fine;
    return guess == tried;
  }

  Team<BackendT> team_;
  StatisticT statistic_;
  detail::RoundingLoop<BackendT, channels> loop_{team_.context()};
  detail::HostArray<detail::ScaleEstimate<channels>> guesses_;
  Buffer<detail::GradientSummary<channels>, BackendT> summaries_;
  Buffer<Scales<channels>, BackendT> scales_;
  Buffer<Quantised<channels>, BackendT> rows_;
  detail::PerTree<detail::GradientSummary<channels>> found_;
  detail::PerTree<Scales<channels>> first_scales_, last_scales_;  // of `rows`, and of those extended by the low words
  Buffer<Quantised<channels>, BackendT> low_word_buffers_[2];
  detail::HostArray<detail::LowWords<channels>> low_words_;
  detail::NoiseEstimator<BackendT, StatisticT> noise_estimator_{team_};
};

// Defined apart, so that `extern template` keeps them from being compiled again.

/// @cond the library's own
template <Backend BackendT, Statistic StatisticT>
void Quantiser<BackendT, StatisticT>::quantise_trees(std::span<const detail::WeightedGradients> trees,
                                                     detail::FunctionRef<> meanwhile) {
  DeviceContext<BackendT>& context = team_.context();
  for (const auto& [gradients, weights, series] : trees) {
    require(weights.empty() || weights.size() == gradients.size(), "there are ", gradients.size(), " gradients but ",
            weights.size(), " weights");
    context.check_readable(gradients.data(), "the gradients");
    context.check_readable(weights.data(), "the weights");
  }
  const Index count = detail::length(trees);
  rows_.reset(count * detail::length(trees[0].gradients));
  summaries_.reset(count);
  scales_.reset(count);
  low_words_.clear();
  if (trees[0].weights.empty()) return settle<false>(trees, meanwhile);
  settle<true>(trees, meanwhile);
}

template <Backend BackendT, Statistic StatisticT>
void Quantiser<BackendT, StatisticT>::refine(std::span<const GradientPair> gradients, std::span<const float> weights,
                                             Real least_leaf) {
  detail::GradientSummary<channels>& found = found_[0];
  int bits = 0;
  for (Buffer<Quantised<channels>, BackendT>& words : low_word_buffers_) {
    const int more = detail::min(int{bits_per_word}, spare_bits(found) - bits);
    if (more <= 0 || !needs_more_bits(0, least_leaf)) break;
    words.reset(rows_.size());
    const detail::RefineRow<StatisticT> refine_row{
        statistic_,  gradients.data(), weights.empty() ? nullptr : weights.data(), first_scales_[0], bits,
        bits + more, words.data()};
    detail::Refinement<channels> finer =
        team_.context().reduce(rows_.size(), refine_row, detail::Plus{}, detail::Refinement<channels>{});
    team_.all_reduce({reinterpret_cast<std::int64_t*>(&finer), channels + 2}, Reduction::sum, Memory::host);
    found.total = finer.total;
    found.erased = finer.erased;
    low_words_.push_back(detail::LowWords<channels>{words.data(), more});
    bits += more;
  }
  if (bits == 0) return;
  for (FixedPoint& scale : last_scales_[0].channels) scale = scale.finer(bits);
  detail::store(team_.context(), last_scales_, 1, scales_);
  detail::fill(team_.context(), summaries_, found);
}
/// @endcond

}  // namespace hedgerow::inline v1
