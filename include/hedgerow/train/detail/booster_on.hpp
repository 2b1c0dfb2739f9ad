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
struct UploadedFeatures {
  explicit UploadedFeatures(DeviceContext<B>& context) : values(context), offsets(context), indices(context) {}
  Buffer<float, B> values;
  Buffer<std::int32_t, B> offsets, indices;
};

template <Backend B, class P>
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

  Uploaded upload(const Features& features) override {
    if (features.memory() == B::memory || features.columnar() || features.rows() == 0) return {features};
    const auto storage = std::make_shared<UploadedFeatures<B>>(context_);
    if (features.dense()) {
      check_view(context_, *features.dense(), "features");
      return {resident(context_, *features.dense(), storage->values), storage};
    }
    SparseView view = *features.sparse();
    check_sparse_view(context_, view);
    view.offsets =
        upload_indices(context_, view.offsets, (view.by_column ? view.columns : view.rows) + 1, storage->offsets);
    view.indices = upload_indices(context_, view.indices, view.values.rows(), storage->indices);
    view.values = resident(context_, view.values, storage->values);
    return {view, storage};
  }

  Forest fit(const Dataset& data, FitOptions options) override {
    Forest forest = trainer_.fit(data, rounds_, std::move(options));
    context_.synchronize();
    return forest;
  }

  std::vector<float> predict(const Forest& forest, const Features& features, const PredictOptions& options) override {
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
  Trainer<B, P> trainer_;
};

}  // namespace detail

template <class B>
std::unique_ptr<Booster> make_booster(const Settings& settings) {
  detail::check_tree_method(settings.tree_method);
  if (settings.tree_method == "approx") return std::make_unique<detail::BoosterOn<B, Approx>>(settings);
  return std::make_unique<detail::BoosterOn<B, Hist>>(settings);
}

}  // namespace hedgerow::inline v1
