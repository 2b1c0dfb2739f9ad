// Weighted quantile cuts that depend only on the multiset of (value, weight).
#pragma once

#include <algorithm>
#include <concepts>
#include <exception>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/sketch/counted_cuts.hpp>
#include <hedgerow/data/detail/sketch/feature_counts.hpp>

namespace hedgerow::inline v1 {

/// Finds cuts in a few passes over the rows, as `QuantileSketch` does. Each pass must push the same rows, in any order
/// and any batches.
///
///     // Collective. Ends a pass, and says whether another is needed. It raises any error that push met on any rank.
///     bool needs_pass();
///     void push(const Features& features, const InputView& weights);
///     Cuts cuts();  // once no pass is needed
template <class SketchT>
concept Sketch = requires(SketchT sketch, Features features, InputView weights) {
  { sketch.needs_pass() } -> std::same_as<bool>;
  sketch.push(features, weights);
  { sketch.cuts() } -> std::convertible_to<Cuts>;
};

struct SketchOptions {
  int max_bin = 256;  ///< The number of codes, one of which is for missing values.
  /// For each feature its number of categories, or 0 if it is numeric. Empty if all are.
  std::vector<int> levels = {};
  std::vector<std::string> feature_names = {};  ///< For messages.
  /// Whether to fingerprint each pass, so that any change of the rows is an error. Turn it off only if they cannot
  /// change.
  bool verify = true;

  // Tuning, which changes the number of passes and never the cuts.
  Index counters_per_bin = 16;               ///< Two passes of counting suffice for most smooth features at 16.
  Index counters_per_pass = Index{1} << 22;  ///< Features beyond it wait for a later pass.

  /// @cond the library's own
  bool keeps_quantiles = true;
  /// @endcond
};

namespace detail {

inline void check_max_bin(int max_bin) {
  require(max_bin >= 2 && max_bin <= Cuts::most_bins + 1, "max_bin=", max_bin, " is out of range: use 2 to 65536");
}

/// Two codes would leave one bin, and no way to split on values.
inline int value_bins(int max_bin) {
  check_max_bin(max_bin);
  return max(2, max_bin - 1);
}

}  // namespace detail

/// A one-pass summary that merges and prunes would depend on the order of the rows. This sketch first counts the
/// values, and then takes the features in groups, counting those with many values and sorting the others. Its memory
/// keeps to a budget.
template <Backend BackendT>
class QuantileSketch {
 public:
  /// Every rank gives the same features and options.
  QuantileSketch(DeviceContext<BackendT>& context, Index features, SketchOptions options = {},
                 AnyCollective collective = {})
      : team_(context, std::move(collective)),
        options_(std::move(options)),
        features_(features),
        bins_(detail::value_bins(options_.max_bin)),
        first_infinite_(context, 1) {
    require(features > 0 && features <= Cuts::most_features, "a sketch cannot have ", features,
            " features: the most is ", Cuts::most_features);
    require(options_.levels.empty() || detail::length(options_.levels) == features, "there are ", features,
            " features but ", options_.levels.size(), " counts of categories");
    feature_counts_.emplace(team_, features);
    context.fill(first_infinite_.span(), none);
  }

  /// Ends the pass under way, if any, and says whether another is needed. Blocks.
  bool needs_pass();

  /// Takes a batch from either memory. Weights are one column, or empty for ones. Blocks.
  void push(const Features& features, const InputView& weights = {});

  /// An InputError until `needs_pass` has returned false.
  const Cuts& cuts() const& {
    require(cuts_.features() == features_, "the cuts are not ready: push until needs_pass returns false");
    return cuts_;
  }

  /// The same, but it moves the cuts out of the sketch, which is of no further use.
  Cuts cuts() && {
    std::ignore = cuts();
    return std::move(cuts_);
  }

  /// The lowest value in the bin that holds this share of a numeric feature's weight; NaN if it has no values. It is a
  /// value of the data, and exact where that value has a bin of its own. Otherwise it is up to one bin too low.
  float quantile(Index feature, double share) const {
    require(feature >= 0 && feature < cuts().features() && !cuts_.categorical(feature), "feature ", feature,
            " is not one of the sketch's numeric features");
    require(share >= 0 && share <= 1, "there is no quantile at ", share, ": give a share from 0 to 1");
    const auto first = shares_below_.begin() + share_starts_[feature],
               end = shares_below_.begin() + share_starts_[feature + 1];
    if (first == end) return least_values_[feature];
    const auto bin = std::lower_bound(first, end, static_cast<float>(share)) - first - 1;
    return bin <= 0 ? least_values_[feature] : cuts_[feature][bin];
  }

 private:
  friend class detail::CheckedData<BackendT>;

  static constexpr Index none = std::numeric_limits<Index>::max();

  struct Pass {
    Index rows = 0;
    std::uint64_t fingerprint = 0;
  };

  DeviceContext<BackendT>& context() const { return team_.context(); }

  /// It may only queue the work, so that the next batch can be fetched meanwhile.
  void push_batch(const detail::RowBatch& batch, const InputView& weights);

  void noting_failure(detail::FunctionRef<> work, bool raise) {
    try {
      work();
    } catch (const Error&) {
      failure_ = std::current_exception();
      if (raise) throw;
    }
  }

  /// An error waits for the end of the pass, where the other ranks can learn of it.
  void guarded_push(Index rows, Index columns, const InputView& weights,
                    detail::FunctionRef<const InputView&> add_rows) {
    require(in_pass_, "push was called outside a pass: call it only after needs_pass returned true");
    if (failure_ || rows == 0) return;
    noting_failure(
        [&] {
          require(rows > 0 && columns == features_, "a batch has ", rows, " rows of ", columns,
                  " features but the sketch has ", features_);
          require(weights.empty() || (weights.rows() == rows && weights.columns() == 1), "a batch of ", rows,
                  " rows has ", weights.rows(), " by ", weights.columns(), " weights: give one a row");
          detail::check_view(context(), weights, "weights");
          Buffer<float, BackendT> storage(context());
          const InputView near_weights = weights.empty() ? weights : detail::resident(context(), weights, storage);
          if (feature_counts_) feature_counts_->add_weights(pass_.rows, rows, near_weights);
          add_rows(near_weights);
          pass_.rows += rows;
        },
        /*raise=*/false);
  }

  void add(Index first_row, const detail::RowBatch& batch, const InputView& weights) {
    if (options_.verify) pass_.fingerprint += detail::fingerprint(context(), {batch, weights, -1});
    if (feature_counts_) return feature_counts_->add(batch);
    const detail::SketchedRows<BackendT> rows{weights, scale_, first_row, features_, first_infinite_.data()};
    if (!has_weighed_zeros_) zeros_.add(batch, rows);
    counted_->add(batch, rows);
    if (sorted_) sorted_->add(batch, rows);
  }

  /// Takes as many of the next features as fit. A group with no numeric values needs no pass.
  void begin_group() {
    constexpr Index most_counters = detail::CountedCuts<BackendT>::most_counters;
    const Index bins = detail::max(bins_ + 1, 256);
    const Index budget = bins * std::clamp<Index>(options_.counters_per_bin, 1, most_counters / bins);
    const Index group_budget = detail::min(options_.counters_per_pass, most_counters);
    const Index first = cuts_.features();
    detail::HostArray<Index> many;
    detail::HostArray<detail::ValueCount> few;
    Index cost = 0, to_sort = 0;
    constexpr Index most_in_group = Index{1} << 17;  // even a feature with no values takes some memory
    for (Index feature = first; feature < detail::min(features_, first + most_in_group); ++feature) {
      const detail::ValueCount count = levels_of(feature) == 0 ? counts_[feature] : detail::ValueCount{};
      if (cost > 0 && cost + detail::min(count.in_all, budget) > group_budget) break;
      cost += detail::min(count.in_all, budget);
      many.push_back(count.in_all > budget ? count.in_all : 0);
      few.push_back(many.back() > 0 ? detail::ValueCount{} : count);
      to_sort += few.back().in_all;
    }
    counted_.emplace(team_, first, many, bins_, budget);
    if (cost == 0) return end_group();
    if (to_sort > 0) sorted_.emplace(team_, first, few);
  }

  void end_pass() {
    team_.agree([&] { check_pass(); });
    if (feature_counts_) {
      scale_ = feature_counts_->scale();
      omits_zeros_ = feature_counts_->omits_zeros();
      counts_ = feature_counts_->counts();
      Index most_bins = features_;
      for (const detail::ValueCount& count : counts_.counts) most_bins += detail::min<Index>(count.in_all, bins_) - 1;
      cuts_.reserve(features_, most_bins);
      return feature_counts_.reset();
    }
    has_weighed_zeros_ = true;
    if (sorted_) sorted_bins_ = sorted_->finish(bins_, zeros_, options_.keeps_quantiles);
    sorted_.reset();
    if (const auto changed = counted_->end_pass(zeros_)) {
      throw InputError(join(name_of(*changed), " changed between passes: push the same rows on every pass"));
    }
    if (counted_->done()) end_group();
  }

  void end_group() {
    const detail::BinLists counted_bins = counted_->bins(options_.keeps_quantiles);
    for (Index i = 0; i < counted_bins.features(); ++i) {
      const detail::BinLists& lists =
          counted_bins[i].empty() && sorted_bins_.features() > 0 ? sorted_bins_ : counted_bins;
      const Index feature = cuts_.features();
      detail::add_feature(cuts_, levels_of(feature), lists[i]);
      if (!options_.keeps_quantiles) continue;
      const bool only_zeros = omits_zeros_ && counts_[feature].in_all == 0;
      least_values_.push_back(!lists[i].empty() ? lists[i][0] : only_zeros ? 0 : detail::missing_value);
      for (const float share : lists.of(lists.shares, i)) shares_below_.push_back(share);
      share_starts_.push_back(detail::length(shares_below_));
    }
    counted_.reset();
    sorted_bins_ = detail::BinLists();
  }

  void check_pass() {
    if (failure_) std::rethrow_exception(failure_);
    if (const Index cell = context().download(first_infinite_.data()); cell != none) {
      throw InputError(detail::infinite_value(name_of(cell % features_), cell / features_));
    }
    if (feature_counts_) first_pass_ = pass_;
    require(pass_.rows == first_pass_.rows, "the first pass had ", first_pass_.rows, " rows and this one ", pass_.rows,
            ": push the same rows on every pass");
    require(pass_.fingerprint == first_pass_.fingerprint,
            "a value or weight changed between passes: push the same rows on every pass");
  }

  int levels_of(Index feature) const { return options_.levels.empty() ? 0 : options_.levels[feature]; }
  std::string name_of(Index feature) const { return describe_feature(feature, options_.feature_names); }

  Team<BackendT> team_;
  SketchOptions options_;
  Index features_;
  int bins_;

  std::optional<detail::FeatureCounts<BackendT>> feature_counts_;  // until the first pass ends
  FixedPoint scale_;
  detail::CountsByFeature counts_;
  detail::AbsentZeros<BackendT> zeros_{context()};
  bool omits_zeros_ = false, has_weighed_zeros_ = false;

  // The group under way: the features that follow those in cuts_.
  std::optional<detail::CountedCuts<BackendT>> counted_;
  std::optional<detail::SortedCuts<BackendT>> sorted_;
  detail::BinLists sorted_bins_;

  bool in_pass_ = false;
  Pass pass_, first_pass_;
  std::exception_ptr failure_;
  Buffer<std::int64_t, BackendT> first_infinite_;

  Cuts cuts_;
  std::vector<float> least_values_, shares_below_;
  std::vector<Index> share_starts_ = {0};
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT>
bool QuantileSketch<BackendT>::needs_pass() {
  if (failure_ && !in_pass_) std::rethrow_exception(failure_);
  if (std::exchange(in_pass_, false)) noting_failure([&] { end_pass(); }, /*raise=*/true);
  while (!feature_counts_ && !counted_ && cuts_.features() < features_) begin_group();
  pass_ = {};
  return in_pass_ = cuts_.features() < features_;
}

template <Backend BackendT>
void QuantileSketch<BackendT>::push(const Features& features, const InputView& weights) {
  guarded_push(features.rows(), features.columns(), weights, [&](const InputView& near_weights) {
    if (feature_counts_ && !options_.verify && !features.sparse()) return feature_counts_->add_dense(features.rows());
    detail::for_each_batch(context(), features, [&](Index first, const detail::RowBatch& batch) {
      add(pass_.rows + first, batch, near_weights.empty() ? near_weights : near_weights.slice(first, batch.rows));
    });
    context().synchronize();
  });
}

template <Backend BackendT>
void QuantileSketch<BackendT>::push_batch(const detail::RowBatch& batch, const InputView& weights) {
  guarded_push(batch.rows, batch.columns, weights,
               [&](const InputView& near_weights) { add(pass_.rows, batch, near_weights); });
}

}  // namespace hedgerow::inline v1
