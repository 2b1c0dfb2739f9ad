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
  MatrixView<const float> margins = {};      ///< Before it.
};

// clang-format off
/// `evaluate` is collective and gives every rank the same value, or the same error, whatever the order and division of
/// the rows. Lower is better, unless there is a `bool higher_is_better() const` that says otherwise. A `void validate()
/// const` is called when a trainer is given the metric, to raise an InputError for parameters that are out of range.
/// A row of weight zero must count for nothing: cross-validation passes all the rows, and leaves some out in that way.
template <class M, class B>
concept Metric =
  requires(const M m) { { m.name() } -> std::convertible_to<std::string_view>; } &&
  requires(const M m, const Team<B>& team, Evaluation rows) { { m.evaluate(team, rows) } -> std::same_as<Real>; };
// clang-format on

namespace detail {

template <class M>
concept HasDirection = requires(const M metric) {
  { metric.higher_is_better() } -> std::same_as<bool>;
};

template <class P>
concept Validates = requires(const P policy) { policy.validate(); };

/// Shipped policies are aggregates, which have no constructor to check their fields.
template <class P>
void validate([[maybe_unused]] const P& policy) {
  static_assert(Validates<P> || !declares_validate<P>, "a member of this name must be: void validate() const");
  if constexpr (Validates<P>) policy.validate();
}

}  // namespace detail

/// Holds any Metric; copies share it.
template <Backend B>
class AnyMetric {
 public:
  /// Takes the metric, and validates it.
  template <detail::OtherClassThan<AnyMetric> M>
  AnyMetric(const M& metric) {
    using Checked [[maybe_unused]] = MustBeMetric<M>;
    if constexpr (Metric<M, B>) {
      detail::validate(metric);
      name_ = metric.name();
      held_ = detail::share(metric);
      evaluate_ = [](const void* held, const Team<B>& team, const Evaluation& rows) {
        return static_cast<const M*>(held)->evaluate(team, rows);
      };
      static_assert(detail::HasDirection<M> || !detail::declares_higher_is_better<M>,
                    "a member of this name must be: bool higher_is_better() const");
      if constexpr (detail::HasDirection<M>) higher_is_better_ = metric.higher_is_better();
    }
  }

  std::string_view name() const { return name_; }
  bool higher_is_better() const { return higher_is_better_; }
  Real evaluate(const Team<B>& team, const Evaluation& rows) const { return evaluate_(held_.get(), team, rows); }

 private:
  template <Metric<B> M>
  struct MustBeMetric {};

  std::string name_;
  bool higher_is_better_ = false;
  std::shared_ptr<void> held_;
  Real (*evaluate_)(const void*, const Team<B>&, const Evaluation&) = nullptr;
};

}  // namespace hedgerow::inline v1
