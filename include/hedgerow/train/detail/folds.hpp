// Dealing rows into folds, for cross-validation or to hold some out. Rows leave a set by getting weight zero.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/train/detail/run/scored_rows.hpp>
#include <hedgerow/train/detail/trainer_config.hpp>

namespace hedgerow::inline v1::detail {

// A *unit* is a row, or a group if there are any. A *stratum* is the units of one class, or all if there are no
// classes. With the strata end to end, each of these says how many of the units at the places [begin, end) go to a
// fold.

/// As if the units were dealt in turn.
struct EqualFolds {
  int folds = 2;

  Index size(int fold, Index begin, Index end) const {
    return divide_up(max<Index>(end - fold, 0), folds) - divide_up(max<Index>(begin - fold, 0), folds);
  }

  void check(Index, Index units, const char* noun) const {
    require(folds >= 2 && folds <= units, "cannot make ", folds, " folds of ", units, noun,
            ": use at least 2, and at most one for each");
  }
};

/// Fold 0 is held out. Fold 1 keeps at least one unit of each stratum.
struct HeldOutShare {
  static constexpr int folds = 2;
  double fraction = 0;

  Index size(int fold, Index begin, Index end) const {
    const auto before = [&](Index place) {
      return static_cast<Index>((Real(fraction) * static_cast<double>(place) + 0.5).to_double());
    };
    const Index held_out = min(before(end) - before(begin), max<Index>(end - begin - 1, 0));
    return fold == 0 ? held_out : end - begin - held_out;
  }

  void check(Index held_out, Index units, const char* noun) const {
    require(held_out > 0, "validation_fraction=", fraction, " holds out none of the ", units, noun, ": raise it");
  }
};

/// Which fold each of a rank's rows is in. It depends on the seed and the rows' ids, and not on which rank has them.
template <Backend BackendT>
class Folds {
 public:
  /// Collective.
  template <class Sizes>
  Folds(const TrainerConfig<BackendT>& config, const Dataset& data, const Sizes& sizes) {
    const Team<BackendT>& team = config.team;
    const ScoredRows<BackendT> rows(team, "train", data, config.objective);
    const Targets targets = rows.targets();
    weights_ = team.context().download(targets.weights);
    weights_.resize(targets.rows(), 1);
    const std::string_view name = config.task->objective;
    const bool classifies = (name.starts_with("binary:") || config.task->multiclass()) && targets.labels.columns == 1;
    const bool grouped = team.all_reduce(targets.groups(), Reduction::max) > 0;
    if (grouped) {
      folding_ = Folding::by_group;
    } else if (classifies) {
      folding_ = Folding::stratified;
    }
    const Index strata = folding_ == Folding::stratified ? max(2, rows.outputs()) : 1;
    const Units units = units_of(team.context(), targets, strata, RandomKey(config.parameters.seed)[no_round]);
    deal(units, keys_at(team, units, fold_ends(team, units, strata, sizes)), sizes.folds);
  }

  Folding folding() const { return folding_; }

  /// The rows' weights, with zero for those outside the fold, or for those in it.
  std::vector<float> weights(int fold, bool inside) const {
    std::vector<float> masked = weights_;
    for (std::size_t row = 0; row < masked.size(); ++row)
      masked[row] *= (fold_of_[row] == fold) == inside ? 1.0F : 0.0F;
    return masked;
  }

 private:
  static constexpr std::uint64_t no_round = UINT64_MAX;  // a key that training never uses
  static constexpr int random_bits = 44;

  /// Those that have weight. A unit's key is its stratum and then random bits, so sorting shuffles each stratum.
  struct Units {
    std::vector<Index> starts;           // of the groups, if there are any
    std::vector<std::uint64_t> keys;     // ascending
    std::vector<std::uint32_t> numbers;  // of the row or the group that has each key

    Index first_row(Index number) const { return starts.empty() ? number : starts[number]; }
    Index below(std::uint64_t key) const {
      return partition_point(0, length(keys), [&](Index at) { return keys[at] < key; });
    }
  };

  Units units_of(DeviceContext<BackendT>& context, const Targets& targets, Index strata, RandomKey random) const {
    Units units{context.download(targets.group_starts), {}, {}};
    const std::vector<Index> ids = context.download(targets.row_ids);
    const auto labels = context.download(std::span<const float>(targets.labels.data, strata > 1 ? targets.rows() : 0));
    for (Index at = 0; at < (units.starts.empty() ? targets.rows() : targets.groups()); ++at) {
      const Index row = units.first_row(at);
      if (*std::max_element(weights_.data() + row, weights_.data() + units.first_row(at + 1)) == 0) continue;
      const Real nearest = labels.empty() ? 0 : clamp(labels[at], 0, static_cast<double>(strata - 1));
      const std::uint64_t draw = random[ids.empty() ? targets.first_row + row : ids[row]].bits();
      units.keys.push_back(static_cast<std::uint64_t>(round_to_integer(nearest)) << random_bits |
                           draw >> (64 - random_bits));
      units.numbers.push_back(static_cast<std::uint32_t>(at));
    }
    Buffer<std::uint64_t, BackendT> keys(context, units.keys);
    Buffer<std::uint32_t, BackendT> numbers(context, units.numbers);
    context.sort(keys.span(), numbers.span());
    units.keys = context.download(keys.span());
    units.numbers = context.download(numbers.span());
    return units;
  }

  /// Collective. For each stratum and then each fold, where the fold's share ends among the sorted units of all ranks.
  template <class Sizes>
  std::vector<Index> fold_ends(const Team<BackendT>& team, const Units& units, Index strata, const Sizes& sizes) const {
    std::vector<Index> starts, ends;
    for (std::uint64_t stratum = 0; length(starts) <= strata; ++stratum)
      starts.push_back(units.below(stratum << random_bits));
    team.all_reduce({starts.data(), starts.size()}, Reduction::sum, Memory::host);
    Index in_first = 0;
    for (Index stratum = 0; stratum < strata && sizes.folds > 0; ++stratum)
      in_first += sizes.size(0, starts[stratum], starts[stratum + 1]);
    team.on_all([&] { sizes.check(in_first, starts.back(), folding_ == Folding::by_group ? " groups" : " rows"); });
    Index end = 0;
    for (Index stratum = 0; stratum < strata; ++stratum) {
      for (int fold = 0; fold < sizes.folds; ++fold)
        ends.push_back(end += sizes.size(fold, starts[stratum], starts[stratum + 1]));
    }
    return ends;
  }

  /// Collective. The key at each of those places, found a bit at a time, so that no rank needs another's units.
  static std::vector<std::uint64_t> keys_at(const Team<BackendT>& team, const Units& units,
                                            const std::vector<Index>& places) {
    std::vector<std::uint64_t> keys(places.size());
    std::vector<Index> below(places.size());
    for (std::uint64_t bit = std::uint64_t{1} << 63; bit > 0; bit /= 2) {
      for (std::size_t at = 0; at < keys.size(); ++at) below[at] = units.below(keys[at] | bit);
      team.all_reduce({below.data(), below.size()}, Reduction::sum, Memory::host);
      for (std::size_t at = 0; at < keys.size(); ++at) keys[at] |= below[at] <= places[at] ? bit : 0;
    }
    return keys;
  }

  void deal(const Units& units, const std::vector<std::uint64_t>& ends, int folds) {
    fold_of_.assign(weights_.size(), -1);
    std::size_t share = 0;
    for (std::size_t at = 0; at < units.keys.size(); ++at) {
      while (units.keys[at] >= ends[share]) ++share;
      const Index number = units.numbers[at];
      for (Index row = units.first_row(number); row < units.first_row(number + 1); ++row)
        fold_of_[row] = static_cast<int>(share % folds);
    }
  }

  Folding folding_ = Folding::random;
  std::vector<float> weights_;
  std::vector<int> fold_of_;
};

/// The same rows with other weights. Both arguments must outlive the result.
inline Dataset reweighted(const Dataset& data, const std::vector<float>& weights) {
  Dataset result = data;
  if (!data.batches) {
    result.weights = weights;
    return result;
  }
  result.batches = [&](const std::function<void(const Batch&)>& visit) {
    Index first = 0;
    data.batches([&](Batch batch) {
      const Index rows = std::clamp<Index>(batch.features.rows(), 0, length(weights) - first);
      batch.weights = InputView(weights).slice(std::exchange(first, first + rows), rows);
      visit(batch);
    });
  };
  return result;
}

}  // namespace hedgerow::inline v1::detail
