// Weighted quantile cuts that depend only on the multiset of (value, weight).
#pragma once

#include <concepts>
#include <exception>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/backend/transfer.hpp>
#include <hedgerow/collective/team.hpp>
#include <hedgerow/core/text.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/counting_cpu.hpp>
#include <hedgerow/data/detail/weights.hpp>

namespace hedgerow::inline v1 {

/// Finds cuts in a few passes, each of which must push the same rows, in any order and any batches:
///
///     while (sketch.needs_pass())
///       for (batch : batches) sketch.push(batch.values, batch.weights);
///
/// Every rank calls `needs_pass`, which is collective and raises any error that `push` met on any rank.
template <class S>
concept Sketch = requires(S sketch, InputView values, InputView weights) {
  { sketch.needs_pass() } -> std::same_as<bool>;
  sketch.push(values, weights);
  { sketch.cuts() } -> std::convertible_to<Cuts>;
};

struct SketchOptions {
  int max_bin = 256;                            ///< The number of codes, one of which is for missing values.
  std::vector<std::string> feature_names = {};  ///< For messages.
  /// Tuning, which changes the number of passes and never the cuts.
  Index counters_per_bin = 16;               ///< Two passes suffice for most smooth features at 16.
  Index counters_per_pass = Index{1} << 22;  ///< 16 bytes each. Features beyond it wait for a later pass.
};

namespace detail {

inline void check_max_bin(int max_bin) {
  require(max_bin >= 2 && max_bin <= Cuts::most_bins + 1, "max_bin=", max_bin, " is out of range: use 2 to 65536");
}

/// Two codes would leave one bin, and no way to split on values.
inline int value_bins(int max_bin) {
  check_max_bin(max_bin);
  return greater(2, max_bin - 1);
}

}  // namespace detail

/// Each pass counts weight in ranges of keys on the backend, and the host divides the ranges that are still too heavy.
/// A one-pass summary that merges and prunes would depend on the order of the rows. Memory does not grow with them.
template <Backend B>
class QuantileSketch {
 public:
  QuantileSketch(DeviceContext<B>& context, Index features, SketchOptions options = {}, AnyCollective collective = {})
      : team_(context, std::move(collective)),
        options_(std::move(options)),
        features_(features),
        bins_(detail::value_bins(options_.max_bin)),
        counted_(context),
        tries_(context),
        counters_(context),
        first_infinite_(context, 1) {
    detail::require(features > 0, "a sketch needs at least one feature, not ", features);
  }

  /// Ends the pass under way, if any, and says whether another is needed. Blocks.
  bool needs_pass() {
    if (in_pass_) end_pass();
    if (cuts_.features() == features_) return false;
    begin_pass();
    return true;
  }

  /// Counts a batch from either memory. Weights are one column, or empty for ones. Blocks.
  void push(const InputView& values, const InputView& weights = {}) {
    detail::require(in_pass_, "push was called outside a pass: call it only after needs_pass returned true");
    if (failure_) return;
    try {
      count(values, weights);
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
  }

  const Cuts& cuts() const {
    detail::require(cuts_.features() == features_, "the cuts are not ready: push until needs_pass returns false");
    return cuts_;
  }

 private:
  static constexpr Index none = std::numeric_limits<Index>::max();

  DeviceContext<B>& context() const { return team_.context(); }

  void begin_pass() {
    const Index budget = detail::greater(options_.counters_per_bin, Index{1}) * detail::greater(bins_ + 1, 256);
    if (group_.empty()) {
      const Index size = std::clamp(options_.counters_per_pass / budget, Index{1}, features_ - cuts_.features());
      group_.assign(size, detail::CutFinder(bins_, budget));
    }
    std::vector<detail::CountedFeature> counted;
    std::vector<detail::TrieNode> tries;
    Index feature = cuts_.features(), counters = 0;
    for (const detail::CutFinder& finder : group_) {
      if (!finder.done()) {
        const auto nodes = static_cast<std::uint32_t>(finder.trie().size());
        counted.push_back({feature, detail::length(tries), counters, nodes, finder.counters()});
        tries.insert(tries.end(), finder.trie().begin(), finder.trie().end());
        counters += finder.counters();
      }
      ++feature;
    }
    counted_ = Buffer(context(), counted);
    tries_ = Buffer(context(), tries);
    counters_.resize(counters);
    context().fill(counters_.span(), {});
    context().fill(first_infinite_.span(), none);
    rows_ = 0;
    in_pass_ = true;
  }

  void count(const InputView& values, const InputView& weights) {
    detail::check_view(context(), values, "features");
    detail::check_view(context(), weights, "weights");
    if (values.rows() == 0) return;
    detail::require(values.columns() == features_, "a batch has ", values.columns(), " features but the sketch has ",
                    features_);
    detail::require(weights.empty() || (weights.rows() == values.rows() && weights.columns() == 1), "a batch of ",
                    values.rows(), " rows has ", weights.rows(), " by ", weights.columns(), " weights: give one a row");
    Buffer<float, B> storage(context());
    const InputView near_weights = weights.empty() ? weights : detail::resident(context(), weights, storage);
    if (weighing_) weigh(values.rows(), near_weights);
    if (!weighing_ || !weighted_) {
      detail::for_each_batch(context(), values, [&](Index first, const InputView& batch) {
        const InputView batch_weights = weights.empty() ? weights : near_weights.slice(first, batch.rows());
        detail::CountingLoop<B>::run(context(), {batch, batch_weights, scale_, rows_ + first, counted_.span(),
                                                 tries_.data(), counters_.data(), first_infinite_.data()});
      });
      context().synchronize();
    }
    rows_ += values.rows();
  }

  /// The scale of the weights is known only after a whole pass. That pass also counts, in the hope that there are none.
  void weigh(Index rows, const InputView& weights) {
    if (weights.empty()) return summary_.add_ones(rows);
    weighted_ = true;
    detail::check_weights(context(), weights, rows_);
    summary_.add(context(), weights);
  }

  void end_pass() {
    in_pass_ = false;
    team_.agree([&] { check_pass(); });
    if (std::exchange(weighing_, false) && team_.all_reduce(weighted_ ? 1 : 0, Reduction::max) != 0) {
      scale_ = summary_.scale(team_);
      return;
    }
    const std::vector<detail::KeyCell> counters = merged_counters();
    std::span rest(counters);
    Index feature = cuts_.features();
    for (detail::CutFinder& finder : group_) {
      const auto mine = rest.first(finder.counters());
      rest = rest.subspan(mine.size());
      if (!finder.done() && !finder.absorb(mine)) {
        throw InputError(detail::join(detail::describe_feature(feature, options_.feature_names),
                                      " changed between passes: push the same rows on every pass"));
      }
      ++feature;
    }
    if (!std::ranges::all_of(group_, &detail::CutFinder::done)) return;
    for (const detail::CutFinder& finder : group_) cuts_.add_feature(finder.cuts());
    group_.clear();
  }

  void check_pass() {
    if (failure_) std::rethrow_exception(failure_);
    if (const Index cell = context().download(first_infinite_.span())[0]; cell != none) {
      throw InputError(detail::join(
          detail::describe_feature(cell % features_, options_.feature_names), " in row ", cell / features_,
          " (counting from 0) is infinite or beyond the range of float: ", "use NaN for a missing value, or clip it"));
    }
    if (weighing_) first_pass_rows_ = rows_;
    detail::require(rows_ == first_pass_rows_, "the first pass had ", first_pass_rows_, " rows and this one ", rows_,
                    ": push the same rows on every pass");
  }

  std::vector<detail::KeyCell> merged_counters() {
    std::vector<detail::KeyCell> counters = context().download(counters_.span());
    if (team_.alone()) return counters;
    std::vector<std::int64_t> weights, bounds;  // the complement of a least key is a greatest one
    for (const detail::KeyCell& cell : counters) {
      weights.push_back(cell.weight);
      bounds.insert(bounds.end(), {~cell.min, cell.max});
    }
    team_.all_reduce(weights, Reduction::sum, Memory::host);
    team_.all_reduce(bounds, Reduction::max, Memory::host);
    for (std::size_t i = 0; i < counters.size(); ++i) {
      counters[i] = {weights[i], ~static_cast<detail::Key>(bounds[2 * i]), static_cast<detail::Key>(bounds[2 * i + 1])};
    }
    return counters;
  }

  Team<B> team_;
  SketchOptions options_;
  Index features_;
  int bins_;
  Cuts cuts_;
  std::vector<detail::CutFinder> group_;  // the features that follow those in cuts_

  bool weighing_ = true, weighted_ = false;
  detail::WeightSummary summary_;
  FixedPoint scale_ = detail::WeightSummary::for_ones();

  bool in_pass_ = false;
  Index rows_ = 0, first_pass_rows_ = 0;
  std::exception_ptr failure_;
  Buffer<detail::CountedFeature, B> counted_;
  Buffer<detail::TrieNode, B> tries_;
  Buffer<detail::KeyCell, B> counters_;
  Buffer<std::int64_t, B> first_infinite_;
};

}  // namespace hedgerow::inline v1
