// How good predictions are.
#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>

#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/core/detail/wrapping.hpp>
#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1 {

/// One rank's rows and what the model says of them, in backend memory. Both matrices have a column for each output.
struct Evaluation {
  Targets targets = {};                      ///< The labels, weights and groups.
  MatrixView<const float> predictions = {};  ///< After the objective's transform; for classes, their probabilities.
  MatrixView<const float> margins = {};      ///< The predictions before the objective's transform.
};

// clang-format off
/// Scores predictions. A row of weight zero must count for nothing, since cross-validation passes all the rows and
/// leaves some out in that way.
///
///     std::string_view name() const;
///     // Collective. Gives every rank the same value, or the same error, whatever the order and division of the rows.
///     // Team::sum does.
///     Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const;
///
/// These members are optional.
///
///     bool higher_is_better() const;  // without it, lower is better
///     void validate() const;          // raises an InputError for a field that is out of range
template <class MetricT, class BackendT>
concept Metric =
  requires(const MetricT m) { { m.name() } -> std::convertible_to<std::string_view>; } &&
  requires(const MetricT m, const Team<BackendT>& team, Evaluation rows) { { m.evaluate(team, rows) } -> std::same_as<Real>; };
// clang-format on

namespace detail {

template <class MetricT>
concept HasDirection = requires(const MetricT metric) {
  { metric.higher_is_better() } -> std::same_as<bool>;
};

template <class PolicyT>
concept Validates = requires(const PolicyT policy) { policy.validate(); };

/// Shipped policies are aggregates, which have no constructor to check their fields.
template <class PolicyT>
void validate([[maybe_unused]] const PolicyT& policy) {
  static_assert(Validates<PolicyT> || !declares_validate<PolicyT>,
                "a member of this name must be: void validate() const");
  if constexpr (Validates<PolicyT>) policy.validate();
}

}  // namespace detail

/// Holds any Metric; copies share it.
template <Backend BackendT>
class AnyMetric {
 public:
  /// Takes the metric, and validates it.
  template <detail::OtherClassThan<AnyMetric> MetricT>
  AnyMetric(const MetricT& metric) {
    using Checked [[maybe_unused]] = MustBeMetric<MetricT>;
    if constexpr (Metric<MetricT, BackendT>) {
      detail::validate(metric);
      name_ = metric.name();
      held_ = detail::share(metric);
      evaluate_ = [](const void* held, const Team<BackendT>& team, const Evaluation& rows) {
        return static_cast<const MetricT*>(held)->evaluate(team, rows);
      };
      static_assert(detail::HasDirection<MetricT> || !detail::declares_higher_is_better<MetricT>,
                    "a member of this name must be: bool higher_is_better() const");
      if constexpr (detail::HasDirection<MetricT>) higher_is_better_ = metric.higher_is_better();
    }
  }

  std::string_view name() const { return name_; }
  bool higher_is_better() const { return higher_is_better_; }
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const { return evaluate_(held_.get(), team, rows); }

 private:
  template <Metric<BackendT> MetricT>
  struct MustBeMetric {};

  std::string name_;
  bool higher_is_better_ = false;
  std::shared_ptr<void> held_;
  Real (*evaluate_)(const void*, const Team<BackendT>&, const Evaluation&) = nullptr;
};

}  // namespace hedgerow::inline v1
