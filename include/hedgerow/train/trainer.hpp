// Rounds of boosting: gradients, bins, trees, margins, metrics and callbacks.
#pragma once

#include <concepts>
#include <deque>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <hedgerow/train/approx.hpp>
#include <hedgerow/train/detail/rows.hpp>
#include <hedgerow/tree/grower.hpp>

namespace hedgerow::inline v1 {

/// The policies of a trainer. Name those that you replace: `Parts{.criterion = MyGain{}}`.
template <class BinningPolicy = Hist, class StatisticPolicy = GradientAndHessian, class CriterionPolicy = NewtonGain,
          class Transport = SingleRank>
struct Parts {
  BinningPolicy binning = {};
  StatisticPolicy statistic = {};
  CriterionPolicy criterion = {};
  Transport collective = {};
};

/// `fit` is `start` and then `step` for each round. All three are collective, block, and give every rank the same
/// forest. An error in the input or in a callback is raised on all ranks.
template <class T>
concept Trains = requires(T trainer, const Dataset& data, Index rounds, FitOptions options) {
  { trainer.fit(data, rounds, options) } -> std::same_as<Forest>;
  trainer.start(data, options);
  trainer.step();
  { trainer.forest() } -> std::same_as<const Forest&>;
};

template <Backend B, Binning<B> P = Hist, Statistic S = GradientAndHessian, Criterion<S::channels> C = NewtonGain>
class Trainer {
 public:
  template <Collective Transport = SingleRank>
  Trainer(DeviceContext<B>& context, AnyObjective<B> objective, const Parameters& parameters = {},
          Parts<P, S, C, Transport> parts = {})
      : team_(context, std::move(parts.collective)),
        objective_(std::move(objective)),
        parameters_(parameters),
        task_(&detail::task_of(objective_.name())),
        metrics_{objective_.metric()},
        binning_(std::move(parts.binning)),
        statistic_(parts.statistic),
        criterion_(parts.criterion) {
    team_.agree([&] {
      detail::check_options(grower_options());
      detail::check_max_bin(parameters.max_bin);
      if (parameters.base_score) detail::check_base_score(*parameters.base_score, *task_);
    });
  }

  /// Replaces the objective's default metric.
  void set_metrics(std::vector<AnyMetric<B>> metrics) { metrics_ = std::move(metrics); }

  /// Leaves no memory in use, whether or not it succeeds.
  Forest fit(const Dataset& data, Index rounds, FitOptions options = {}) {
    team_.agree([&] { detail::require(rounds >= 0, "num_round=", rounds, " is out of range: use 0 or more"); });
    team_.agree_on({detail::join("num_round=", rounds)}, "parameters");
    start(data, std::move(options));
    for (Index round = 0; round < rounds; ++round) step();
    run_.reset();
    return forest_;
  }

  /// Checks and bins the data, and begins a forest with no trees.
  void start(const Dataset& data, FitOptions options = {}) {
    guarded([&] {
      run_.reset();
      forest_ = {};
      team_.agree_on(describe(options), "parameters");
      run_ = std::make_unique<Run>(*this, data, std::move(options));
      if (run_->options.on_binned) context().synchronize();
      team_.agree([&] {
        if (run_->options.on_binned) run_->options.on_binned();
      });
      begin_forest();
    });
  }

  /// Adds one round: a tree for each output. After an error the forest keeps its whole rounds, and the run is over.
  void step() {
    detail::require(run_ != nullptr, "there is no run to continue: call start");
    guarded([&] {
      grow_round();
      const std::vector<Score> scores = score();
      team_.agree([&] {
        if (run_->options.on_round) run_->options.on_round({forest_.rounds(), scores});
      });
    });
  }

  const Forest& forest() const { return forest_; }

 private:
  using Bins = decltype(std::declval<const P&>().prepare(std::declval<Team<B>>(), std::declval<CheckedData<B>>(),
                                                         Schema{}, Parameters{}));

  /// Everything that takes backend memory.
  struct Run {
    Run(const Trainer& trainer, const Dataset& data, FitOptions fit_options)
        : options(std::move(fit_options)),
          training(trainer.team_, "train", data, trainer.objective_),
          schema(detail::agree_on_schema(trainer.team_, training.data().columns(), data)),
          bins(trainer.binning_.prepare(trainer.team_, training.data(), schema, trainer.parameters_)),
          grower(trainer.context(), trainer.grower_options(), trainer.statistic_, trainer.criterion_,
                 trainer.team_.collective()),
          gradients(trainer.context()),
          predictions(trainer.context()) {
      training.data().release();
    }

    FitOptions options;
    detail::ScoredRows<B> training;
    Schema schema;
    Bins bins;
    Grower<B, S, C> grower;
    std::deque<detail::ValidationRows<B>> validation;
    Buffer<GradientPair, B> gradients;
    Buffer<float, B> predictions;
  };

  DeviceContext<B>& context() const { return team_.context(); }

  /// An objective may bring its own default, as Poisson's does.
  double max_delta_step() const {
    double step = 0;
    const NamedValues values = objective_.parameters();
    detail::ValueReader(values).read("max_delta_step", step);
    return parameters_.max_delta_step.value_or(step);
  }

  GrowerOptions grower_options() const {
    const Parameters& p = parameters_;
    const Regularisation rules{.gamma = p.gamma,
                               .lambda = p.lambda,
                               .alpha = p.alpha,
                               .min_child_weight = p.min_child_weight,
                               .max_delta_step = max_delta_step(),
                               .max_cat_to_onehot = p.max_cat_to_onehot,
                               .max_cat_threshold = p.max_cat_threshold};
    return {p.eta, p.max_depth, rules, p.histogram_budget};
  }

  /// All that must be the same on every rank.
  std::vector<std::string> describe(const FitOptions& options) const {
    std::vector<std::string> texts = detail::describe(parameters_);
    texts.insert(texts.end(), {detail::join("version=", version), detail::join("objective=", task_->objective),
                               detail::join("outputs=", objective_.outputs(1)), detail::join("channels=", S::channels),
                               detail::join("validation sets=", options.validation.size()),
                               detail::join("score_training=", options.score_training ? 1 : 0)});
    for (const AnyMetric<B>& metric : metrics_) texts.push_back(detail::join("eval_metric=", metric.name()));
    return texts;
  }

  /// Binds the device for policies and callbacks, and ends the run on any error.
  template <class Work>
  void guarded(Work work) {
    const auto binding = context().bind();
    try {
      team_.abort_on_error(work);
    } catch (...) {
      run_.reset();
      throw;
    }
  }

  void begin_forest() {
    const Schema& schema = run_->schema;
    for (const Validation& set : run_->options.validation) {
      run_->validation.emplace_back(team_, set, schema, run_->bins.layout(), objective_);
    }
    forest_ = Forest{.objective = std::string(task_->objective),
                     .features = schema.features,
                     .feature_names = schema.feature_names,
                     .categories = schema.categories,
                     .objective_parameters = objective_.parameters()};
    forest_.base_score = parameters_.base_score ? std::vector(run_->training.outputs(), *parameters_.base_score)
                                                : objective_.base_score(team_, run_->training.targets());
    detail::require(forest_.outputs() == run_->training.outputs(), "the objective has ", run_->training.outputs(),
                    " outputs but gave ", forest_.outputs(), " base scores");
    detail::check_forest(forest_);
    const Buffer<float, B> base_margins = detail::base_margins(context(), forest_);
    run_->training.start(context(), base_margins);
    for (auto& rows : run_->validation) rows.start(context(), base_margins);
  }

  void grow_round() {
    const Targets targets = run_->training.targets();
    const MatrixView<float> margins = run_->training.margins();
    run_->gradients.resize(margins.rows * margins.columns);
    const auto gradients = column_major(run_->gradients.data(), margins.rows, margins.columns, B::memory);
    objective_.gradients(team_, {targets, margins, RandomKey(parameters_.seed)[0][forest_.rounds()]}, gradients);
    const BinnedMatrix<B>& bins = run_->bins.for_round(gradients);

    std::vector<Tree> trees;
    for (int output = 0; output < margins.columns; ++output) {
      const auto column = [&](const auto& matrix) {
        return std::span(matrix.data + output * matrix.rows, matrix.rows);
      };
      trees.push_back(run_->grower.grow(bins, column(gradients), targets.weights));
      trees.back().output = output;
      run_->grower.add_leaf_values(column(margins));
    }
    forest_.trees.insert(forest_.trees.end(), trees.begin(), trees.end());
    forest_.round_ends.push_back(detail::length(forest_.trees));
    if (run_->validation.empty()) return;
    const detail::PackedTrees<B> packed(context(), trees);
    for (auto& rows : run_->validation) rows.add(context(), packed);
  }

  std::vector<Score> score() {
    std::vector<Score> scores;
    const auto add_scores = [&](detail::ScoredRows<B>& rows) {
      for (const AnyMetric<B>& metric : metrics_) {
        const double value = rows.score(team_, metric, detail::scored_transform(*task_), run_->predictions);
        scores.push_back({rows.name(), std::string(metric.name()), value});
      }
    };
    if (run_->options.score_training) add_scores(run_->training);
    for (auto& rows : run_->validation) add_scores(rows);
    return scores;
  }

  Team<B> team_;
  AnyObjective<B> objective_;
  Parameters parameters_;
  const detail::Task* task_;
  std::vector<AnyMetric<B>> metrics_;
  P binning_;
  S statistic_;
  C criterion_;
  Forest forest_;
  std::unique_ptr<Run> run_;
};

template <Backend B, class O, class P, class S, class C, class Transport>
Trainer(DeviceContext<B>&, O, const Parameters&, Parts<P, S, C, Transport>) -> Trainer<B, P, S, C>;
template <Backend B, class O>
Trainer(DeviceContext<B>&, O, const Parameters& = {}) -> Trainer<B>;

/// The usual compositions. They are classes because clang 17 cannot deduce an alias's arguments.
template <Backend B>
class HistTrainer : public Trainer<B> {
 public:
  HistTrainer(DeviceContext<B>& context, std::type_identity_t<AnyObjective<B>> objective,
              const Parameters& parameters = {}, AnyCollective collective = {})
      : Trainer<B>(context, std::move(objective), parameters,
                   Parts<Hist, GradientAndHessian, NewtonGain, AnyCollective>{.collective = std::move(collective)}) {}
};

template <Backend B>
class ApproxTrainer : public Trainer<B, Approx> {
 public:
  ApproxTrainer(DeviceContext<B>& context, std::type_identity_t<AnyObjective<B>> objective,
                const Parameters& parameters = {}, AnyCollective collective = {})
      : Trainer<B, Approx>(
            context, std::move(objective), parameters,
            Parts<Approx, GradientAndHessian, NewtonGain, AnyCollective>{.collective = std::move(collective)}) {}
};

}  // namespace hedgerow::inline v1
