// What all of a trainer's runs have in common, and what must hold before one begins.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <hedgerow/data/quantile_sketch.hpp>
#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/train/detail/any_dropout.hpp>
#include <hedgerow/train/detail/run/best_round.hpp>
#include <hedgerow/train/options.hpp>
#include <hedgerow/tree/detail/check_parameters.hpp>
#include <hedgerow/tree/detail/parameter_text.hpp>

namespace hedgerow::inline v1::detail {

/// For ranks to compare. The forest need not have been checked.
inline std::string summary_of(const Forest& forest) {
  RandomKey hash;
  for (const float score : forest.base_score) hash = hash[key_of(score)];
  for (const Tree& tree : forest.trees) {
    hash = hash[key_of(tree.weight)];
    for (const TreeNode& node : tree.nodes) hash = hash[key_of(node.value)][key_of(node.threshold)][node.feature];
  }
  const BestRound best = BestRound::stored_in(forest).value_or(BestRound{-1});
  return join(forest.rounds(), " rounds, fingerprint ", hash[best.round][bits_of(best.score)].bits());
}

template <Backend BackendT>
struct TrainerConfig {
  /// Collective.
  TrainerConfig(Team<BackendT> ranks, AnyObjective<BackendT> loss, const Parameters& given,
                const AnyDropout& own_dropout = {})
      : team(std::move(ranks)),
        objective(std::move(loss)),
        parameters(given),
        task(&task_of(objective.saved_as())),
        metrics{objective.metric()} {
    team.agree_on({join("version=", version)}, "builds");  // first, since another version may make other calls
    // An objective may bring its own default, as Poisson can.
    const NamedValues values = objective.parameters();
    if (!given.max_delta_step) ValueReader(values).read("max_delta_step", parameters.max_delta_step);
    if (task->objective == "reg:quantileerror") ValueReader(values).read("quantile_alpha", quantiles);
    team.agree([&] {
      require(parameters.leaf_estimation_method == LeafEstimation::newton || quantile_of(0),
              "leaf_estimation_method=exact is for reg:absoluteerror and reg:quantileerror, and not for ",
              objective.name());
      check_parameters(parameters);
      dropout = own_dropout.or_of(parameters);
      check_max_bin(parameters.max_bin);
      for (const float score : parameters.base_score) check_base_score(score, *task);
    });
  }

  /// Collective. Raises an InputError unless the options can be met, and all ranks train in the same way.
  void agree_on(std::string_view tree_method, int channels, const FitOptions& options) const {
    team.agree([&] { check(options); });
    std::vector<std::string> texts = describe(parameters);
    append(texts,
           {join("tree_method=", tree_method), join("objective=", own_name().value_or(std::string(task->objective))),
            join("saved objective=", task->objective), join("channels=", channels),
            join("validation sets=", options.validation.size()), join("score_training=", options.score_training),
            join("early_stopping_rounds=", options.early_stopping_rounds),
            join("early_stopping_tolerance=", options.early_stopping_tolerance),
            join("dropout=", static_cast<bool>(dropout)),
            join("learning_rate callback=", static_cast<bool>(options.learning_rate)),
            join("derivatives callback=", static_cast<bool>(options.derivatives)),
            join("model to continue=", options.from != nullptr ? summary_of(*options.from) : "none")});
    for (const auto& [name, text] : objective.parameters()) texts.push_back(join(name, "=", text));
    for (const AnyMetric<BackendT>& metric : metrics) texts.push_back(join("eval_metric=", metric.name()));
    team.agree_on(texts, "parameters");
  }

  /// Collective.
  void agree_on_count(std::string_view name, Index count) const {
    team.agree([&] { require(count >= 0, name, "=", count, " is out of range: it cannot be negative"); });
    team.agree_on({join(name, "=", count)}, "parameters");
  }

  void check(const FitOptions& options) const {
    check_patience(options.early_stopping_rounds, options.early_stopping_tolerance);
    require(options.early_stopping_rounds == 0 || (!options.validation.empty() && !metrics.empty()),
            "early_stopping_rounds needs a validation set and a metric to watch");
    std::vector<std::string> names(options.score_training ? 1 : 0, "train");
    for (const Validation& set : options.validation) names.push_back(set.name);
    check_distinct(names, "two sets of scored rows");
    if (options.from != nullptr) check_forest(*options.from);
  }

  /// The objective's name, if that is not one of XGBoost's.
  std::optional<std::string> own_name() const {
    return find_task(objective.name()) == nullptr ? std::optional(objective.name()) : std::nullopt;
  }

  /// The quantile of the labels that an output fits, if it fits one.
  std::optional<double> quantile_of(int output) const {
    if (task->objective == "reg:absoluteerror") return 0.5;
    return output < length(quantiles) ? std::optional(quantiles[output]) : std::nullopt;
  }

  /// Collective. A forest with no trees.
  Forest first_forest(const Schema& schema, const Targets& targets, Index outputs) const {
    Forest forest{.objective = std::string(task->objective),
                  .features = schema.features,
                  .feature_names = schema.feature_names,
                  .categories = schema.categories,
                  .objective_parameters = objective.parameters()};
    if (parameters.absent == Absent::zero) forest.attributes[absent_attribute] = "1";
    if (own_name()) forest.attributes[objective_name_attribute] = *own_name();
    team.on_all([&] { forest.base_score = given_base_score(outputs); });
    if (forest.base_score.empty()) forest.base_score = fitted_base_score(targets, outputs);
    team.agree([&] { check_forest(forest); });
    return forest;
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

  Team<BackendT> team;
  AnyObjective<BackendT> objective;
  Parameters parameters;
  const Task* task;
  std::vector<AnyMetric<BackendT>> metrics;
  std::vector<double> quantiles;
  AnyDropout dropout;
};

/// Collective.
template <Backend BackendT>
bool on_any_rank(const Team<BackendT>& team, bool holds) {
  return team.all_reduce(holds ? 1 : 0, Reduction::max) > 0;
}

/// Collective. Calls the callbacks of a FitOptions or FoldOptions, and returns whether any rank asked to stop.
template <Backend BackendT, class Options>
bool report(const Team<BackendT>& team, const Options& options, const Progress& progress) {
  bool stop = false;
  team.agree([&] {
    if (options.on_round) options.on_round(progress);
    stop = options.should_stop && options.should_stop(progress);
  });
  return on_any_rank(team, stop);
}

}  // namespace hedgerow::inline v1::detail
