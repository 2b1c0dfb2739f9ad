// A forest from XGBoost's document. Nothing in it is trusted.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hedgerow/io/detail/category_document.hpp>
#include <hedgerow/io/detail/objective_document.hpp>
#include <hedgerow/io/detail/tree_document.hpp>
#include <hedgerow/model/detail/check_forest.hpp>

namespace hedgerow::inline v1::detail {

/// A list with a score for each output, or before XGBoost 3.1 one number for all.
inline std::vector<float> read_base_score(std::string_view text, Index outputs, const std::vector<Tree>& trees) {
  std::vector<float> scores;
  TypedValue{"base_score", text}.read(scores);
  if (length(scores) == outputs) return scores;
  require(scores.size() == 1, "base_score has ", scores.size(), " numbers for ", outputs, " outputs");
  // One number must not claim more memory than the file bears out.
  constexpr Index most_without_trees = 1 << 16;
  const Index borne_out = trees.empty() ? 0 : max(length(trees), length(trees[0].vector_values));
  require(outputs <= max(borne_out, most_without_trees), "num_class or num_target claims ", outputs,
          " outputs, but there is one base_score and ", trees.size(), " trees");
  scores.resize(outputs, scores[0]);
  return scores;
}

/// Before XGBoost 2.0 a model did not list its rounds, and all had the same size.
inline std::vector<Index> read_round_ends(const Json& model, const Forest& forest) {
  if (model.contains("iteration_indptr")) {
    const auto starts = array_member<Index>(model, "iteration_indptr");
    require(!starts.empty() && starts[0] == 0, "'iteration_indptr' does not start at 0");
    return {starts.begin() + 1, starts.end()};
  }
  Index last_output = 0;
  for (const Tree& tree : forest.trees) last_output = max<Index>(last_output, tree.output);
  const Index size = max<Index>(1, *forest.parallel_trees) * (last_output + 1);
  std::vector<Index> ends;
  for (Index end = size; end <= length(forest.trees); end += size) ends.push_back(end);
  return ends;
}

/// Trees beyond the last of the `weights` have none.
inline std::vector<Tree> read_trees(const Json& model, const std::vector<float>& weights, Index outputs) {
  const auto tree_outputs = array_member<int>(model, "tree_info");
  const Json& documents = list_member(model, "trees");
  const Index count = count_member(member(model, "gbtree_model_param"), "num_trees");
  require(std::ssize(documents) == count && length(tree_outputs) == count && length(weights) <= count, "num_trees is ",
          count, ", but 'trees' has ", documents.size(), " items, 'tree_info' ", tree_outputs.size(),
          " and 'weight_drop' ", weights.size());
  std::vector<Tree> trees;
  for (Index number = 0; number < count; ++number) {
    try {
      require(member(documents[number], "id") == number, "'id' is not the tree's place in the list");
      trees.push_back(read_tree(documents[number], outputs));
    } catch (const InputError& error) {
      throw InputError(join("in tree ", number, ", ", error.what()));
    }
    trees.back().output = tree_outputs[number];
    if (number < length(weights)) trees.back().weight = weights[number];
  }
  return trees;
}

/// Older versions wrap a dart model's trees in a booster of its own, which has the weights.
inline void read_booster(const Json& booster, Index outputs, Forest& forest) {
  const std::string kind = text_member(booster, "name");
  require(kind != "gblinear", "its booster is gblinear, which has no trees: train it with booster=gbtree");
  require(kind == "gbtree" || kind == "dart", "its booster is '", kind, "', and not gbtree or dart");
  const Json& model = member(kind == "dart" ? member(booster, "gbtree") : booster, "model");
  const auto weights = optional_array<float>(booster.contains("weight_drop") ? booster : model, "weight_drop");
  forest.trees = read_trees(model, weights, outputs);
  forest.parallel_trees = count_member(member(model, "gbtree_model_param"), "num_parallel_tree", 1);
  forest.round_ends = read_round_ends(model, forest);
  read_category_names(model, forest);
}

/// So a forest that was trained here equals itself once saved and loaded.
inline void forget_what_is_implied(Forest& forest) {
  const std::vector<std::string>& types = *forest.feature_types;
  // With no types in the file, the number of features may be far beyond its size.
  if (types.empty() ? !implies_feature_types(forest) : types == implied_feature_types(forest)) {
    forest.feature_types.reset();
  }
  const std::optional<Index> stated = std::exchange(forest.parallel_trees, std::nullopt);
  if (stated != parallel_trees_of(forest)) forest.parallel_trees = stated;
}

/// Early stopping in hedgerow 0.1 and in XGBoost's estimators keeps the rounds after the best one. They are no part
/// of the model. Any other file is taken as XGBoost's Booster takes it, with all its rounds.
inline void mark_best_rounds(const std::vector<int>& version, Forest& forest) {
  const NamedValues& attributes = forest.attributes;
  if (!attributes.contains("best_iteration") || (version != first_version() && !attributes.contains("scikit_learn")))
    return;
  const Index best = parse_number<Index>(attributes.at("best_iteration")).value_or(-1);
  if (best >= 0 && best < forest.rounds() - 1) forest.attributes.insert({best_rounds_attribute, join(best + 1)});
}

inline Forest read_document(const Json& document) {
  const Json& learner = member(document, "learner");
  const Json &shape = member(learner, "learner_model_param"), &objective = member(learner, "objective");
  const Task& task = task_of(text_member(objective, "name"));
  const Index classes = count_member(shape, "num_class");
  require(classes > 0 || !task.multiclass(), "num_class is 0, but ", task.objective, " needs an output for each class");
  const Index outputs = std::max({classes, count_member(shape, "num_target", 1), Index{1}});
  Forest forest{
      .objective = std::string(task.objective),
      .features = count_member(shape, "num_feature"),
      .feature_names = optional_array<std::string>(learner, "feature_names"),
      .feature_types = optional_array<std::string>(learner, "feature_types"),
      .outputs_are_classes = classes > 0 && !task.multiclass(),
      .boost_from_average = count_member(shape, "boost_from_average", 1) != 0,
  };
  read_booster(member(learner, "gradient_booster"), outputs, forest);
  forest.base_score = read_base_score(text_member(shape, "base_score"), outputs, forest.trees);
  read_objective_parameters(objective, forest);
  const Json& attributes = member(learner, "attributes");
  require(attributes.is_object(), "'attributes' is not an object");
  for (const auto& item : attributes.items()) {
    require(item.value().is_string(), "the attribute '", item.key(), "' is not a string");
    forest.attributes[item.key()] = item.value().get<std::string>();
  }
  const auto version = optional_array<int>(document, "version");
  mark_best_rounds(version, forest);
  forest.records_dates = version != first_version();
  if (version >= std::vector{3, 5, 0}) forest.base_score = base_score_as_read(forest);
  check_forest(forest);
  forget_what_is_implied(forest);
  return forest;
}

}  // namespace hedgerow::inline v1::detail
