// Areas under the ROC and the precision-recall curve, for two classes, several classes or targets, and groups.
#pragma once

#include <string_view>

#include <hedgerow/metric/detail/areas.hpp>

namespace hedgerow::inline v1 {

/// The area under the ROC curve: the chance that a positive row scores above a negative one.
struct Auc {
  std::string_view name() const { return "auc"; }
  bool higher_is_better() const { return true; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    constexpr auto kind = detail::CurveKind::roc;
    if (!detail::check_for_area(team, rows, kind, name()))
      return detail::mean_area_of_outputs(team, rows, kind, name());
    const detail::GroupOrder<BackendT> ideal(team.context(), rows.targets, rows.targets.labels);
    return detail::mean_area_of_groups(team, rows.targets, detail::ConcordantShare{ideal.places(), rows.predictions},
                                       detail::HasThreeRows{},
                                       "eval_metric=auc is undefined, since no group of positive weight has 3 rows");
  }
};

/// The area under the precision-recall curve.
struct AucPr {
  std::string_view name() const { return "aucpr"; }
  bool higher_is_better() const { return true; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    constexpr auto kind = detail::CurveKind::precision_recall;
    if (!detail::check_for_area(team, rows, kind, name()))
      return detail::mean_area_of_outputs(team, rows, kind, name());
    const detail::GroupOrder<BackendT> order(team.context(), rows.targets, rows.predictions);
    const detail::Places ranked = order.places();
    const detail::RunningTotals<BackendT> positives(team.context(), rows.targets.rows(),
                                                    detail::PartOfLabel{ranked, true});
    const detail::RunningTotals<BackendT> negatives(team.context(), rows.targets.rows(),
                                                    detail::PartOfLabel{ranked, false});
    const detail::Curve<std::uint64_t> curve{ranked.keys, positives.sums(), negatives.sums()};
    return detail::mean_area_of_groups(
        team, rows.targets, detail::PrecisionAreaInGroup{ranked, curve}, detail::HasBothClasses{curve},
        "eval_metric=aucpr is undefined, since no group of positive weight has both classes");
  }
};

}  // namespace hedgerow::inline v1
