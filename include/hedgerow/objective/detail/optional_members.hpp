// The members that a loss or an objective may leave out, and what stands in for them.
#pragma once

#include <string>
#include <string_view>

#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1::detail {

template <class LossT>
concept HasName = requires(const LossT loss) { std::string(loss.name()); };
template <class LossT>
concept ChecksLabels = requires(const LossT loss) { loss.accepts(0.0F); };
template <class LossT>
concept HasLabelRule = requires(const LossT loss) { loss.label_rule(); };
template <class LossT>
concept FitsFromMean = requires(const LossT loss) { loss.base_score(Real{}); };

template <class ObjectiveT>
concept HasOutputs = requires(ObjectiveT objective) { objective.outputs(Index{}); };
template <class ObjectiveT, class BackendT>
concept HasGradients = requires(ObjectiveT objective, const Team<BackendT>& team, Round round,
                                MatrixView<GradientPair> out) { objective.gradients(team, round, out); };
template <class ObjectiveT>
concept HasMetric = requires(const ObjectiveT objective) { objective.metric(); };
template <class ObjectiveT>
concept HasParameters = requires(const ObjectiveT objective) { objective.parameters(); };
template <class ObjectiveT>
concept HasSavedName = requires(const ObjectiveT objective) { std::string(objective.saved_as()); };

template <class ObjectiveT>
auto metric_of([[maybe_unused]] const ObjectiveT& objective) {
  static_assert(HasMetric<ObjectiveT> || !declares_metric<ObjectiveT>,
                "a member of this name must be: SomeMetric metric() const");
  if constexpr (HasMetric<ObjectiveT>) {
    return objective.metric();
  } else {
    return Rmse{};
  }
}

template <class ObjectiveT>
NamedValues parameters_of([[maybe_unused]] const ObjectiveT& objective) {
  static_assert(HasParameters<ObjectiveT> || !declares_parameters<ObjectiveT>,
                "a member of this name must be: NamedValues parameters() const");
  if constexpr (HasParameters<ObjectiveT>) {
    return objective.parameters();
  } else {
    return {};
  }
}

/// The objective that a model file names, for one whose own name is `name`. Those of ours that have a link or a
/// transform define `saved_as` too, so that a type which derives from one and takes another name keeps them.
template <class ObjectiveT>
std::string saved_name_of([[maybe_unused]] const ObjectiveT& objective, const std::string& name) {
  static_assert(HasSavedName<ObjectiveT> || !declares_saved_as<ObjectiveT>,
                "a member of this name must be: std::string_view saved_as() const");
  if (find_task(name) != nullptr) return name;
  if constexpr (HasSavedName<ObjectiveT>) {
    return std::string(objective.saved_as());
  } else {
    // A slip of the pen would otherwise lose the link without a word.
    const std::string_view nearest = nearest_objective(name);
    require(!name.empty() && edit_distance(lower_case(name), nearest) > 2, "an objective is named '", name,
            "': did you mean ", nearest, "? To keep a name so like that one, add saved_as()");
    return "reg:squarederror";
  }
}

}  // namespace hedgerow::inline v1::detail
