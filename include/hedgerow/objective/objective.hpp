// What training minimises.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>
#include <vector>

#include <hedgerow/core/detail/typed_values.hpp>
#include <hedgerow/core/random.hpp>
#include <hedgerow/metric/mean_losses.hpp>
#include <hedgerow/model/detail/links.hpp>
#include <hedgerow/objective/detail/fitting.hpp>

namespace hedgerow::inline v1 {

// clang-format off
/// A loss that looks at one label at a time. Each column of labels gets an output of its own. It needs only
///
///     HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const;
///
/// and may add `metric`, `parameters`, `validate` and `saved_as` as an Objective may, and any of these:
///
///     std::string_view name() const;  // as an Objective's; else reg:squarederror
///     HEDGEROW_HOST_DEVICE bool accepts(float label) const;  // with `label_rule()`, the remedy for a refused label
///     Real base_score(Real mean_label) const;                // or an optional Real; else where the gradients add up to 0
template <class LossT>
concept PointwiseLoss =
  std::is_trivially_copyable_v<LossT> &&
  requires(const LossT loss, Real margin, Real label) { { loss.gradient(margin, label) } -> std::same_as<GradientPair>; };
// clang-format on

/// What a round's gradients are computed from.
struct Round {
  Targets targets = {};                  ///< This rank's labels, weights and groups.
  MatrixView<const float> margins = {};  ///< A column for each output.
  RandomKey random = RandomKey();        ///< A function of the seed and the round's number.
};

// clang-format off
/// An objective that sees all of a rank's rows. A `name` of XGBoost's gives the model that objective's link and
/// transform. Any other name is the objective's own, which the model keeps as the attribute `objective_name`. `outputs`
/// is the model's width, given the labels'. `check` raises an InputError for this rank's labels, and must not call the collective.
/// `base_score` and `gradients` are called on every rank, and the first must give all the same result. Gradients have a
/// column for each output, and the trainer applies the rows' weights to them. A row of weight zero must not affect the
/// base score or other rows' gradients: cross-validation holds rows out in that way. It may add:
///
///     auto metric() const;             // any Metric, for when none is named; else rmse
///     NamedValues parameters() const;  // stored in the model, and compared between ranks
///     void validate() const;           // raises an InputError for parameters that are out of range
///     std::string_view saved_as() const;  // for a name of its own: whose link and transform to take; else none
template <class ObjectiveT, class BackendT>
concept Objective =
  requires(const ObjectiveT o) { { o.name() } -> std::convertible_to<std::string_view>; } &&
  requires(const ObjectiveT o, Index label_columns) { { o.outputs(label_columns) } -> std::same_as<int>; } &&
  requires(const ObjectiveT o, DeviceContext<BackendT>& context) { o.check(context, Targets{}); } &&
  requires(const ObjectiveT o, const Team<BackendT>& team) { { o.base_score(team, Targets{}) } -> std::same_as<std::vector<float>>; } &&
  requires(const ObjectiveT o, const Team<BackendT>& team, MatrixView<GradientPair> out) { o.gradients(team, Round{}, out); };
// clang-format on

}  // namespace hedgerow::inline v1
