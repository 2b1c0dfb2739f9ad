// A table to learn from, as the caller holds it and as objectives and metrics see it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <hedgerow/backend/transfer.hpp>
#include <hedgerow/data/detail/weights.hpp>

namespace hedgerow::inline v1 {

/// One rank's rows. Each view may be in either memory.
struct Dataset {
  InputView features = {};
  InputView labels = {};   ///< One column.
  InputView weights = {};  ///< One column, or empty for ones. A row of weight zero affects nothing.
  std::vector<std::string> feature_names = {};
};

/// One rank's labels and weights, in backend memory.
struct Targets {
  std::span<const float> labels = {};
  std::span<const float> weights = {};  ///< Empty for ones.

  HEDGEROW_HOST_DEVICE Index rows() const { return detail::length(labels); }
  HEDGEROW_HOST_DEVICE float weight(Index row) const { return weights.empty() ? 1 : weights[row]; }
};

namespace detail {

/// Rows of weight zero are skipped, since their terms may not be finite.
template <class Term>
struct Weighted {
  Targets targets;
  Term term;
  HEDGEROW_HOST_DEVICE Real operator()(Index row) const {
    const Real weight = targets.weight(row);
    return weight == 0 ? 0 : weight * term(row);
  }
};

struct One {
  HEDGEROW_HOST_DEVICE Real operator()(Index) const { return 1; }
};

/// Collective, as is the next. Blocks.
template <Backend B, class Term>
Real weighted_sum(const Team<B>& team, const Targets& targets, const Term& term) {
  return team.sum(targets.rows(), Weighted<Term>{targets, term});
}

template <Backend B>
Real total_weight(const Team<B>& team, const Targets& targets) {
  return weighted_sum(team, targets, One{});
}

template <class Rule>
struct BreaksRule {
  Targets targets;
  Rule accepts;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const {
    return targets.weight(row) > 0 && !accepts(targets.labels[row]);
  }
};

/// Raises an InputError for this rank's first label that `accepts` refuses. Blocks.
template <Backend B, class Rule>
void check_labels(DeviceContext<B>& context, const Targets& targets, const Rule& accepts, std::string_view remedy) {
  const auto row = find_first(context, targets.rows(), BreaksRule<Rule>{targets, accepts});
  if (!row) return;
  const float label = context.download(targets.labels.subspan(*row, 1))[0];
  throw InputError(join("row ", *row, " (counting from 0) has the label ", label, ": ", remedy));
}

struct IsFinite {
  HEDGEROW_HOST_DEVICE bool operator()(float label) const { return is_finite(label); }
};

/// Checked copies of a dataset's labels and weights.
template <Backend B>
class OwnedTargets {
 public:
  explicit OwnedTargets(DeviceContext<B>& context) : labels_(context), weights_(context) {}

  OwnedTargets(DeviceContext<B>& context, const Dataset& data) : OwnedTargets(context) {
    check_view(context, data.features, "features");
    labels_ = one_a_row(context, data.labels, data.features.rows(), "labels");
    if (!data.weights.empty()) {
      weights_ = one_a_row(context, data.weights, data.features.rows(), "weights");
      check_weights(context, row_major(weights_.data(), weights_.size(), 1, B::memory));
    }
    check_labels(context, view(), IsFinite{}, "every row needs a finite label. Correct it or drop the row");
  }

  Targets view() const { return {labels_.span(), weights_.span()}; }

 private:
  static Buffer<float, B> one_a_row(DeviceContext<B>& context, const InputView& view, Index rows,
                                    std::string_view what) {
    check_view(context, view, what);
    require(view.rows() == rows && (rows == 0 || view.columns() == 1), "there are ", rows, " rows but ", view.rows(),
            " by ", view.columns(), " ", what, ": give one for each row");
    return packed_copy(context, view);
  }

  Buffer<float, B> labels_, weights_;
};

}  // namespace detail
}  // namespace hedgerow::inline v1
