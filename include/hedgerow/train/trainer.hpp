// Rounds of boosting: gradients, bins, trees, margins, metrics and callbacks.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <hedgerow/train/approx.hpp>
#include <hedgerow/train/detail/check_parts.hpp>
#include <hedgerow/train/detail/cross_validation.hpp>
#include <hedgerow/train/detail/run/bin_once.hpp>
#include <hedgerow/train/hist.hpp>
#include <hedgerow/tree/stages/refitter.hpp>

namespace hedgerow::inline v1 {

/// The policies and stages of a trainer. Name those that you replace, in this order: `Parts{.criterion = MyGain{}}`.
template <class BinningPolicy = Hist, class StatisticPolicy = GradientAndHessian, class CriterionPolicy = NewtonGain,
          class Transport = SingleRank, class StagesT = Stages<>, class DropoutPolicy = DropoutByParameters>
struct Parts {
  BinningPolicy binning = {};      ///< Any Binning, such as `Hist` or `Approx`.
  StatisticPolicy statistic = {};  ///< Any Statistic.
  CriterionPolicy criterion = {};  ///< Any Criterion of the statistic's channels.
  Transport collective = {};       ///< Any Collective.
  StagesT stages = {};             ///< Any Stages.
  DropoutPolicy dropout = {};      ///< Any Dropout, such as `Dart`.
};

/// A trainer. `fit` is `start` and then `step` for each round, until `stopped`. All three are collective, block, and
/// give every rank the same forest. An error in the input or in a callback is raised on all ranks.
///
///     Forest fit(const Dataset& data, Index rounds, FitOptions options);
///     void start(const Dataset& data, FitOptions options);
///     void step();
///     bool stopped() const;
///     const Forest& forest() const;
template <class TrainerT>
concept Trains = requires(TrainerT trainer, const Dataset& data, Index rounds, FitOptions options) {
  { trainer.fit(data, rounds, options) } -> std::same_as<Forest>;
  trainer.start(data, options);
  trainer.step();
  { trainer.stopped() } -> std::same_as<bool>;
  { trainer.forest() } -> std::same_as<const Forest&>;
};

/// Boosts trees with any objective and any Parts. Its template arguments are deduced from those of the constructor. An
/// `AnyObjective` is made from any PointwiseLoss or Objective, and an `AnyMetric` from any Metric.
template <Backend BackendT, class BinningT = Hist, class StatisticT = GradientAndHessian, class CriterionT = NewtonGain,
          class StagesT = Stages<>>
class Trainer {
  using CheckedBinning = detail::CheckedBinning<BackendT, BinningT>;
  using CheckedStatistic = detail::CheckedStatistic<StatisticT>;
  using CheckedCriterion = detail::CheckedCriterion<StatisticT::channels, CriterionT>;
  using CheckedStages = detail::CheckedStages<BackendT, BinningT, StatisticT, CriterionT, StagesT>;
  using Setup = StageSetup<BackendT, StatisticT, CriterionT>;
  // An enumerator is evaluated with the class, so the error comes from where the trainer is declared.
  enum : bool { sound = detail::CheckedGrowth<CheckedStages::sound, BackendT, BinningT, Setup, StagesT>::sound };

 public:
  /// Collective. The context must outlive it.
  template <class Transport = SingleRank, class DropoutT = DropoutByParameters>
  Trainer(DeviceContext<BackendT>& context, AnyObjective<BackendT> objective, const Parameters& parameters = {},
          Parts<BinningT, StatisticT, CriterionT, Transport, StagesT, DropoutT> parts = {})
      : config_(Team<BackendT>(context, std::move(parts.collective)), std::move(objective), parameters,
                detail::AnyDropout::of(parts.dropout)),
        binning_(std::move(parts.binning)),
        statistic_(parts.statistic),
        criterion_(parts.criterion),
        stages_(std::move(parts.stages)) {}

  /// Replaces the objective's default metric, from the next run on.
  void set_metrics(std::vector<AnyMetric<BackendT>> metrics) { config_.metrics = std::move(metrics); }

  /// Adds at most so many rounds. With early stopping, the result ends at the best round, unless `should_stop` cut the
  /// run short. It leaves no memory in use, whether or not it succeeds.
  Forest fit(const Dataset& data, Index rounds, FitOptions options = {}) {
    config_.agree_on_count("num_round", rounds);
    start(data, std::move(options));
    return finish(rounds);
  }

  /// Checks and bins the data, and begins a forest: with no trees, or as a copy of `options.from`.
  void start(const Dataset& data, FitOptions options = {});

  /// Adds one round. After an error the forest keeps its whole rounds, and the run is over.
  void step() {
    detail::Run<BackendT>& current = run();
    guarded([&] { current.compute_gradients(forest_); });
    finish_round();
  }

  /// The same with the caller's derivatives by each of the `margins`, from either memory. The rows' weights are applied
  /// to them. If they are of the wrong shape or not finite, or a Hessian is negative, that is an InputError after which
  /// the run can go on.
  void step(const InputView& gradients, const InputView& hessians) {
    detail::Run<BackendT>& current = run();
    config_.team.agree([&] { current.take_gradients(gradients, hessians); });
    finish_round();
  }

  /// Whether early stopping or a callback has asked for no more rounds.
  bool stopped() const { return run().stopped(); }

  /// This rank's training rows under the trees so far, in backend memory, with a contiguous column for each output. The
  /// view lasts for the run, and is ordered on the context like any call. With dropout, it leaves out the trees that
  /// the next round drops.
  MatrixView<const float> margins() const { return run().margins(); }

  const Forest& forest() const { return forest_; }  ///< All the rounds so far.

  /// Collective. Keeps the splits of the rounds that a model predicts with, and fits their leaves and the base score to
  /// these rows, one round after another. The parameters that shape a leaf, such as `eta`, are this trainer's. Of its
  /// parts it uses the statistic, the criterion and the stage `leaves`. `options.from` must be null.
  Forest refit(const Forest& model, const Dataset& data, FitOptions options = {});

  /// Collective. Trains on all folds but one for each in turn, and scores that one. Every fold is binned by its own
  /// training rows, unless the data has bins. All are in memory at once. A run that is under way is left as it is.
  CrossValidation cross_validate(const Dataset& data, Index rounds, const FoldOptions& options = {});

  /// Collective. Bins the features as `fit` would. In `Dataset::bins`, the result gives the same models to any trainer
  /// with the same binning, `max_bin`, `absent` and `cat_encoding`, which then need not bin. With target encoding, the
  /// objective, the seed and all else that is known of the rows must be the same too.
  BinnedFeatures bin(const Dataset& data);

  /// The same for validation rows, given the bins of the training rows.
  BinnedFeatures bin(const Dataset& data, const BinnedFeatures& training);

 private:
  detail::Run<BackendT>& run() const {
    require(run_ != nullptr, "there is no run to continue: call start");
    return *run_;
  }

  Setup setup_for(const Parameters& parameters) const {
    return Setup{config_.team, parameters, statistic_, criterion_};
  }

  void agree_on(const FitOptions& options) const {
    if constexpr (sound) config_.agree_on(detail::method_name<BinningT>(), StatisticT::channels, options);
  }

  std::unique_ptr<detail::Run<BackendT>> begin(const Dataset& data, FitOptions options, Forest& forest) const {
    const detail::EarlierModel earlier{options.from != nullptr ? &options.from->categories : nullptr};
    const auto make_trees = [this](const TrainingRows<BackendT>& rows, const Parameters& parameters, auto& trees) {
      trees.reset(this->tree_source(rows, parameters));
    };
    return std::make_unique<detail::Run<BackendT>>(config_, data, std::move(options), earlier, make_trees, forest);
  }

  detail::TreeSource<BackendT>* tree_source(const TrainingRows<BackendT>& rows, const Parameters& parameters) const {
    if constexpr (sound) {
      return new detail::TreesOf<BackendT, detail::BinsOf<BinningT, BackendT>, detail::GrowerOf<Setup, StagesT>>(
          [&] { return detail::make_grower(setup_for(parameters), stages_); },
          [&] { return binning_.prepare(rows, parameters); });
    }
    return nullptr;
  }

  void finish_round() {
    guarded([&] {
      run_->grow_round(forest_);
      run_->review_round(forest_);
    });
  }

  Forest finish(Index rounds) {
    for (Index round = 0; round < rounds && !stopped(); ++round) step();
    const bool resumable = run_->interrupted();
    run_.reset();
    Forest model = forest_;
    if (!resumable) detail::keep_best_rounds(model);
    return model;
  }

  /// Binds the device for policies and callbacks. An error that the ranks have not agreed on aborts the collective.
  void bound(detail::FunctionRef<> work) const {
    const auto binding = config_.team.context().bind();
    config_.team.abort_on_error(work);
  }

  /// The same, and any error ends the run.
  void guarded(detail::FunctionRef<> work) {
    try {
      bound(work);
    } catch (...) {
      run_.reset();
      throw;
    }
  }

  detail::TrainerConfig<BackendT> config_;
  BinningT binning_;
  StatisticT statistic_;
  CriterionT criterion_;
  StagesT stages_;
  Forest forest_;
  std::unique_ptr<detail::Run<BackendT>> run_;
};

template <Backend BackendT, class ObjectiveT, class BinningT, class StatisticT, class CriterionT, class Transport,
          class StagesT, class DropoutT>
Trainer(DeviceContext<BackendT>&, ObjectiveT, const Parameters&,
        Parts<BinningT, StatisticT, CriterionT, Transport, StagesT, DropoutT>)
    -> Trainer<BackendT, BinningT, StatisticT, CriterionT, StagesT>;
template <Backend BackendT, class ObjectiveT>
Trainer(DeviceContext<BackendT>&, ObjectiveT, const Parameters& = {}) -> Trainer<BackendT>;

// The usual compositions are classes, because clang 17 cannot deduce the arguments of an alias.

/// The shipped trainer that cuts the features once. `ApproxTrainer` has the same constructor, and cuts them again for
/// each round.
template <Backend BackendT>
class HistTrainer : public Trainer<BackendT> {
 public:
  /// Collective. The context must outlive it.
  HistTrainer(DeviceContext<BackendT>& context, std::type_identity_t<AnyObjective<BackendT>> objective,
              const Parameters& parameters = {}, AnyCollective collective = {})
      : Trainer<BackendT>(
            context, std::move(objective), parameters,
            Parts<Hist, GradientAndHessian, NewtonGain, AnyCollective>{.collective = std::move(collective)}) {}
};

/// The shipped trainer that cuts the features again for each round.
template <Backend BackendT>
class ApproxTrainer : public Trainer<BackendT, Approx> {
 public:
  /// Collective. The context must outlive it.
  ApproxTrainer(DeviceContext<BackendT>& context, std::type_identity_t<AnyObjective<BackendT>> objective,
                const Parameters& parameters = {}, AnyCollective collective = {})
      : Trainer<BackendT, Approx>(
            context, std::move(objective), parameters,
            Parts<Approx, GradientAndHessian, NewtonGain, AnyCollective>{.collective = std::move(collective)}) {}
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT, class BinningT, class StatisticT, class CriterionT, class StagesT>
void Trainer<BackendT, BinningT, StatisticT, CriterionT, StagesT>::start(const Dataset& data, FitOptions options) {
  guarded([&] {
    run_.reset();
    const Forest earlier = options.from == &forest_ ? forest_ : Forest{};
    if (options.from == &forest_) {
      options.from = &earlier;
    } else {
      forest_ = {};
    }
    agree_on(options);
    run_ = begin(data, std::move(options), forest_);
  });
}

template <Backend BackendT, class BinningT, class StatisticT, class CriterionT, class StagesT>
Forest Trainer<BackendT, BinningT, StatisticT, CriterionT, StagesT>::refit(const Forest& model, const Dataset& data,
                                                                           FitOptions options) {
  using Regrower = Refitter<BackendT, StatisticT, CriterionT, decltype(StagesT::leaves)>;
  Forest given = model;  // which may be this trainer's own
  guarded([&] {
    run_.reset();
    config_.team.agree([&] {
      require(options.from == nullptr, "a refit begins anew, so it takes no model to continue");
      require(!config_.dropout, "a refit cannot use dropout: leave out rate_drop and one_drop");
    });
    options.from = &given;  // for the ranks to check and compare
    agree_on(options);
    options.from = nullptr;
    const auto make_trees = [&](const TrainingRows<BackendT>& rows, const Parameters& parameters, auto& trees) {
      Hist binning;
      config_.team.on_all([&] {
        detail::prepare_to_refit(config_, given, rows.schema(), rows.targets());
        binning.cuts = cuts_of(given);
      });
      trees = std::make_unique<detail::TreesOf<BackendT, detail::BinsOf<Hist, BackendT>, Regrower>>(
          [&] { return Regrower(setup_for(parameters), given, stages_.leaves); },
          [&] { return binning.prepare(rows, parameters); });
    };
    const Categories known = given.categories;
    forest_ = {};
    run_ = std::make_unique<detail::Run<BackendT>>(config_, data, std::move(options),
                                                   detail::EarlierModel{&known, true}, make_trees, forest_);
    detail::keep_descriptions(given, forest_);
  });
  return finish(given.rounds());
}

template <Backend BackendT, class BinningT, class StatisticT, class CriterionT, class StagesT>
CrossValidation Trainer<BackendT, BinningT, StatisticT, CriterionT, StagesT>::cross_validate(
    const Dataset& data, Index rounds, const FoldOptions& options) {
  config_.agree_on_count("num_round", rounds);
  config_.agree_on_count("folds", options.folds);
  config_.agree_on_count("early_stopping_rounds", options.early_stopping_rounds);
  CrossValidation result;
  bound([&] {
    FitOptions of_fold{.derivatives = options.derivatives,
                       .early_stopping_tolerance = options.early_stopping_tolerance,
                       .folds = options.folds};
    agree_on(of_fold);
    const auto begin_fold = [&](const Dataset& fold, Forest& forest, auto& made) {
      made = this->begin(fold, of_fold, forest);
      ++of_fold.fold;
    };
    result = detail::cross_validate<BackendT>(config_, data, rounds, options, begin_fold);
  });
  return result;
}

template <Backend BackendT, class BinningT, class StatisticT, class CriterionT, class StagesT>
BinnedFeatures Trainer<BackendT, BinningT, StatisticT, CriterionT, StagesT>::bin(const Dataset& data) {
  BinnedFeatures bins;
  bound([&] {
    agree_on({});
    bins = detail::bin_training_rows<BackendT>(
        config_, data,
        [&](const TrainingRows<BackendT>& rows, const Parameters& parameters) { binning_.prepare(rows, parameters); });
  });
  return bins;
}

template <Backend BackendT, class BinningT, class StatisticT, class CriterionT, class StagesT>
BinnedFeatures Trainer<BackendT, BinningT, StatisticT, CriterionT, StagesT>::bin(const Dataset& data,
                                                                                 const BinnedFeatures& training) {
  BinnedFeatures bins;
  bound([&] { bins = detail::bin_validation_rows(config_, data, training); });
  return bins;
}

}  // namespace hedgerow::inline v1
