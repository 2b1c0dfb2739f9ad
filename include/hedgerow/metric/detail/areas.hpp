// Means of the areas under curves: over outputs, and over groups.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <hedgerow/metric/detail/curve.hpp>

namespace hedgerow::inline v1::detail {

/// Checks the labels and the predictions, and returns whether any rank's rows have groups. Collective, as are the
/// functions below.
template <Backend BackendT>
bool check_for_area(const Team<BackendT>& team, const Evaluation& rows, CurveKind kind, std::string_view name) {
  const bool grouped = team.all_reduce(rows.targets.groups(), Reduction::max) > 0;
  team.agree([&] {
    const std::string user = join("eval_metric=", name);
    const Index outputs = rows.predictions.columns, targets = rows.targets.labels.columns;
    require(targets == outputs || targets == 1, user, " does not fit a model with ", outputs, " outputs for ", targets,
            " targets: it needs one for each target, or one for each class");
    if (grouped) {
      check_ranked_predictions(team.context(), rows, user);
      if (kind == CurveKind::roc) return;  // which compares any two labels
    } else {
      check_predictions_have_order(team.context(), rows, user);
    }
    if (targets == outputs) {
      check_labels(team.context(), rows.targets, IsFromZeroTo{1}, join(user, " needs labels from 0 to 1"));
    } else {
      check_labels(team.context(), rows.targets, IsWholeBelow{outputs},
                   join(user, " needs whole labels from 0 to ", outputs - 1, ", one for each output"));
    }
  });
  return grouped;
}

/// Each class against the rest, or each target alone. As in XGBoost, only ROC weighs classes by their shares.
template <Backend BackendT>
Real mean_area_of_outputs(const Team<BackendT>& team, const Evaluation& rows, CurveKind kind, std::string_view name) {
  const Index outputs = rows.predictions.columns;
  const bool classes = rows.targets.labels.columns != outputs;
  GlobalCurves<BackendT> curves(team, rows);
  Real sum = 0, total = 0;
  Index one_sided = -1;
  for (Index output = 0; output < outputs && one_sided < 0; ++output) {
    const CurveArea found = curves.area(kind, output);
    if (classes && found.positives == 0) continue;
    if (found.positives == 0 || found.negatives == 0) one_sided = output;
    const Real weight = classes && kind == CurveKind::roc ? found.positives : 1;
    sum += weight * found.area;
    total += weight;
  }
  team.agree([&] {
    require(one_sided < 0 && total > 0, "eval_metric=", name, " is undefined, since the rows of positive weight have ",
            "only one class", outputs > 1 && !classes ? join(" for target ", one_sided) : "",
            ": score rows of two classes or more, or use another metric");
  });
  return min(sum / total, 1);
}

struct HasThreeRows {
  HEDGEROW_HOST_DEVICE bool operator()(RowGroup group) const { return group.size() >= 3; }
};

/// A row's part of the share of its group's pairs whose scores are in the order of their labels. A tie counts half.
struct ConcordantShare {
  Places ideal;
  MatrixView<const float> scores;

  HEDGEROW_HOST_DEVICE Real operator()(Index place) const {
    const RowGroup group = ideal.group(place);
    if (!ideal.counts(place) || !HasThreeRows{}(group)) return 0;
    const float mine = scores(ideal.rows[place], 0);
    Index halves = 0;
    for (Index below = place + 1; below < group.end; ++below) {
      const float theirs = scores(ideal.rows[below], 0);
      halves += (mine > theirs ? 1 : 0) + (mine >= theirs ? 1 : 0);
    }
    const Real size = static_cast<double>(group.size());
    return static_cast<double>(halves) / (size * (size - 1));
  }
};

struct PartOfLabel {
  Places ranked;
  bool positive;
  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index place) const {
    if (!ranked.counts(place)) return 0;
    const Real label = ranked.label(place);
    return FixedPoint::fitting(0, 1).round_weight(positive ? label : 1 - label);
  }
};

struct HasBothClasses {
  Curve<std::uint64_t> curve;
  HEDGEROW_HOST_DEVICE bool operator()(RowGroup group) const {
    return curve.positives(group.begin, group.end) > 0 && curve.negatives(group.begin, group.end) > 0;
  }
};

struct PrecisionAreaInGroup {
  Places ranked;
  Curve<std::uint64_t> curve;
  HEDGEROW_HOST_DEVICE Real operator()(Index place) const {
    const RowGroup group = ranked.group(place);
    if (!HasBothClasses{curve}(group)) return 0;
    return curve.step(group, place).precision_area() / curve.positives.real(group.begin, group.end);
  }
};

/// As in XGBoost, the groups that have an area count alike, whatever their weights.
template <Backend BackendT, class Part, class Predicate>
Real mean_area_of_groups(const Team<BackendT>& team, const Targets& targets, const Part& part,
                         const Predicate& has_area, std::string_view otherwise) {
  const Real groups = count_groups(team, targets, has_area);
  team.agree([&] { require(groups > 0, otherwise, ": use another metric, or leave out the groups"); });
  return min(team.sum(targets.rows(), part) / groups, 1);
}

}  // namespace hedgerow::inline v1::detail
