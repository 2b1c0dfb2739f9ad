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
template <Backend B>
class AnyObjective {
 public:
  /// Takes the objective, and validates it.
  template <detail::OtherClassThan<AnyObjective> O>
  AnyObjective(O objective) {
    if constexpr ((detail::HasOutputs<O> || detail::HasGradients<O, B>) && !PointwiseLoss<O>) {
      using Checked [[maybe_unused]] = MustBeObjective<O>;
      if constexpr (Objective<O, B>) {
        owner_ = detail::share(Holder<O>(std::move(objective)));
        held_ = static_cast<const Holder<O>*>(owner_.get());
      }
    } else {
      using Checked [[maybe_unused]] = MustBePointwiseLoss<O>;
      if constexpr (PointwiseLoss<O>) *this = detail::Pointwise<O>{objective};
    }
  }

  std::string name() const { return held_->name(); }
  std::string saved_as() const { return held_->saved_as(); }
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
  template <PointwiseLoss O>
  struct MustBePointwiseLoss {};

  template <Objective<B> O>
  struct MustBeObjective {};

  struct Interface {
    virtual ~Interface() = default;
    virtual std::string name() const = 0;
    virtual std::string saved_as() const = 0;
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
    std::string saved_as() const override { return detail::saved_name_of(held, name()); }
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

  std::shared_ptr<void> owner_;
  const Interface* held_ = nullptr;
};

}  // namespace hedgerow::inline v1
