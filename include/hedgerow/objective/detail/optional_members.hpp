// The members that a loss or an objective may leave out, and what stands in for them.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1::detail {

template <class L>
concept HasName = requires(const L loss) { std::string(loss.name()); };
template <class L>
concept ChecksLabels = requires(const L loss) { loss.accepts(0.0F); };
template <class L>
concept HasLabelRule = requires(const L loss) { loss.label_rule(); };
template <class L>
concept FitsFromMean = requires(const L loss) { loss.base_score(Real{}); };

template <class O>
concept HasOutputs = requires(O objective) { objective.outputs(Index{}); };
template <class O, class B>
concept HasGradients = requires(O objective, const Team<B>& team, Round round, MatrixView<GradientPair> out) {
  objective.gradients(team, round, out);
};
template <class O>
concept HasMetric = requires(const O objective) { objective.metric(); };
template <class O>
concept HasParameters = requires(const O objective) { objective.parameters(); };
template <class O>
concept HasSavedName = requires(const O objective) { std::string(objective.saved_as()); };

template <class O>
auto metric_of([[maybe_unused]] const O& objective) {
  static_assert(HasMetric<O> || !declares_metric<O>, "a member of this name must be: SomeMetric metric() const");
  if constexpr (HasMetric<O>) {
    return objective.metric();
  } else {
    return Rmse{};
  }
}

template <class O>
NamedValues parameters_of([[maybe_unused]] const O& objective) {
  static_assert(HasParameters<O> || !declares_parameters<O>,
                "a member of this name must be: NamedValues parameters() const");
  if constexpr (HasParameters<O>) {
    return objective.parameters();
  } else {
    return {};
  }
}

/// The objective that a model file names, for one whose own name is `name`.
template <class O>
std::string saved_name_of([[maybe_unused]] const O& objective, const std::string& name) {
  static_assert(HasSavedName<O> || !declares_saved_as<O>,
                "a member of this name must be: std::string_view saved_as() const");
  if (find_task(name) != nullptr) return name;
  if constexpr (HasSavedName<O>) {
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
