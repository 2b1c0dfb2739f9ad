// An objective whose type is known only at run time.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/wrapping.hpp>
#include <hedgerow/objective/detail/pointwise.hpp>

namespace hedgerow::inline v1 {

/// Holds any PointwiseLoss or Objective. Its loop is compiled for the type and called once a round, so a trainer is not
/// compiled again for each objective.
template <Backend BackendT>
class AnyObjective {
 public:
  /// Takes the objective, and validates it.
  template <detail::OtherClassThan<AnyObjective> ObjectiveT>
  AnyObjective(ObjectiveT objective) {
    if constexpr ((detail::HasOutputs<ObjectiveT> || detail::HasGradients<ObjectiveT, BackendT>) &&
                  !PointwiseLoss<ObjectiveT>) {
      using Checked [[maybe_unused]] = MustBeObjective<ObjectiveT>;
      if constexpr (Objective<ObjectiveT, BackendT>) {
        owner_ = detail::share(Holder<ObjectiveT>(std::move(objective)));
        held_ = static_cast<const Holder<ObjectiveT>*>(owner_.get());
      }
    } else {
      using Checked [[maybe_unused]] = MustBePointwiseLoss<ObjectiveT>;
      if constexpr (PointwiseLoss<ObjectiveT>) *this = detail::Pointwise<ObjectiveT>{objective};
    }
  }

  std::string name() const { return held_->name(); }
  std::string saved_as() const { return held_->saved_as(); }
  int outputs(Index targets) const { return held_->outputs(targets); }
  AnyMetric<BackendT> metric() const { return held_->metric(); }
  NamedValues parameters() const { return held_->parameters(); }
  void check(DeviceContext<BackendT>& context, const Targets& targets) const { held_->check(context, targets); }
  std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const {
    return held_->base_score(team, targets);
  }
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    held_->gradients(team, round, out);
  }

 private:
  template <PointwiseLoss ObjectiveT>
  struct MustBePointwiseLoss {};

  template <Objective<BackendT> ObjectiveT>
  struct MustBeObjective {};

  struct Interface {
    virtual ~Interface() = default;
    virtual std::string name() const = 0;
    virtual std::string saved_as() const = 0;
    virtual int outputs(Index) const = 0;
    virtual AnyMetric<BackendT> metric() const = 0;
    virtual NamedValues parameters() const = 0;
    virtual void check(DeviceContext<BackendT>&, const Targets&) const = 0;
    virtual std::vector<float> base_score(const Team<BackendT>&, const Targets&) const = 0;
    virtual void gradients(const Team<BackendT>&, const Round&, MatrixView<GradientPair>) const = 0;
  };

  template <class ObjectiveT>
  struct Holder final : Interface {
    explicit Holder(ObjectiveT objective) : held(std::move(objective)) { detail::validate(held); }
    std::string name() const override { return std::string(held.name()); }
    std::string saved_as() const override { return detail::saved_name_of(held, name()); }
    int outputs(Index targets) const override { return held.outputs(targets); }
    AnyMetric<BackendT> metric() const override { return detail::metric_of(held); }
    NamedValues parameters() const override { return detail::parameters_of(held); }
    void check(DeviceContext<BackendT>& context, const Targets& targets) const override {
      held.check(context, targets);
    }
    std::vector<float> base_score(const Team<BackendT>& team, const Targets& targets) const override {
      return held.base_score(team, targets);
    }
    void gradients(const Team<BackendT>& team, const Round& round, MatrixView<GradientPair> out) const override {
      held.gradients(team, round, out);
    }
    ObjectiveT held;
  };

  std::shared_ptr<void> owner_;
  const Interface* held_ = nullptr;
};

}  // namespace hedgerow::inline v1
