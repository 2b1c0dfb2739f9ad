// Rounds of boosting: gradients, bins, trees, margins, metrics and callbacks.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <hedgerow/train/approx.hpp>
#include <hedgerow/train/detail/folds.hpp>
#include <hedgerow/train/detail/guided_run.hpp>
#include <hedgerow/train/hist.hpp>

namespace hedgerow::inline v1 {

/// The policies of a trainer. Name those that you replace: `Parts{.criterion = MyGain{}}`.
template <class BinningPolicy = Hist, class StatisticPolicy = GradientAndHessian, class CriterionPolicy = NewtonGain,
          class Transport = SingleRank>
struct Parts {
  BinningPolicy binning = {};      ///< Any Binning.
  StatisticPolicy statistic = {};  ///< Any Statistic.
  CriterionPolicy criterion = {};  ///< Any Criterion of the statistic's channels.
  Transport collective = {};       ///< Any Collective.
};

/// `fit` is `start` and then `step` for each round, until `stopped`. All three are collective, block, and give every
/// rank the same forest. An error in the input or in a callback is raised on all ranks.
template <class T>
concept Trains = requires(T trainer, const Dataset& data, Index rounds, FitOptions options) {
  { trainer.fit(data, rounds, options) } -> std::same_as<Forest>;
  trainer.start(data, options);
  trainer.step();
  { trainer.stopped() } -> std::same_as<bool>;
  { trainer.forest() } -> std::same_as<const Forest&>;
};

/// Boosts trees with any objective and any Parts.
template <Backend B, class P = Hist, class S = GradientAndHessian, class C = NewtonGain>
class Trainer {
  template <Binning<B> T>
  struct MustBeBinning {};
  template <Statistic T>
  struct MustBeStatistic {};
  template <Criterion<S::channels> T>
  struct MustBeCriterion {};
  using CheckedBinning = MustBeBinning<P>;
  using CheckedStatistic = MustBeStatistic<S>;
  using CheckedCriterion = MustBeCriterion<C>;

 public:
  /// Collective. The context must outlive it.
  template <class Transport = SingleRank>
  Trainer(DeviceContext<B>& context, AnyObjective<B> objective, const Parameters& parameters = {},
          Parts<P, S, C, Transport> parts = {})
      : config_(Team<B>(context, std::move(parts.collective)), std::move(objective), parameters),
        binning_(std::move(parts.binning)),
        statistic_(parts.statistic),
        criterion_(parts.criterion) {}

  /// Replaces the objective's default metric, from the next run on.
  void set_metrics(std::vector<AnyMetric<B>> metrics) { config_.metrics = std::move(metrics); }

  /// Adds at most so many rounds. Leaves no memory in use, whether or not it succeeds.
  Forest fit(const Dataset& data, Index rounds) {
    agree_on_count("num_round", rounds);
    start(data);
    return finish(rounds);
  }

  /// The same with options. Only a program that gives some compiles the code for them. With early stopping, the result
  /// ends at the best round, unless `should_stop` cut the run short.
  Forest fit(const Dataset& data, Index rounds, FitOptions options) {
    agree_on_count("num_round", rounds);
    start(data, std::move(options));
    return finish(rounds);
  }

  /// Checks and bins the data, and begins a forest with no trees.
  void start(const Dataset& data);

  /// The same with options. The forest begins as a copy of `options.from`, if that is given.
  void start(const Dataset& data, FitOptions options);

  /// Adds one round. After an error the forest keeps its whole rounds, and the run is over.
  void step();

  /// The same with the caller's derivatives by each of the `margins`, from either memory. The rows' weights are applied
  /// to them. If they are of the wrong shape or not finite, or a Hessian is negative, that is an InputError after which
  /// the run can go on.
  void step(const InputView& gradients, const InputView& hessians);

  /// Whether early stopping or a callback has asked for no more rounds.
  bool stopped() const { return run().stopped(); }

  /// This rank's training rows under the trees so far, in backend memory, with a contiguous column for each output. The
  /// view lasts for the run, and is ordered on the context like any call.
  MatrixView<const float> margins() const { return run().margins(); }

  const Forest& forest() const { return forest_; }  ///< All the rounds so far.

  /// Collective. Trains on all folds but one for each in turn, and scores that one. Every fold is binned by its own
  /// training rows, and all are in memory at once. A run that is under way is left as it is.
  CrossValidation cross_validate(const Dataset& data, Index rounds, const FoldOptions& options = {});

 private:
  // A wrong policy has had its error, and would give many more from within a run.
  static constexpr bool sound = Binning<P, B> && Statistic<S> && Criterion<C, S::channels>;
  using Run = std::conditional_t<sound, detail::Run<B, P, S, C>, detail::Run<B, Hist, GradientAndHessian, NewtonGain>>;

  detail::AnyRun& run() const {
    detail::require(static_cast<bool>(run_), "there is no run to continue: call start");
    return *run_;
  }

  template <class Made = Run, class... Options>
  std::unique_ptr<Run> begin(const Dataset& data, Forest& forest, Options&&... options) const {
    std::unique_ptr<Run> made;
    if constexpr (sound) {
      made.reset(new Made(config_, binning_, statistic_, criterion_, data, std::forward<Options>(options)...));
      made->begin(forest);
    }
    return made;
  }

  void finish_round() {
    guarded([&] { run_->finish_round(forest_); });
  }

  Forest finish(Index rounds) {
    for (Index round = 0; round < rounds && !stopped(); ++round) step();
    const bool resumable = run_->interrupted();
    run_.reset();
    Forest model = forest_;
    if (!resumable) detail::keep_best_rounds(model);
    return model;
  }

  void agree_on_count(std::string_view name, Index count) const {
    config_.team.agree(
        [&] { detail::require(count >= 0, name, "=", count, " is out of range: it cannot be negative"); });
    config_.team.agree_on({detail::join(name, "=", count)}, "parameters");
  }

  /// Binds the device for policies and callbacks, and ends the run on any error.
  void guarded(detail::FunctionRef<> work) {
    const auto binding = config_.team.context().bind();
    try {
      config_.team.abort_on_error(work);
    } catch (...) {
      run_.reset();
      throw;
    }
  }

  detail::TrainerConfig<B> config_;
  P binning_;
  S statistic_;
  C criterion_;
  Forest forest_;
  std::unique_ptr<detail::AnyRun> run_;
};

template <Backend B, class O, class P, class S, class C, class Transport>
Trainer(DeviceContext<B>&, O, const Parameters&, Parts<P, S, C, Transport>) -> Trainer<B, P, S, C>;
template <Backend B, class O>
Trainer(DeviceContext<B>&, O, const Parameters& = {}) -> Trainer<B>;

/// The usual compositions. They are classes because clang 17 cannot deduce an alias's arguments.
template <Backend B>
class HistTrainer : public Trainer<B> {
 public:
  /// Collective. The context must outlive it.
  HistTrainer(DeviceContext<B>& context, std::type_identity_t<AnyObjective<B>> objective,
              const Parameters& parameters = {}, AnyCollective collective = {})
      : Trainer<B>(context, std::move(objective), parameters,
                   Parts<Hist, GradientAndHessian, NewtonGain, AnyCollective>{.collective = std::move(collective)}) {}
};

/// The same with Approx.
template <Backend B>
class ApproxTrainer : public Trainer<B, Approx> {
 public:
  /// Collective. The context must outlive it.
  ApproxTrainer(DeviceContext<B>& context, std::type_identity_t<AnyObjective<B>> objective,
                const Parameters& parameters = {}, AnyCollective collective = {})
      : Trainer<B, Approx>(
            context, std::move(objective), parameters,
            Parts<Approx, GradientAndHessian, NewtonGain, AnyCollective>{.collective = std::move(collective)}) {}
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend B, class P, class S, class C>
void Trainer<B, P, S, C>::start(const Dataset& data) {
  guarded([&] {
    run_.reset();
    forest_ = {};
    config_.agree_on(detail::method_name<P>());
    run_ = begin(data, forest_);
  });
}

template <Backend B, class P, class S, class C>
void Trainer<B, P, S, C>::start(const Dataset& data, FitOptions options) {
  guarded([&] {
    run_.reset();
    const Forest earlier = options.from == &forest_ ? forest_ : Forest{};
    if (options.from == &forest_) {
      options.from = &earlier;
    } else {
      forest_ = {};
    }
    detail::agree_on_options(config_, detail::method_name<P>(), options);
    run_ = begin<detail::GuidedRun<B, P, S, C>>(data, forest_, std::move(options));
  });
}

template <Backend B, class P, class S, class C>
void Trainer<B, P, S, C>::step() {
  detail::AnyRun& current = run();
  guarded([&] { current.compute_gradients(forest_); });
  finish_round();
}

template <Backend B, class P, class S, class C>
void Trainer<B, P, S, C>::step(const InputView& gradients, const InputView& hessians) {
  detail::AnyRun& current = run();
  config_.team.agree([&] { current.take_gradients(gradients, hessians); });
  finish_round();
}

template <Backend B, class P, class S, class C>
CrossValidation Trainer<B, P, S, C>::cross_validate(const Dataset& data, Index rounds, const FoldOptions& options) {
  agree_on_count("num_round", rounds);
  agree_on_count("folds", options.folds);
  agree_on_count("early_stopping_rounds", options.early_stopping_rounds);
  const auto binding = config_.team.context().bind();
  CrossValidation result;
  config_.team.abort_on_error([&] {
    config_.team.agree([&] { detail::require(!config_.metrics.empty(), "cross-validation needs a metric"); });
    config_.agree_on(detail::method_name<P>());
    result = detail::cross_validate(config_, data, rounds, options,
                                    [&](const Dataset& fold, Forest& forest) { return begin(fold, forest); });
  });
  return result;
}

}  // namespace hedgerow::inline v1
