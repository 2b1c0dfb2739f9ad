// Starting a run from an earlier model, to continue it or to refit it.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/model/detail/predict/conditions.hpp>
#include <hedgerow/train/detail/run/training_set.hpp>

namespace hedgerow::inline v1::detail {

/// Raises an InputError unless the model is one for this objective and such data. `verb` is for the message.
template <Backend BackendT>
void check_model_fits(const TrainerConfig<BackendT>& config, const Forest& model, const Schema& schema, Index outputs,
                      const char* verb) {
  const auto expect = [&](bool holds, const auto&... reason) {
    require(holds, "cannot ", verb, " the model: ", reason...);
  };
  if (const auto own = model.attributes.find(objective_name_attribute); own != model.attributes.end())
    expect(own->second == config.objective.name(), "its objective is ", own->second, ", not ", config.objective.name());
  expect(task_of(model.objective).objective == config.task->objective, "its objective is ", model.objective, ", not ",
         config.task->objective);
  expect(model.outputs() == outputs, "it has ", model.outputs(), " outputs, not ", outputs);
  expect(model.features == schema.features, "it has ", model.features, " features, not ", schema.features);
  expect(model.feature_names.empty() || schema.feature_names.empty() || model.feature_names == schema.feature_names,
         "its feature names are not the data's. Give the same features in the same order");
  expect(model.absent() == config.parameters.absent, "it was trained with absent=", value_text(model.absent()),
         ", and that cannot change");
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

/// Collective. The model as a run on such data takes it up.
template <Backend BackendT>
Forest continued_forest(const TrainerConfig<BackendT>& config, Forest forest, const Schema& schema, Index outputs) {
  config.team.on_all([&] {
    check_model_fits(config, forest, schema, outputs, "continue");
    const std::vector<float>& scores = forest.base_score;
    require(config.task->link != Link::log || std::count(scores.begin(), scores.end(), 0) == 0,
            "cannot continue the model: its base_score is 0, so it would never predict anything else");
    require(config.parameters.base_score.empty() || config.given_base_score(outputs) == scores,
            "cannot continue the model: its base_score is ", list_text(scores),
            ", and cannot change. Leave that parameter out");
    adopt_categories(forest, schema);
  });
  if (forest.feature_names.empty()) forest.feature_names = schema.feature_names;
  forest.objective_parameters = config.objective.parameters();
  if (config.own_name()) forest.attributes[objective_name_attribute] = *config.own_name();
  if (forest.parallel_trees) forest.parallel_trees = config.parameters.num_parallel_tree;
  return forest;
}

/// Collective. Adds the forest's trees to the training rows' margins. The last ones may have been grown on these very
/// rows' target statistics, as in a checkpoint, and the rows must then take their out-of-fold paths.
template <Backend BackendT>
void add_earlier_trees(TrainingSet<BackendT>& training, const Team<BackendT>& team, const Forest& forest) {
  std::vector<Tree> grown;
  Index others = length(forest.trees);
  for (; others > 0; --others) {
    std::optional<Tree> tree = training.coding().as_grown(forest.trees[others - 1]);
    if (!tree) break;
    grown.push_back(std::move(*tree));
  }
  std::reverse(grown.begin(), grown.end());
  training.rows().add_unbinned(team, forest, {0, others});
  if (grown.empty()) return;
  training.recode(training.coding().statistics());
  training.rows().add_unbinned(team, grown, forest.categories);
}

/// Leaves the rounds that the model predicts with, once it has checked that a run would grow trees in their places.
template <Backend BackendT>
void prepare_to_refit(const TrainerConfig<BackendT>& config, Forest& model, const Schema& schema,
                      const Targets& targets) {
  const Index outputs = config.objective.outputs(targets.labels.columns),
              parallel = config.parameters.num_parallel_tree;
  check_model_fits(config, model, schema, outputs, "refit");
  keep_best_rounds(model);
  adopt_categories(model, schema);
  for (const Tree& tree : model.trees)
    require(tree.vector_values.empty(), "cannot refit the model: it has vector leaves");
  bool regular = length(model.trees) == model.rounds() * outputs * parallel;
  for (Index round = 0; round < model.rounds(); ++round)
    regular = regular && model.round_ends[round] == (round + 1) * outputs * parallel;
  for (Index tree = 0; tree < length(model.trees); ++tree)
    regular = regular && model.trees[tree].output == tree / parallel % outputs;
  require(regular, "cannot refit the model: each of its rounds must have num_parallel_tree=", parallel,
          " trees for each output in turn");
}

/// Gives a refitted forest what the model said of its features and of itself, but not of its old rows.
inline void keep_descriptions(const Forest& model, Forest& refitted) {
  Forest described{.attributes = model.attributes};
  BestRound::store(std::nullopt, described);
  described.attributes.erase(base_margin_attribute);
  refitted.attributes.insert(described.attributes.begin(), described.attributes.end());
  if (refitted.feature_names.empty()) refitted.feature_names = model.feature_names;
  refitted.category_types = model.category_types;
  refitted.feature_types = model.feature_types;
  refitted.outputs_are_classes = model.outputs_are_classes;
  refitted.records_dates = model.records_dates;
}

}  // namespace hedgerow::inline v1::detail
