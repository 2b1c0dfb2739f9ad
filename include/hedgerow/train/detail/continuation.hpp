// What must hold of a model before rounds are added to it.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/model/detail/predict/conditions.hpp>
#include <hedgerow/train/detail/best_round.hpp>
#include <hedgerow/train/detail/trainer_config.hpp>

namespace hedgerow::inline v1::detail {

/// Raises an InputError unless rounds on such data can be added to the model.
template <Backend B>
void check_continues(const TrainerConfig<B>& config, const Forest& model, const Schema& schema, Index outputs) {
  const auto expect = [](bool holds, const auto&... reason) {
    require(holds, "cannot continue the model: ", reason...);
  };
  expect(task_of(model.objective).objective == config.task->objective, "its objective is ", model.objective, ", not ",
         config.task->objective);
  expect(config.task->link != Link::log || std::count(model.base_score.begin(), model.base_score.end(), 0) == 0,
         "its base_score is 0, so it would never predict anything else");
  expect(model.outputs() == outputs, "it has ", model.outputs(), " outputs, not ", outputs);
  expect(model.features == schema.features, "it has ", model.features, " features, not ", schema.features);
  expect(model.feature_names.empty() || schema.feature_names.empty() || model.feature_names == schema.feature_names,
         "its feature names are not the data's. Give the same features in the same order");
  expect(config.parameters.base_score.empty() || config.given_base_score(outputs) == model.base_score,
         "its base_score is ", list_text(model.base_score), ", and cannot change. Leave that parameter out");
  bool debiased = false;
  ValueReader(model.objective_parameters).read("lambdarank_unbiased", debiased);
  expect(!debiased, "it was trained with lambdarank_unbiased, which is not supported. To go on without debiasing, ",
         "set that to 0 in the model");
  const NamedValues given = config.objective.parameters();
  for (const char* name : {"quantile_alpha", "expectile_alpha"}) {  // they say what the outputs are
    std::vector<float> before, now;
    ValueReader(model.objective_parameters).read(name, before);
    ValueReader(given).read(name, now);
    expect(before.empty() || before == now, "its ", name, " is ", list_text(before), ", and cannot change");
  }
}

/// Gives a model the lists of the rows that continue it, which begin with its own. A new name goes through the earlier
/// trees as it did while it was unseen.
inline void adopt_categories(Forest& model, const Schema& schema) {
  if (model.categories == schema.categories) return;
  const auto levels = [](const Categories& lists, Index feature) { return lists.empty() ? 0 : length(lists[feature]); };
  for (Tree& tree : model.trees) {
    Tree extended = tree;
    extended.category_sets.clear();  // splits on different features may share one
    for (const std::int32_t at : reachable_nodes(tree)) {
      const TreeNode& split = tree.nodes[at];
      if (split.is_leaf()) continue;
      const Index before = levels(model.categories, split.feature), now = levels(schema.categories, split.feature);
      require(before > 0 || now == 0, "cannot continue the model: it has no categories for ",
              describe_feature(split.feature, schema.feature_names), ", but the data has. Give it as numbers");
      if (!split.is_categorical()) continue;
      std::vector<std::int32_t> set = tree.category_sets[split.categories];
      if (unseen_goes_right(tree, split, before)) {
        for (auto code = max<Index>(before, set.back() + 1); code < now; ++code)
          set.push_back(static_cast<std::int32_t>(code));
      }
      extended.nodes[at].categories = static_cast<std::int32_t>(extended.category_sets.size());
      extended.category_sets.push_back(std::move(set));
    }
    for (TreeNode& node : extended.nodes) {
      if (node.categories >= length(extended.category_sets)) node.categories = TreeNode::none;  // it is out of reach
    }
    tree = std::move(extended);
  }
  model.categories = schema.categories;
  for (Index feature = 0; feature < length(model.categories); ++feature) {
    const std::vector<std::string>& names = model.categories[feature];
    if (names.empty()) continue;
    if (model.feature_types && !model.feature_types->empty()) (*model.feature_types)[feature] = 'c';
    if (model.category_types.empty()) continue;
    CategoryType& type = model.category_types[feature];
    for (const std::string& name : names) {
      if (type == CategoryType::text || spells_integer(name, type)) continue;
      type = spells_integer(name, CategoryType::int64) ? CategoryType::int64 : CategoryType::text;
    }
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
