// What all of a trainer's runs have in common, and what must hold before one begins.
#pragma once

#include <string>
#include <vector>

#include <hedgerow/data/quantile_sketch.hpp>
#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/train/options.hpp>
#include <hedgerow/tree/detail/check_parameters.hpp>
#include <hedgerow/tree/detail/parameter_text.hpp>

namespace hedgerow::inline v1::detail {

/// What the ranks compare of their FitOptions.
struct Guidance {
  Index validation_sets = 0;
  bool score_training = false;
  Index early_stopping_rounds = 0;
  bool learning_rate = false, derivatives = false;
  std::string from = "none";
};

template <Backend B>
struct TrainerConfig {
  /// Collective.
  TrainerConfig(Team<B> ranks, AnyObjective<B> loss, const Parameters& given)
      : team(std::move(ranks)),
        objective(std::move(loss)),
        parameters(given),
        task(&task_of(objective.name())),
        metrics{objective.metric()} {
    team.agree_on({join("version=", version)}, "builds");  // first, since another version may make other calls
    // An objective may bring its own default, as Poisson can.
    const NamedValues values = objective.parameters();
    if (!given.max_delta_step) ValueReader(values).read("max_delta_step", parameters.max_delta_step);
    team.agree([&] {
      check_parameters(parameters);
      check_max_bin(parameters.max_bin);
      for (const float score : parameters.base_score) check_base_score(score, *task);
    });
  }

  /// Collective. Runs this rank's check, and raises an InputError unless all have the same config and guidance.
  void agree_on(std::string_view tree_method, const Guidance& guidance = {}, FunctionRef<> check = do_nothing) const {
    team.agree(check);
    std::vector<std::string> texts = describe(parameters);
    append(
        texts,
        {join("tree_method=", tree_method), join("objective=", task->objective),
         join("validation sets=", guidance.validation_sets), join("score_training=", guidance.score_training ? 1 : 0),
         join("early_stopping_rounds=", guidance.early_stopping_rounds),
         join("learning_rate callback=", guidance.learning_rate ? 1 : 0),
         join("derivatives callback=", guidance.derivatives ? 1 : 0), join("model to continue=", guidance.from)});
    for (const auto& [name, text] : objective.parameters()) texts.push_back(join(name, "=", text));
    for (const AnyMetric<B>& metric : metrics) texts.push_back(join("eval_metric=", metric.name()));
    team.agree_on(texts, "parameters");
  }

  /// Empty if the objective is to fit them.
  std::vector<float> given_base_score(Index outputs) const {
    std::vector<float> scores = parameters.base_score;
    require(scores.size() <= 1 || length(scores) == outputs, "base_score has ", scores.size(), " numbers for ", outputs,
            " outputs: give one for each, or one for all");
    while (!scores.empty() && length(scores) < outputs) scores.push_back(parameters.base_score[0]);
    return scores;
  }

  /// Collective.
  std::vector<float> fitted_base_score(const Targets& targets, Index outputs) const {
    std::vector<float> scores = objective.base_score(team, targets);
    team.agree([&] {
      require(length(scores) == outputs, "the objective has ", outputs, " outputs but gave ", scores.size(),
              " base scores");
      for (const float score : scores) check_base_score(score, *task);
    });
    return scores;
  }

  Team<B> team;
  AnyObjective<B> objective;
  Parameters parameters;
  const Task* task;
  std::vector<AnyMetric<B>> metrics;
};

/// Collective.
template <Backend B>
bool on_any_rank(const Team<B>& team, bool holds) {
  return team.all_reduce(holds ? 1 : 0, Reduction::max) > 0;
}

/// Collective. Calls the callbacks of a FitOptions or FoldOptions, and returns whether any rank asked to stop.
template <Backend B, class Options>
bool report(const Team<B>& team, const Options& options, const Progress& progress) {
  bool stop = false;
  team.agree([&] {
    if (options.on_round) options.on_round(progress);
    stop = options.should_stop && options.should_stop(progress);
  });
  return on_any_rank(team, stop);
}

}  // namespace hedgerow::inline v1::detail
