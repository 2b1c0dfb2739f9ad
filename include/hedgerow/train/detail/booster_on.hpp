// The Booster of one backend.
#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include <hedgerow/objective/classification.hpp>
#include <hedgerow/objective/regression.hpp>
#include <hedgerow/train/booster.hpp>
#include <hedgerow/train/trainer.hpp>

namespace hedgerow::inline v1 {
namespace detail {

template <Backend B>
AnyObjective<B> objective_of(const Settings& settings) {
  const Task& task = task_of(settings.objective);
  if (task.multiclass()) return Softprob(settings.num_class);
  require(settings.num_class == 0 || settings.num_class == 1, "num_class=", settings.num_class, " does not fit ",
          task.objective, ": leave it out, or use objective=multi:softprob");
  if (task.objective == Logistic{}.name()) return Logistic{};
  return SquaredError{};
}

template <Backend B>
class BoosterOn final : public Booster {
 public:
  explicit BoosterOn(const Settings& settings)
      : rounds_(settings.num_round),
        context_(options_of(settings)),
        trainer_(context_, objective_of<B>(settings), settings.parameters) {
    std::vector<AnyMetric<B>> metrics;
    for (const std::string& name : settings.eval_metric) {
      metrics.push_back(metric_named<B>(name));
      require((name == "mlogloss") == task_of(settings.objective).multiclass(), "eval_metric=", name, " does not fit ",
              settings.objective, ": mlogloss is the metric for several classes, and only for them");
    }
    if (!metrics.empty()) trainer_.set_metrics(std::move(metrics));
  }

  std::string description() override { return context_.backend().description(); }
  MemoryUse memory_use() override { return context_.backend().memory_use(); }

  Uploaded upload(const InputView& features) override {
    check_view(context_, features, "features");
    auto storage = std::make_shared<Buffer<float, B>>(context_);
    return {resident(context_, features, *storage), storage};
  }

  Forest fit(const Dataset& data, FitOptions options) override {
    Forest forest = trainer_.fit(data, rounds_, std::move(options));
    context_.synchronize();
    return forest;
  }

  std::vector<float> predict(const Forest& forest, const InputView& features, const PredictOptions& options) override {
    return Predictor(context_, forest).predict(features, options);
  }

 private:
  static typename B::Options options_of(const Settings& settings) {
    constexpr bool cpu = std::same_as<B, Cpu>;
    require(cpu == (settings.device.kind == Device::Kind::cpu), "device=", settings.device.name(),
            " needs make_booster<", cpu ? "Cuda" : "Cpu", ">");
    if constexpr (cpu) {
      return typename B::Options{.threads = settings.nthread};
    } else {
      return typename B::Options{.ordinal = settings.device.ordinal};
    }
  }

  Index rounds_;
  DeviceContext<B> context_;
  Trainer<B> trainer_;
};

}  // namespace detail

template <class B>
std::unique_ptr<Booster> make_booster(const Settings& settings) {
  return std::make_unique<detail::BoosterOn<B>>(settings);
}

}  // namespace hedgerow::inline v1
