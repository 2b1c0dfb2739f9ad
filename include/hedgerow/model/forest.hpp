// A trained model, in host memory. It says nothing of the device that trained it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/core/detail/typed_values.hpp>
#include <hedgerow/core/messages.hpp>
#include <hedgerow/core/real.hpp>
#include <hedgerow/data/absent.hpp>
#include <hedgerow/data/detail/input/check_schema.hpp>
#include <hedgerow/model/detail/links.hpp>

namespace hedgerow::inline v1 {

namespace detail {

// Our own attributes. XGBoost keeps them in a model, and otherwise ignores them.
inline constexpr const char* absent_attribute = "absent_is_zero";
inline constexpr const char* best_rounds_attribute = "best_rounds";
inline constexpr const char* base_margin_attribute = "needs_base_margin";
inline constexpr const char* objective_name_attribute = "objective_name";

}  // namespace detail

/// A split or a leaf.
struct TreeNode {
  static constexpr std::int32_t none = -1;  ///< No child, or no set of categories.

  /// The children's places in the tree, or `none` at a leaf.
  std::int32_t left = none;
  std::int32_t right = none;
  std::int32_t feature = 0;
  bool missing_left = false;
  float threshold = 0;    ///< A present value goes left if it is below this.
  float value = 0;        ///< What a leaf adds to the margin, with the learning rate applied.
  float base_weight = 0;  ///< A leaf's value again; at a split, what the node would add before the learning rate.
  float gain = 0;
  float cover = 0;  ///< The sum of the rows' Hessians, or of whichever channel is the statistic's weight.
  std::int32_t categories = none;  ///< For a categorical split, which of the tree's sets goes right.

  HEDGEROW_HOST_DEVICE bool is_leaf() const { return left == none; }
  /// Whether it splits by a set instead of the threshold.
  bool is_categorical() const { return !is_leaf() && categories != none; }
  bool operator==(const TreeNode&) const = default;
};

/// One tree of a forest. A row starts at `nodes[0]`, and goes left or right until it reaches a leaf.
struct Tree {
  std::vector<TreeNode> nodes = {};  ///< The root comes first. Those that it does not reach may hold anything.
  int output = 0;                    ///< The margin that the tree adds to.
  std::vector<std::vector<std::int32_t>> category_sets = {};  ///< Codes, in ascending order.
  float weight = 1;                                           ///< Multiplies each leaf's value. Dropout sets it.
  /// Empty unless the tree adds to every output. Then each node has a value for each, in place of its own.
  std::vector<float> vector_values = {};
  /// Likewise in place of each node's base_weight, if known. A node has fewer where fewer gradients chose the splits.
  std::vector<float> vector_base_weights = {};

  bool operator==(const Tree&) const = default;
};

/// A trained model, in host memory. The margin of an output is the link of its base score plus the leaf of each of its
/// trees, added in order and in float. A loop of your own need fill only `features`, `base_score`, `trees` and
/// `round_ends`.
struct Forest {
  std::string objective = "reg:squarederror";  ///< Gives the link and the transform.
  Index features = 0;
  std::vector<float> base_score = {};           ///< One for each output.
  std::vector<Tree> trees = {};                 ///< In the order in which their leaves are added.
  std::vector<Index> round_ends = {};           ///< The number of trees after each round.
  std::vector<std::string> feature_names = {};  ///< One for each feature, or none.
  Categories categories = {};   ///< Each categorical feature's names. The trees' sets hold places in these lists.
  NamedValues attributes = {};  ///< A std::map of any names and texts, which a model file keeps.
  NamedValues objective_parameters = {};  ///< Such as quantile_alpha. They change no prediction.

  // What a model file says besides, which is kept for its next reader.
  std::vector<CategoryType> category_types = {};  ///< One for each list of categories, or none if all names are text.
  /// The features' types as XGBoost names them, unless the rest of the forest implies them.
  std::optional<std::vector<std::string>> feature_types = {};
  std::optional<Index> parallel_trees = {};  ///< num_parallel_tree, unless the first round implies it.
  bool outputs_are_classes = false;          ///< Whether they are, although the objective has no classes.
  bool boost_from_average = true;            ///< Whether XGBoost would fit the base score, given a model with no trees.
  /// Whether its attributes would say if a feature had been dates. A file of hedgerow 0.1 does not.
  bool records_dates = true;

  int outputs() const { return static_cast<int>(base_score.size()); }  ///< How many margins a row has.
  Index rounds() const { return detail::length(round_ends); }

  /// How many rounds predictions and importances use by default: all, unless the attribute `best_rounds` names fewer.
  /// Early stopping sets it while a run goes on past its best round, so a checkpoint predicts as that round does.
  Index best_rounds() const {
    const auto found = attributes.find(detail::best_rounds_attribute);
    const Index named = found == attributes.end() ? 0 : parse_number<Index>(found->second).value_or(0);
    return named > 0 && named < rounds() ? named : rounds();
  }

  /// Whether it was trained on rows with base margins, and so means nothing without them. It is the attribute of this
  /// name.
  bool needs_base_margin() const { return attributes.contains(detail::base_margin_attribute); }

  /// The parameter `absent` that it was trained with, for a program to give its views of sparse rows. It is `zero` if
  /// there is an attribute `absent_is_zero`.
  Absent absent() const { return attributes.contains(detail::absent_attribute) ? Absent::zero : Absent::missing; }

  bool operator==(const Forest&) const = default;
};

/// The rounds [begin, end), counted from 0. Without an end they run to the forest's `best_rounds`.
struct RoundRange {
  RoundRange() = default;
  /// It takes both, so that a lone number cannot be mistaken for either.
  RoundRange(Index first, std::optional<Index> past_last) : begin(first), end(past_last) {}

  Index begin = 0;
  std::optional<Index> end;  ///< One past the last round.
};

namespace detail {

struct TreeRange {
  Index begin = 0, end = 0;
};

inline TreeRange trees_in(const RoundRange& range, std::span<const Index> round_ends, Index best_rounds) {
  const Index all = length(round_ends), end = range.end.value_or(range.begin <= best_rounds ? best_rounds : all);
  require(range.begin >= 0 && range.begin <= end && end <= all, "cannot use the rounds from ", range.begin, " up to ",
          end, ": the model has ", all);
  const auto trees_before = [&](Index round) { return round == 0 ? 0 : round_ends[round - 1]; };
  return {trees_before(range.begin), trees_before(end)};
}

/// How many trees predictions use by default.
inline Index best_trees(const Forest& forest) { return trees_in({}, forest.round_ends, forest.best_rounds()).end; }

inline void require_base_margin(bool needed, bool given) {
  require(given || !needed,
          "the model was trained with a base_margin for each row, and its trees only add to that: give these rows "
          "theirs, or zeros for the trees' part alone");
}

/// How many trees a round adds to each output.
inline Index parallel_trees_of(const Forest& forest) {
  if (forest.parallel_trees) return *forest.parallel_trees;
  if (forest.rounds() == 0 || forest.trees.empty()) return 1;
  return max<Index>(1, forest.round_ends[0] / (forest.trees[0].vector_values.empty() ? forest.outputs() : 1));
}

}  // namespace detail
}  // namespace hedgerow::inline v1
