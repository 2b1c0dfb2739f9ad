// What all of a trainer's runs have in common, and what must hold before one begins.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <hedgerow/data/quantile_sketch.hpp>
#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/train/detail/best_round.hpp>
#include <hedgerow/train/options.hpp>
#include <hedgerow/tree/detail/check_parameters.hpp>
#include <hedgerow/tree/detail/parameter_text.hpp>

namespace hedgerow::inline v1::detail {

template <Backend B>
struct Recipe {
  /// Collective.
  Recipe(Team<B> ranks, AnyObjective<B> loss, const Parameters& given)
      : team(std::move(ranks)),
        objective(std::move(loss)),
        parameters(given),
        task(&task_of(objective.name())),
        metrics{objective.metric()} {
    team.agree_on({join("version=", version)}, "builds");  // first, since another version may make other calls
    // An objective may bring its own default, as Poisson's does.
    const NamedValues values = objective.parameters();
    if (!given.max_delta_step) ValueReader(values).read("max_delta_step", parameters.max_delta_step);
    team.agree([&] {
      check_parameters(parameters);
      check_max_bin(parameters.max_bin);
      for (const float score : parameters.base_score) check_base_score(score, *task);
    });
  }

  /// Collective. Raises an InputError unless the options can be met, and every rank has the same recipe and options.
  void agree_on(const FitOptions& options, std::string_view tree_method) const {
    team.agree([&] {
      check_patience(options.early_stopping_rounds);
      require(options.early_stopping_rounds == 0 || (!options.validation.empty() && !metrics.empty()),
              "early_stopping_rounds needs a validation set and a metric to watch");
      std::vector<std::string> names(options.score_training ? 1 : 0, "train");
      for (const Validation& set : options.validation) names.push_back(set.name);
      check_distinct(names, "two sets of scored rows");
      if (options.from != nullptr) check_forest(*options.from);
    });
    std::vector<std::string> texts = describe(parameters);
    append(texts, {join("tree_method=", tree_method), join("objective=", task->objective),
                   join("validation sets=", options.validation.size()),
                   join("score_training=", options.score_training ? 1 : 0),
                   join("early_stopping_rounds=", options.early_stopping_rounds),
                   join("learning_rate callback=", options.learning_rate ? 1 : 0),
                   join("derivatives callback=", options.derivatives ? 1 : 0),
                   join("model to continue=", options.from != nullptr ? summary(*options.from) : "none")});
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

  /// Raises an InputError unless rounds on such data can be added to the model.
  void check_continues(const Forest& model, const Schema& schema, Index outputs) const {
    const auto expect = [](bool holds, const auto&... reason) {
      require(holds, "cannot continue the model: ", reason...);
    };
    expect(task_of(model.objective).objective == task->objective, "its objective is ", model.objective, ", not ",
           task->objective);
    expect(task->link != Link::log || std::count(model.base_score.begin(), model.base_score.end(), 0) == 0,
           "its base_score is 0, so it would never predict anything else");
    expect(model.outputs() == outputs, "it has ", model.outputs(), " outputs, not ", outputs);
    expect(model.features == schema.features, "it has ", model.features, " features, not ", schema.features);
    expect(model.feature_names.empty() || schema.feature_names.empty() || model.feature_names == schema.feature_names,
           "its feature names are not the data's. Give the same features in the same order");
    Categories ours = schema.categories, theirs = model.categories;
    ours.resize(schema.features);
    theirs.resize(schema.features);
    expect(ours == theirs, "its categories are not the data's. Code the data with the model's lists");
    expect(parameters.base_score.empty() || given_base_score(outputs) == model.base_score, "its base_score is ",
           list_text(model.base_score), ", and cannot change. Leave that parameter out");
    bool debiased = false;
    ValueReader(model.objective_parameters).read("lambdarank_unbiased", debiased);
    expect(!debiased, "it was trained with lambdarank_unbiased, which is not supported. To go on without debiasing, ",
           "set that to 0 in the model");
    const NamedValues given = objective.parameters();
    for (const char* name : {"quantile_alpha", "expectile_alpha"}) {  // they say what the outputs are
      std::vector<float> before, now;
      ValueReader(model.objective_parameters).read(name, before);
      ValueReader(given).read(name, now);
      expect(before.empty() || before == now, "its ", name, " is ", list_text(before), ", and cannot change");
    }
  }

  Team<B> team;
  AnyObjective<B> objective;
  Parameters parameters;
  const Task* task;
  std::vector<AnyMetric<B>> metrics;

 private:
  static std::string summary(const Forest& forest) {
    RandomKey print;
    for (const float score : forest.base_score) print = print[key_of(score)];
    for (const Tree& tree : forest.trees) {
      for (const TreeNode& node : tree.nodes) print = print[key_of(node.value)][key_of(node.threshold)][node.feature];
    }
    const BestRound best = BestRound::stored_in(forest).value_or(BestRound{-1});
    return join(forest.rounds(), " rounds, fingerprint ", print[best.round][bits_of(best.score)].bits());
  }
};

/// Collective. Calls the callbacks of a FitOptions or FoldOptions, and returns whether any rank asked to stop.
template <Backend B, class Options>
bool report(const Team<B>& team, const Options& options, const Progress& progress) {
  bool stop = false;
  team.agree([&] {
    if (options.on_round) options.on_round(progress);
    stop = options.should_stop && options.should_stop(progress);
  });
  return team.all_reduce(stop ? 1 : 0, Reduction::max) > 0;
}

}  // namespace hedgerow::inline v1::detail
