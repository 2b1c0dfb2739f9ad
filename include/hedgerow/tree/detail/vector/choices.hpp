// The ways in which a tree with vector leaves may split a node on one feature.
//
// A *choice* sets some present values apart: those up to a threshold, one category, or a proposed set of them. Choice 0
// sets none apart, and so splits the missing values from all others.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/vector/proposals.hpp>

namespace hedgerow::inline v1::detail {

/// A gradient and a Hessian for each choice, apart, so that a CPU takes several choices at once.
struct ChoiceSums {
  Index *gradients, *hessians;

  HEDGEROW_HOST_DEVICE Totals<2> operator[](Index choice) const { return {{gradients[choice], hessians[choice]}}; }
  HEDGEROW_HOST_DEVICE void set(Index choice, const Totals<2>& sums) const {
    gradients[choice] = sums[0];
    hessians[choice] = sums[1];
  }
};

class Choices {
 public:
  template <class CriterionT>
  HEDGEROW_HOST_DEVICE Choices(const PlaneNodes<CriterionT>& of, const Proposals& proposals, Index node,
                               std::int32_t feature)
      : bins_(of.search.layout.features[feature]),
        are_proposed_(bins_.categorical && !is_one_hot(bins_, of.search.regularisation)),
        set_words_(of.search.layout.set_words),
        sets_(proposals.sets + of.place(node, 0) * set_words_),
        shortlist_(are_proposed_ ? proposals.shortlists + node * Proposals::most : nullptr),
        count_(bins_.categorical ? bins_.codes : bins_.codes - 1) {
    if (!are_proposed_) return;
    count_ = 1;
    for (int at = 0; at < Proposals::most && shortlist_[at] >= 0; ++at) {
      if (proposals.splits[of.place(node, shortlist_[at])].rule.feature == feature)
        places_ |= Index{at} << 4 * count_++;
    }
  }

  HEDGEROW_HOST_DEVICE static Index most(const LayoutView& layout) {
    return max<Index>(layout.most_codes, Proposals::most + 1);
  }

  HEDGEROW_HOST_DEVICE int count() const { return count_; }
  HEDGEROW_HOST_DEVICE const FeatureBins& bins() const { return bins_; }

  /// The plane that proposed a choice, or -1.
  HEDGEROW_HOST_DEVICE int proposer(Index choice) const {
    return are_proposed_ && choice > 0 ? shortlist_[places_ >> 4 * choice & 15] : -1;
  }

  /// Whether a choice sets apart the category with this code.
  HEDGEROW_HOST_DEVICE bool sets_apart(Index choice, int code) const {
    if (proposer(choice) < 0) return code == choice;
    return (sets_[proposer(choice) * set_words_ + (code - 1) / 32] >> (code - 1) % 32 & 1) != 0;
  }

  /// Sums what each of this lane's choices sets apart, in one plane. For thresholds, `out` lacks the sum of the earlier
  /// lanes' cells, which is returned. It also writes the cells that are to be derived, and prefetches those that lie
  /// `ahead` cells further on.
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE Totals<2> sum(const ThreadGroup& group, const FeatureCells<2> cells, const ChoiceSums out,
                                     Index ahead = 0) const {
    const Share mine = share_of(group, count_);
    if (are_proposed_) {
      sum_sets(group, cells, mine, out);
      return Totals<2>{};
    }
    if (group.lane() == 0 && cells.derived != nullptr) {
      cells.derived[0] = cells[0];
      cells.derived[bins_.codes - 1] = cells[bins_.codes - 1];
    }
    const bool accumulates = !bins_.categorical;
    Totals<2> sum;
    if (mine.begin == 0 && mine.end > 0) out.set(0, sum);
    for (auto code = static_cast<int>(max<Index>(mine.begin, 1)); code < mine.end; ++code) {
      fetch_line(cells.built + code + ahead);
      if (cells.parent != nullptr) fetch_line(cells.parent + code + ahead);
      if (cells.derived != nullptr && ThreadGroup::is_single) fetch_line(cells.derived + code + ahead);
      const Totals<2> cell = cells[code];
      if (cells.derived != nullptr) cells.derived[code] = cell;
      out.set(code, sum = accumulates ? sum + cell : cell);
    }
    return accumulates ? group.scan(sum, Plus{}).before : Totals<2>{};
  }

 private:
  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void sum_sets(const ThreadGroup& group, const FeatureCells<2>& cells, Share mine,
                                     const ChoiceSums& out) const {
    for (Index choice = 0; choice < count_; ++choice) {
      Totals<2> sum;
      for (int code = 1 + static_cast<int>(group.lane()); choice > 0 && code < bins_.codes;
           code += ThreadGroup::lanes()) {
        if (sets_apart(choice, code)) sum = sum + cells[code];
      }
      if (choice > 0) sum = sum_over(group, sum);
      if (choice >= mine.begin && choice < mine.end) out.set(choice, sum);
    }
  }

  FeatureBins bins_;
  bool are_proposed_;
  Index set_words_;
  const std::uint32_t* sets_;
  const std::int32_t* shortlist_;
  int count_;
  Index places_ = 0;  // of each choice in the shortlist, in four bits
};

}  // namespace hedgerow::inline v1::detail
