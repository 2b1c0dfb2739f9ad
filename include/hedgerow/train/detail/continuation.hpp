// What must hold of a model before rounds are added to it.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <hedgerow/train/detail/best_round.hpp>
#include <hedgerow/train/detail/recipe.hpp>

namespace hedgerow::inline v1::detail {

/// Raises an InputError unless rounds on such data can be added to the model.
template <Backend B>
void check_continues(const Recipe<B>& recipe, const Forest& model, const Schema& schema, Index outputs) {
  const auto expect = [](bool holds, const auto&... reason) {
    require(holds, "cannot continue the model: ", reason...);
  };
  expect(task_of(model.objective).objective == recipe.task->objective, "its objective is ", model.objective, ", not ",
         recipe.task->objective);
  expect(recipe.task->link != Link::log || std::count(model.base_score.begin(), model.base_score.end(), 0) == 0,
         "its base_score is 0, so it would never predict anything else");
  expect(model.outputs() == outputs, "it has ", model.outputs(), " outputs, not ", outputs);
  expect(model.features == schema.features, "it has ", model.features, " features, not ", schema.features);
  expect(model.feature_names.empty() || schema.feature_names.empty() || model.feature_names == schema.feature_names,
         "its feature names are not the data's. Give the same features in the same order");
  Categories ours = schema.categories, theirs = model.categories;
  ours.resize(schema.features);
  theirs.resize(schema.features);
  expect(ours == theirs, "its categories are not the data's. Code the data with the model's lists");
  expect(recipe.parameters.base_score.empty() || recipe.given_base_score(outputs) == model.base_score,
         "its base_score is ", list_text(model.base_score), ", and cannot change. Leave that parameter out");
  bool debiased = false;
  ValueReader(model.objective_parameters).read("lambdarank_unbiased", debiased);
  expect(!debiased, "it was trained with lambdarank_unbiased, which is not supported. To go on without debiasing, ",
         "set that to 0 in the model");
  const NamedValues given = recipe.objective.parameters();
  for (const char* name : {"quantile_alpha", "expectile_alpha"}) {  // they say what the outputs are
    std::vector<float> before, now;
    ValueReader(model.objective_parameters).read(name, before);
    ValueReader(given).read(name, now);
    expect(before.empty() || before == now, "its ", name, " is ", list_text(before), ", and cannot change");
  }
}

/// For ranks to compare. The forest need not have been checked.
inline std::string summary_of(const Forest& forest) {
  RandomKey print;
  for (const float score : forest.base_score) print = print[key_of(score)];
  for (const Tree& tree : forest.trees) {
    for (const TreeNode& node : tree.nodes) print = print[key_of(node.value)][key_of(node.threshold)][node.feature];
  }
  const BestRound best = BestRound::stored_in(forest).value_or(BestRound{-1});
  return join(forest.rounds(), " rounds, fingerprint ", print[best.round][bits_of(best.score)].bits());
}

}  // namespace hedgerow::inline v1::detail
