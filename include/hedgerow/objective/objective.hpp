// What training minimises.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/typed_values.hpp>
#include <hedgerow/core/random.hpp>
#include <hedgerow/metric/mean_losses.hpp>
#include <hedgerow/model/detail/links.hpp>
#include <hedgerow/objective/detail/fitting.hpp>

namespace hedgerow::inline v1 {

/// A loss that looks at one label at a time. Each column of labels gets an output of its own. It needs only
///
///     HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const;
///
/// and may add `metric`, `parameters` and `validate` as an Objective may, and any of these:
///
///     std::string_view name() const;  // the objective whose link and transform the model takes; else the identity
///     HEDGEROW_HOST_DEVICE bool accepts(float label) const;  // with `label_rule()`, the remedy for a refused label
///     Real base_score(Real mean_label) const;                // or an optional Real; else a Newton step from zero
template <class L>
concept PointwiseLoss = std::is_trivially_copyable_v<L> && requires(const L loss, Real margin, Real label) {
  { loss.gradient(margin, label) } -> std::same_as<GradientPair>;
};

/// What a round's gradients are computed from.
struct Round {
  Targets targets = {};                  ///< This rank's labels, weights and groups.
  MatrixView<const float> margins = {};  ///< A column for each output.
  RandomKey random = RandomKey();        ///< A function of the seed and the round's number.
};

/// An objective that sees all of a rank's rows. `name` gives the model's link and transform, and `outputs` its width,
/// given the labels'. `check` raises an InputError for this rank's labels, and must not call the collective.
/// `base_score` and `gradients` are called on every rank, and the first must give all the same result. Gradients have a
/// column for each output, and the trainer applies the rows' weights to them. It may add:
///
///     M metric() const;                // any Metric, for when none is named; else rmse
///     NamedValues parameters() const;  // stored in the model, and compared between ranks
///     void validate() const;           // raises an InputError for parameters that are out of range
template <class O, class B>
concept Objective = requires(const O objective, DeviceContext<B>& context, const Team<B>& team, Targets targets,
                             Round round, MatrixView<GradientPair> gradients) {
  { objective.name() } -> std::convertible_to<std::string_view>;
  { objective.outputs(targets.labels.columns) } -> std::same_as<int>;
  objective.check(context, targets);
  { objective.base_score(team, targets) } -> std::same_as<std::vector<float>>;
  objective.gradients(team, round, gradients);
};

namespace detail {

template <class L>
struct PointwiseGradient {
  static constexpr bool vectorises = true;

  L loss;
  MatrixView<const float> labels;
  MatrixView<const float> margins;
  MatrixView<GradientPair> gradients;

  HEDGEROW_HOST_DEVICE void fetch_ahead(Index row) const {
    fetch_soon(&margins(row, 0));
    fetch_soon(&labels(row, 0));
  }

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    gradients(row, 0) = loss.gradient(margins(row, 0), labels(row, 0));
  }
};

template <class L>
struct Accepts {
  L loss;
  HEDGEROW_HOST_DEVICE bool operator()(float label) const { return loss.accepts(label); }
};

template <class L>
concept HasName = requires(const L loss) { loss.name(); };
template <class L>
concept ChecksLabels = requires(const L loss) { loss.accepts(0.0F); };
template <class L>
concept FitsFromMean = requires(const L loss) { loss.base_score(Real{}); };

template <class O>
concept SeesAllRows = requires(const O objective) { objective.outputs(Index{}); };
template <class O>
concept HasMetric = requires(const O objective) { objective.metric(); };
template <class O>
concept HasParameters = requires(const O objective) { objective.parameters(); };

template <class O>
auto metric_of([[maybe_unused]] const O& objective) {
  if constexpr (HasMetric<O>) {
    return objective.metric();
  } else {
    return Rmse{};
  }
}

template <class O>
NamedValues parameters_of([[maybe_unused]] const O& objective) {
  if constexpr (HasParameters<O>) {
    return objective.parameters();
  } else {
    return {};
  }
}

/// Makes an Objective of a PointwiseLoss.
template <PointwiseLoss L>
struct Pointwise {
  L loss;

  std::string_view name() const {
    if constexpr (HasName<L>) {
      return loss.name();
    } else {
      return "reg:squarederror";
    }
  }

  int outputs(Index targets) const { return static_cast<int>(targets); }
  auto metric() const { return metric_of(loss); }
  NamedValues parameters() const { return parameters_of(loss); }
  void validate() const { detail::validate(loss); }

  template <Backend B>
  void check([[maybe_unused]] DeviceContext<B>& context, const Targets& targets) const {
    refuse_upper_labels(name(), targets);
    if constexpr (ChecksLabels<L>) check_labels(context, targets, Accepts<L>{loss}, loss.label_rule());
  }

  template <Backend B>
  std::vector<float> base_score(const Team<B>& team, const Targets& targets) const {
    std::vector<float> scores;
    for (Index k = 0; k < targets.labels.columns; ++k) {
      const Targets target = only_target(targets, k);
      std::optional<Real> score;
      if constexpr (FitsFromMean<L>) score = loss.base_score(mean_label(team, target));
      scores.push_back(score ? score->to_float()
                             : base_score_of(newton_step(*this, team, target, 0), task_of(name()).link));
    }
    return scores;
  }

  template <Backend B>
  void gradients(const Team<B>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    for (Index k = 0; k < out.columns; ++k) {
      team.context().for_each(out.rows, PointwiseGradient<L>{loss, column_of(round.targets.labels, k),
                                                             column_of(round.margins, k), column_of(out, k)});
    }
  }
};

}  // namespace detail

/// Holds any PointwiseLoss or Objective. Its loop is compiled for the type and called once a round, so a trainer is not
/// compiled again for each objective.
template <Backend B>
class AnyObjective {
 public:
  /// Takes the objective, and validates it.
  template <detail::OtherClassThan<AnyObjective> O>
  AnyObjective(O objective) {
    if constexpr (detail::SeesAllRows<O> && !PointwiseLoss<O>) {
      static_assert(Objective<O, B>, "this type is not a hedgerow::Objective");
      if constexpr (Objective<O, B>) held_ = std::make_shared<const Holder<O>>(std::move(objective));
    } else {
      static_assert(PointwiseLoss<O>, "this type is not a hedgerow::PointwiseLoss");
      if constexpr (PointwiseLoss<O>) *this = detail::Pointwise<O>{objective};
    }
  }

  std::string name() const { return held_->name(); }
  int outputs(Index targets) const { return held_->outputs(targets); }
  AnyMetric<B> metric() const { return held_->metric(); }
  NamedValues parameters() const { return held_->parameters(); }
  void check(DeviceContext<B>& context, const Targets& targets) const { held_->check(context, targets); }
  std::vector<float> base_score(const Team<B>& team, const Targets& targets) const {
    return held_->base_score(team, targets);
  }
  void gradients(const Team<B>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    held_->gradients(team, round, out);
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::string name() const = 0;
    virtual int outputs(Index) const = 0;
    virtual AnyMetric<B> metric() const = 0;
    virtual NamedValues parameters() const = 0;
    virtual void check(DeviceContext<B>&, const Targets&) const = 0;
    virtual std::vector<float> base_score(const Team<B>&, const Targets&) const = 0;
    virtual void gradients(const Team<B>&, const Round&, MatrixView<GradientPair>) const = 0;
  };

  template <class O>
  struct Holder final : Interface {
    explicit Holder(O objective) : held(std::move(objective)) { detail::validate(held); }
    std::string name() const override { return std::string(held.name()); }
    int outputs(Index targets) const override { return held.outputs(targets); }
    AnyMetric<B> metric() const override { return detail::metric_of(held); }
    NamedValues parameters() const override { return detail::parameters_of(held); }
    void check(DeviceContext<B>& context, const Targets& targets) const override { held.check(context, targets); }
    std::vector<float> base_score(const Team<B>& team, const Targets& targets) const override {
      return held.base_score(team, targets);
    }
    void gradients(const Team<B>& team, const Round& round, MatrixView<GradientPair> out) const override {
      held.gradients(team, round, out);
    }
    O held;
  };

  std::shared_ptr<const Interface> held_;
};

}  // namespace hedgerow::inline v1
