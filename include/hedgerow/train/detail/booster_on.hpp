// The Booster of one backend.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <utility>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/model/predictor.hpp>
#include <hedgerow/train/booster.hpp>
#include <hedgerow/train/detail/named.hpp>
#include <hedgerow/train/trainer.hpp>

namespace hedgerow::inline v1::detail {

/// The objective and the metrics that the settings name.
template <Backend BackendT>
struct Goal {
  explicit Goal(const Settings& settings) : Goal(settings, ValueReader(objective_values(settings))) {}

  Goal(const Settings& settings, ValueReader values) : objective(objective_named<BackendT>(settings, values)) {
    for (const std::string& name : settings.eval_metric)
      metrics.push_back(metric_named<BackendT>(name, settings, values));
    if (metrics.empty()) metrics.push_back(objective.metric());
    for (const auto& [name, text] : settings.objective_parameters) {
      require(values.was_read(name), name, " has no effect with objective=", settings.objective,
              " and its metrics: leave it out");
    }
  }

  AnyObjective<BackendT> objective;
  std::vector<AnyMetric<BackendT>> metrics;
};

template <Backend BackendT>
struct UploadedFeatures {
  explicit UploadedFeatures(DeviceContext<BackendT>& context) : values(context), offsets(context), indices(context) {}
  Buffer<float, BackendT> values;
  Buffer<std::int32_t, BackendT> offsets, indices;
  NarrowingCheck narrowing;
};

template <class BackendT>
concept HasStream = requires(BackendT backend) { backend.stream(); };

template <Backend BackendT>
class PredictorOn final : public BoosterPredictor {
 public:
  PredictorOn(DeviceContext<BackendT>& context, const Forest& forest, const PredictorOptions& options)
      : context_(&context), held_(context, forest, options) {}

  Index columns(const PredictOptions& options) const override { return held_.columns(options); }

  void predict(const Features& features, const MatrixView<float>& out, const PredictOptions& options) const override {
    held_.predict(features, out, options);
    context_->synchronize();
  }

  std::vector<float> predict(const Features& features, const PredictOptions& options) const override {
    return held_.predict(features, options);
  }

  void predict_in_batches(const Features& features, const BatchReceiver& receiver,
                          const PredictOptions& options) const override {
    held_.predict_in_batches(features, receiver, options);
  }

 private:
  DeviceContext<BackendT>* context_;
  Predictor<BackendT> held_;
};

/// Collective. Checks the settings, and that the ranks agree on those that a trainer does not compare.
template <Backend BackendT>
Goal<BackendT> agreed_goal(const Settings& settings, const AnyCollective& host) {
  DeviceContext<Cpu> context(Cpu::Options{.threads = 1});
  const Team<Cpu> team(context, host);
  std::optional<Goal<BackendT>> goal;
  team.agree([&] {
    check_tree_method(settings.tree_method);
    require(settings.validation_fraction >= 0 && settings.validation_fraction < 1,
            "validation_fraction=", settings.validation_fraction, " is out of range: use 0 or more, and less than 1");
    goal.emplace(settings);
  });
  std::vector<std::string> texts = {settings.refit ? "process_type=update" : "process_type=default",
                                    join("validation_fraction=", settings.validation_fraction)};
  for (const auto& [name, text] : objective_values(settings)) texts.push_back(join(name, "=", text));
  team.agree_on(texts, "parameters");
  return *goal;
}

/// What the boosters of one context share.
template <Backend BackendT>
struct OpenDevice {
  explicit OpenDevice(const Settings& settings) : context(BackendT::options_for(settings.device, settings.nthread)) {}

  DeviceContext<BackendT> context;
  AnyCollective host, for_training;
};

template <Backend BackendT>
std::unique_ptr<Booster> booster_on(std::shared_ptr<OpenDevice<BackendT>> device, const Settings& settings,
                                    const Goal<BackendT>& goal);

template <Backend BackendT, class BinningT>
class BoosterOn final : public Booster {
 public:
  BoosterOn(std::shared_ptr<OpenDevice<BackendT>> device, const Settings& settings, const Goal<BackendT>& goal)
      : settings_(settings),
        device_(std::move(device)),
        objective_(goal.objective),
        trainer_(context_, goal.objective, settings.parameters,
                 Parts<BinningT, GradientAndHessian, NewtonGain, AnyCollective>{.collective = device_->for_training}) {
    trainer_.set_metrics(goal.metrics);
  }

  std::string description() const override { return context_.backend().description(); }
  MemoryUse memory_use() const override { return context_.backend().memory_use(); }

  std::optional<std::uintptr_t> stream() const override {
    if constexpr (HasStream<BackendT>) {
      return reinterpret_cast<std::uintptr_t>(context_.backend().stream());
    } else {
      return std::nullopt;
    }
  }

  void copy(std::span<const float> from, float* to) override {
    context_.copy(from.data(), length(from), to);
    context_.synchronize();
  }

  Uploaded upload(const Features& features, const InputView& weights) override {
    if (features.memory() == BackendT::memory || features.rows() == 0 || !has_room_for(features)) return {features};
    const auto storage = std::make_shared<UploadedFeatures<BackendT>>(context_);
    storage->narrowing = narrowing_of(context_, features, weights);
    const auto uploaded = [&](Features copy) {
      copy.set_narrowing(&storage->narrowing);
      return Uploaded{std::move(copy), storage};
    };
    if (features.dense()) {
      check_view(context_, *features.dense(), "features");
      return uploaded(resident(context_, *features.dense(), storage->values));
    }
    if (features.columnar()) {
      ColumnarRows<BackendT> source(context_, *features.columnar());
      const Index rows = features.rows(), columns = features.columns();
      storage->values.reset(rows * columns);
      source.write(0, rows, storage->values.data());
      return uploaded(row_major(storage->values.data(), rows, columns, BackendT::memory));
    }
    SparseView view = *features.sparse();
    check_sparse_view(context_, view);
    view.offsets =
        upload_indices(context_, view.offsets, (view.by_column ? view.columns : view.rows) + 1, storage->offsets);
    view.indices = upload_indices(context_, view.indices, view.values.rows(), storage->indices);
    view.values = resident(context_, view.values, storage->values);
    return uploaded(view);
  }

  Forest fit(const Dataset& data, FitOptions options) override {
    Forest forest;
    with_held_out(data, options, [&](const Dataset& rows) { forest = fit_all(rows, std::move(options)); });
    return forest;
  }

  void start(const Dataset& data, FitOptions options) override {
    require(!settings_.refit, "process_type=update refits a whole model, and cannot go a step at a time");
    with_held_out(data, options, [&](const Dataset& rows) { trainer_.start(rows, std::move(options)); });
    context_.synchronize();
  }

  MatrixView<const float> margins() const override { return trainer_.margins(); }

  bool step(const std::optional<Derivatives>& derivatives) override {
    if (derivatives) {
      trainer_.step(derivatives->gradients, derivatives->hessians);
    } else {
      trainer_.step();
    }
    context_.synchronize();
    return trainer_.stopped();
  }

  CrossValidation cross_validate(const Dataset& data, FoldOptions options) override {
    take_defaults(options);
    require(!settings_.refit, "process_type=update refits a model, which cross-validation has not got: leave it out");
    require(settings_.validation_fraction == 0,
            "validation_fraction has no effect on cross-validation, which holds out each fold: leave it out");
    return trainer_.cross_validate(data, settings_.num_round, options);
  }

  BinnedFeatures bin(const Dataset& data) override {
    if (settings_.validation_fraction == 0) return trainer_.bin(data);
    return trainer_.bin(reweighted(data, hold_out(data).weights(0, false)));
  }

  BinnedFeatures bin(const Dataset& data, const BinnedFeatures& training) override {
    return trainer_.bin(data, training);
  }

  std::unique_ptr<Booster> with(const Settings& settings) const override {
    return booster_on(device_, settings, agreed_goal<BackendT>(settings, device_->host));
  }

  const Forest& forest() const override { return trainer_.forest(); }

  std::unique_ptr<BoosterPredictor> predictor(const Forest& forest, const PredictorOptions& options) override {
    return std::make_unique<PredictorOn<BackendT>>(context_, forest, options);
  }

 private:
  /// Floats on the device only save time, so they must leave two thirds of its memory to the bins and the rows' state.
  bool has_room_for(const Features& features) {
    const Index cells = features.sparse() ? 3 * features.sparse()->values.rows() : features.rows() * features.columns();
    return 3 * (4 * cells + 16 * features.rows()) + 2 * static_cast<Index>(memory_use().current) <=
           free_bytes_of(context_.backend());
  }

  template <class Options>
  void take_defaults(Options& options) const {
    if (options.early_stopping_rounds == 0) options.early_stopping_rounds = settings_.early_stopping_rounds;
    if (options.early_stopping_tolerance == 0) options.early_stopping_tolerance = settings_.early_stopping_tolerance;
  }

  /// Completes the options, and calls `use` on the rows to train on.
  void with_held_out(const Dataset& data, FitOptions& options, FunctionRef<const Dataset&> use) {
    take_defaults(options);
    if (settings_.validation_fraction == 0) return use(data);
    const Folds<BackendT> folds = hold_out(data);
    const std::vector<float> kept = folds.weights(0, false), held_out = folds.weights(0, true);
    options.validation.insert(options.validation.begin(), Validation{"held_out", reweighted(data, held_out)});
    options.validates_on_training_features = true;
    use(reweighted(data, kept));
  }

  Folds<BackendT> hold_out(const Dataset& data) {
    const auto binding = context_.bind();
    const TrainerConfig<BackendT> config(Team<BackendT>(context_, device_->for_training), objective_,
                                         settings_.parameters);
    std::optional<Folds<BackendT>> folds;
    config.team.abort_on_error([&] { folds.emplace(config, data, HeldOutShare{settings_.validation_fraction}); });
    return std::move(*folds);
  }

  Forest fit_all(const Dataset& data, FitOptions options) {
    const bool refits = settings_.refit;
    require(!refits || options.from != nullptr, "process_type=update refits a model, so it needs one to start from");
    const Forest* refitted = refits ? std::exchange(options.from, nullptr) : nullptr;
    Forest forest = refits ? trainer_.refit(*refitted, data, std::move(options))
                           : trainer_.fit(data, settings_.num_round, std::move(options));
    context_.synchronize();
    return forest;
  }

  Settings settings_;
  std::shared_ptr<OpenDevice<BackendT>> device_;
  DeviceContext<BackendT>& context_ = device_->context;
  AnyObjective<BackendT> objective_;
  Trainer<BackendT, BinningT> trainer_;
};

template <Backend BackendT>
std::unique_ptr<Booster> booster_on(std::shared_ptr<OpenDevice<BackendT>> device, const Settings& settings,
                                    const Goal<BackendT>& goal) {
  if (settings.tree_method == "approx")
    return std::make_unique<BoosterOn<BackendT, Approx>>(std::move(device), settings, goal);
  return std::make_unique<BoosterOn<BackendT, Hist>>(std::move(device), settings, goal);
}

}  // namespace hedgerow::inline v1::detail
