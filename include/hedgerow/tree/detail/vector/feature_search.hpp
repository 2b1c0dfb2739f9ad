// The search for a node's best split on one feature, by the sum of all outputs' gains.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/tree/detail/vector/choices.hpp>

namespace hedgerow::inline v1::detail {

/// What a choice sets apart goes left, either with the missing values or without. Each lane keeps to its share of the
/// choices, and takes the outputs in order, so a sum of gains rounds alike on any backend.
template <class ThreadGroup, class CriterionT>
class VectorFeatureSearch {
 public:
  static constexpr Index lists = 6;             // of scratch memory, each with room for the most choices
  static constexpr int codes_in_registers = 2;  // for each lane

  HEDGEROW_HOST_DEVICE VectorFeatureSearch(const ThreadGroup& group, const PlaneNodes<CriterionT>& of,
                                           const Proposals& proposals, Index node, Index slot, Index* scratch)
      : group_(group),
        of_(of),
        proposals_(proposals),
        node_(node),
        feature_(of.search.feature_in(node, slot)),
        cells_(of.cells_of(node, slot)),
        choices_(of, proposals, node, feature_),
        mine_(share_of(group, choices_.count())),
        room_(Choices::most(of.search.layout)),
        apart_{scratch, scratch + room_},
        pooled_{scratch + 2 * room_, scratch + 3 * room_},
        gains_(scratch + 4 * room_) {}

  /// Every lane gets the split. `set` is written if it has categories.
  HEDGEROW_HOST_DEVICE Split<2> run(std::uint32_t* set) {
    for (Index output = group_.lane(); output < outputs(); output += ThreadGroup::lanes())
      missing_ = missing_ + of_.in_plane(cells_, output)[0];
    missing_ = sum_over(group_, missing_);
    const FeatureBins& bins = choices_.bins();
    if (!ThreadGroup::is_single && !bins.categorical && bins.codes <= codes_in_registers * ThreadGroup::lanes()) {
      add_outputs_in_registers();
    } else {
      for (Index choice = mine_.begin; choice < mine_.end; ++choice) {
        pooled_.set(choice, {});
        gains_[choice] = gains_[room_ + choice] = 0;
      }
      for (Index output = 0; output < outputs(); ++output) add_output(output);
    }
    const LaneSplit<2> best = group_.scan(best_of_mine(), Maximum{}).total;
    const bool has_set = best.split.rule.splits() && choices_.bins().categorical;
    return has_set ? with_set(best.split, best.turn / 2, set) : best.split;
  }

 private:
  HEDGEROW_HOST_DEVICE Index outputs() const { return of_.planes().outputs; }
  HEDGEROW_HOST_DEVICE Totals<2> whole() const { return of_.search.nodes[node_].totals; }

  /// The ways to place the missing values: way 0 sends them left, and way 1, if there are any, sends them right.
  HEDGEROW_HOST_DEVICE int ways() const { return missing_ == Totals<2>{} ? 1 : 2; }

  /// The criterion with the arguments that all choices share, in a form that a CPU keeps in registers.
  struct CandidateScorer {
    CriterionT criterion;
    Scales<2> scales;
    NodeInfo info;
    int source;
    const Key* cuts;  // null for a categorical feature

    HEDGEROW_HOST_DEVICE Candidate<2> candidate(const Totals<2>& left, const Totals<2>& whole, Real score, Index choice,
                                                bool missing_left) const {
      const float cut = cuts != nullptr ? value_of(cuts[choice + 1]) : missing_value;
      return {scales.to_real(left), scales.to_real(whole - left), score, source, cut, missing_left};
    }

    /// An output gains nothing unless it has weight on both sides.
    HEDGEROW_HOST_DEVICE Real gain(const Totals<2>& left, const Totals<2>& whole, Real score, Index choice,
                                   bool missing_left) const {
      const Real found = criterion.gain(candidate(left, whole, score, choice, missing_left), info);
      return pick(min(left[1], whole[1] - left[1]) > 0, found, 0);
    }
  };

  HEDGEROW_HOST_DEVICE CandidateScorer make_scorer() const {
    const auto& search = of_.search;
    const FeatureBins& bins = choices_.bins();
    return {search.criterion, *search.scales, search.info(node_), search.source_of(feature_),
            bins.categorical ? nullptr : search.layout.cuts + bins.first_cell};
  }

  /// Adds one output's sums and gains to those of this lane's choices.
  HEDGEROW_HOST_DEVICE void add_output(Index output) {
    const FeatureCells<2> cells = of_.in_plane(cells_, output);
    const Totals<2> missing = cells[0], total = of_.nodes[of_.place(node_, output)].totals;
    const Real score = of_.scores[of_.place(node_, output)];
    const Totals<2> before = choices_.sum(group_, cells, apart_, output + 1 < outputs() ? of_.search.plane_cells() : 0);
    add_to(pooled_.gradients, apart_.gradients, before[0], mine_);
    add_to(pooled_.hessians, apart_.hessians, before[1], mine_);
    CandidateScorer scorer = make_scorer();
    for (int way = 0; way < ways(); ++way) {
      const Totals<2> added = way == 0 ? before + missing : before;
      // A gain is likely to branch on the bounds and on max_delta_step. These assignments change no value, but they
      // show the compiler constants, so that it can vectorise a CPU's loop in the first of the two calls.
      scorer.info.lowest = -infinity, scorer.info.highest = infinity;
      if (ThreadGroup::is_single && scorer.info.regularisation.max_delta_step == 0) {
        scorer.info.regularisation.max_delta_step = 0;
        add_gains(scorer, apart_, added, total, score, way == 0, mine_, gains_ + way * room_);
        continue;
      }
      add_gains(scorer, apart_, added, total, score, way == 0, mine_, gains_ + way * room_);
    }
  }

  /// The same for all outputs, if the choices are thresholds and each lane has only a few. A GPU's time goes in waiting
  /// for one output after another, and here it waits for memory only once for each.
  HEDGEROW_HOST_DEVICE void add_outputs_in_registers() {
    constexpr int each = codes_in_registers;
    const int first = each * static_cast<int>(group_.lane()), codes = choices_.bins().codes;
    const Index first_place = of_.place(node_, 0), ahead = of_.search.plane_cells();
    CandidateScorer scorer = make_scorer();
    scorer.info.lowest = -infinity, scorer.info.highest = infinity;
    Totals<2> pooled[each];
    Real gains[each][2];
    for (Index output = 0; output < outputs(); ++output) {
      const FeatureCells<2> cells = of_.in_plane(cells_, output);
      const Totals<2> missing = cells[0], total = of_.nodes[first_place + output].totals;
      const Real score = of_.scores[first_place + output];
      Totals<2> own[each], sum;
      for (int k = 0; k < each; ++k) own[k] = cells[min(first + k, codes - 1)];
      if (output + 1 < outputs() && first < codes) {
        fetch_line(cells.built + first + ahead);
        if (cells.parent != nullptr) fetch_line(cells.parent + first + ahead);
      }
      for (int k = 0; k < each; ++k) {
        if (cells.derived != nullptr && first + k < codes) cells.derived[first + k] = own[k];
        if (first + k == 0 || first + k >= codes) own[k] = Totals<2>{};
        sum = sum + own[k];
      }
      Totals<2> apart = group_.scan(sum, Plus{}).before;
      for (int k = 0; k < each; ++k) {
        const int choice = min(first + k, choices_.count() - 1);
        apart = apart + own[k];
        pooled[k] = pooled[k] + apart;
        gains[k][0] += scorer.gain(apart + missing, total, score, choice, true);
        if (ways() == 2) gains[k][1] += scorer.gain(apart, total, score, choice, false);
      }
    }
    for (int k = 0; k < each; ++k) {
      if (first + k >= choices_.count()) continue;
      pooled_.set(first + k, pooled[k]);
      for (int way = 0; way < 2; ++way)
        gains_[way * room_ + first + k] = std::bit_cast<Index>(gains[k][way].to_double());
    }
    group_.wait();
  }

  // These two take copies, which no store can alias.

  HEDGEROW_HOST_DEVICE static void add_to(Index* sums, const Index* terms, Index added, const Share mine) {
    for (Index choice = mine.begin; choice < mine.end; ++choice) sums[choice] += terms[choice] + added;
  }

  HEDGEROW_HOST_DEVICE static void add_gains(const CandidateScorer scorer, const ChoiceSums apart,
                                             const Totals<2> added, const Totals<2> total, Real score,
                                             bool missing_left, const Share mine, Index* gains) {
    for (Index choice = mine.begin; choice < mine.end; ++choice) {
      const Real gain = scorer.gain(apart[choice] + added, total, score, choice, missing_left);
      gains[choice] = std::bit_cast<Index>((std::bit_cast<double>(gains[choice]) + gain).to_double());
    }
  }

  /// The criterion admits a split by its summed gain, and by the children's mean sums over the outputs.
  HEDGEROW_HOST_DEVICE LaneSplit<2> best_of_mine() const {
    const CandidateScorer scorer = make_scorer();
    Real score = 0;
    for (Index output = 0; output < outputs(); ++output) score += of_.scores[of_.place(node_, output)];
    const bool counted = of_.planes().counted;
    const FeatureCells<2> counts = of_.in_plane(cells_, counted ? outputs() : 0);
    const Index rows_before = counted ? choices_.sum(group_, counts, apart_)[0] : 0;
    const std::int64_t present = whole()[1] - missing_[1];

    LaneSplit<2> best;
    Real bar = least_gain_for(score);
    for (Index choice = mine_.begin; choice < mine_.end; ++choice) {
      const Totals<2> apart = pooled_[choice];
      for (int way = 0; way < ways() && apart[1] < present; ++way) {
        const Totals<2> left = way == 0 ? apart + missing_ : apart;
        const Real gain = std::bit_cast<double>(gains_[way * room_ + choice]) * lasting_share(scorer, choice);
        if (!(gain > bar) || left[1] <= 0) continue;
        const bool missing_left = way == 0 && (ways() == 2 || apart[1] >= present - apart[1]);
        Candidate<2> mean = scorer.candidate(left, whole(), score, choice, missing_left);
        for (int c = 0; c < 2; ++c) {
          mean.left[c] /= static_cast<double>(outputs());
          mean.right[c] /= static_cast<double>(outputs());
        }
        if (!scorer.criterion.admits(mean, gain, scorer.info)) continue;
        if (counted && !may_part(apart_[choice][0] + rows_before + (way == 0 ? counts[0][0] : 0))) continue;
        bar = gain;
        best = {Split<2>{left, gain, SplitRule{feature_, static_cast<std::uint16_t>(choice), missing_left}},
                2 * choice + way};
      }
    }
    return best;
  }

  HEDGEROW_HOST_DEVICE bool may_part(Index rows) const {
    return of_.search.limits.counts.of(of_.search.layout, node_, feature_).may_part(rows);
  }

  /// A proposed set keeps as much of its gain as its own output expects new rows to show.
  HEDGEROW_HOST_DEVICE Real lasting_share(const CandidateScorer& scorer, Index choice) const {
    if (choices_.proposer(choice) < 0) return 1;
    const Index place = of_.place(node_, choices_.proposer(choice));
    const Split<2> own = proposals_.splits[place];
    const Real found = scorer.gain(own.left, of_.nodes[place].totals, of_.scores[place], choice, own.rule.missing_left);
    return found > own.gain ? own.gain / found : 1;
  }

  /// The set names the lighter side, which goes right, so that what the node lacks goes to the heavier.
  HEDGEROW_HOST_DEVICE Split<2> with_set(Split<2> split, Index choice, std::uint32_t* set) const {
    const bool apart_goes_right = choice > 0 && split.left[1] <= whole()[1] - split.left[1];
    const int levels = choices_.bins().codes - 1;
    for (auto word = static_cast<int>(group_.lane()); 32 * word < levels; word += ThreadGroup::lanes()) {
      std::uint32_t bits = 0;
      for (int code = 32 * word + 1; code <= min(32 * word + 32, levels); ++code) {
        if (choice == 0 || (choices_.sets_apart(choice, code) == apart_goes_right && is_present(code)))
          bits |= 1U << (code - 1) % 32;
      }
      set[word] = bits;
    }
    if (apart_goes_right) split.left = whole() - split.left;
    split.rule.missing_left = ways() == 1 || split.rule.missing_left != apart_goes_right;
    split.rule.kind = choice == 0 ? SplitKind::all : SplitKind::one;
    if (choices_.proposer(choice) >= 0) {
      const SplitRule proposed = proposals_.splits[of_.place(node_, choices_.proposer(choice))].rule;
      split.rule.kind = proposed.kind;
      split.rule.code = proposed.code;
    }
    return split;
  }

  HEDGEROW_HOST_DEVICE bool is_present(int code) const {
    Index output = 0;
    while (output < outputs() && of_.in_plane(cells_, output)[code] == Totals<2>{}) ++output;
    return output < outputs();
  }

  const ThreadGroup& group_;
  const PlaneNodes<CriterionT>& of_;
  const Proposals& proposals_;
  Index node_;
  std::int32_t feature_;
  FeatureCells<2> cells_;
  Choices choices_;
  Share mine_;
  Index room_;
  ChoiceSums apart_, pooled_;  // in the output in hand, and over all so far
  Index* gains_;               // each choice's summed gain, as the bits of a double, for one way after the other
  Totals<2> missing_;          // over all outputs
};

}  // namespace hedgerow::inline v1::detail
