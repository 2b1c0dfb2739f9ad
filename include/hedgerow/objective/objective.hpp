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
/// A loss that looks at one label at a time. Each column of labels gets an output of its own. It is copied to the
/// device as bytes, so it must be trivially copyable.
///
///     // The loss's first and second derivatives by the margin. The second may not be negative. The trainer applies
///     // the row's weight.
///     HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const;
///
/// It may add the optional members of an Objective, and any of these.
///
///     // As an Objective's. Without it the model is saved as reg:squarederror, and predicts its margin.
///     std::string_view name() const;
///     // Which labels it takes, and the remedy for a refused one. Without them, it takes any finite label.
///     HEDGEROW_HOST_DEVICE bool accepts(float label) const;
///     std::string_view label_rule() const;
///     // The first prediction, or an optional one. Without it, training starts where the gradients add up to 0.
///     Real base_score(Real mean_label) const;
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
/// An objective that sees all of a rank's rows at once. A row of weight zero must not affect the base score or other
/// rows' gradients, since cross-validation holds rows out in that way.
///
///     // One of XGBoost's names gives the model that objective's link and transform. Any other is the objective's own,
///     // which the model keeps as the attribute objective_name.
///     std::string_view name() const;
///     // How many margins a row has.
///     int outputs(Index label_columns) const;
///     // Raises an InputError for this rank's labels. It must not call the collective.
///     void check(DeviceContext<BackendT>& context, const Targets& targets) const;
///     // Collective, also on a rank without rows. Gives every rank the same first prediction for each output.
///     std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const;
///     // Collective likewise. Writes a column for each output. The trainer applies the rows' weights.
///     void gradients(const Team<BackendT>& team, const Round& round, MatrixView<GradientPair> out) const;
///
/// These members are optional.
///
///     auto metric() const;                // any Metric, for when none is named; else rmse
///     NamedValues parameters() const;     // names and texts, kept in the model and compared between ranks
///     void validate() const;              // raises an InputError for a field that is out of range
///     std::string_view saved_as() const;  // with a name of its own: the objective whose link and transform to take
template <class ObjectiveT, class BackendT>
concept Objective =
  requires(const ObjectiveT o) { { o.name() } -> std::convertible_to<std::string_view>; } &&
  requires(const ObjectiveT o, Index label_columns) { { o.outputs(label_columns) } -> std::same_as<int>; } &&
  requires(const ObjectiveT o, DeviceContext<BackendT>& context) { o.check(context, Targets{}); } &&
  requires(const ObjectiveT o, const Team<BackendT>& team) { { o.base_score(team, Targets{}) } -> std::same_as<std::vector<float>>; } &&
  requires(const ObjectiveT o, const Team<BackendT>& team, MatrixView<GradientPair> out) { o.gradients(team, Round{}, out); };
// clang-format on

}  // namespace hedgerow::inline v1
