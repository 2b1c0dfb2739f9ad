// What ranking objectives and metrics both make of labels: hits, gains and their discounted sums.
#pragma once

#include <cstdint>
#include <limits>
#include <numbers>
#include <string_view>

#include <hedgerow/metric/detail/group_order.hpp>
#include <hedgerow/metric/detail/label_rules.hpp>
#include <hedgerow/metric/metric.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr Index whole_list = std::numeric_limits<Index>::max();

struct IsUnordered {
  Targets targets;
  MatrixView<const float> scores;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const {
    bool found = false;
    for (Index output = 0; output < scores.columns; ++output) found |= is_missing(scores(row, output));
    return found && targets.weight(row) > 0;
  }
};

/// These checks are of this rank's rows, and block.
template <Backend BackendT>
void check_predictions_have_order(DeviceContext<BackendT>& context, const Evaluation& rows, std::string_view user) {
  const auto row = find_first(context, rows.targets.rows(), IsUnordered{rows.targets, rows.predictions});
  require(!row, "row ", row.value_or(0), " (counting from 0) has a prediction that is NaN, which ", user,
          " cannot put in order");
}

template <Backend BackendT>
void check_ranked_predictions(DeviceContext<BackendT>& context, const Evaluation& rows, std::string_view user) {
  require(rows.predictions.columns == 1, user, " ranks the rows of each group by one score, but the model has ",
          rows.predictions.columns, " outputs");
  check_groups(context, rows.targets, user);
  check_predictions_have_order(context, rows, user);
}

template <Backend BackendT>
void check_hits(DeviceContext<BackendT>& context, const Targets& targets, std::string_view user) {
  check_labels(context, targets, IsWholeBelow{2}, join(user, " needs labels of 0 or 1. For grades, use NDCG"));
}

template <Backend BackendT>
void check_grades(DeviceContext<BackendT>& context, const Targets& targets, bool exponential_gain,
                  std::string_view user) {
  if (exponential_gain) {
    check_labels(context, targets, IsWholeBelow{32},
                 join(user, " needs whole labels from 0 to 31. For others, set ndcg_exp_gain=false"));
  } else {
    check_labels(context, targets, IsFromZeroTo{largest_float}, join(user, " needs labels that are not negative"));
  }
}

struct HitAt {
  Places ranked;
  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index place) const { return ranked.label(place) == 1 ? 1 : 0; }
};

/// Counting from 1, at the top of the group.
HEDGEROW_HOST_DEVICE inline Real position_in(RowGroup group, Index place) {
  return static_cast<double>(place - group.begin + 1);
}

HEDGEROW_HOST_DEVICE inline Real discount_at(Real position) { return std::numbers::ln2 / log(position + 1); }

/// The discounted cumulative gain of the first `top` places, as integer terms for `sum_top_places`.
struct DiscountedGain {
  Places order;
  Places ideal;  // by label
  Index top;
  bool exponential;

  HEDGEROW_HOST_DEVICE Real gain(float label) const {
    return exponential ? power_of_two(static_cast<int>(label)) - 1 : label;
  }

  /// For a group that has a relevant row.
  HEDGEROW_HOST_DEVICE Real scale(RowGroup group) const {
    const Real terms = static_cast<double>(min(top, group.size()));
    return scale_for_sum(terms * gain(ideal.value(group.begin)));
  }

  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index place) const {
    const RowGroup group = order.group(place);
    if (place - group.begin >= top || !order.counts(place) || order.label(place) == 0) return 0;
    return whole_part(gain(order.label(place)) * discount_at(position_in(group, place)) * scale(group));
  }
};

}  // namespace hedgerow::inline v1::detail
