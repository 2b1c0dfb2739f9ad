// What a forest predicts, from what, and how large it is.
#include <iomanip>
#include <set>
#include <string_view>
#include <utility>

#include "files/messages.hpp"
#include "views/printable.hpp"
#include "views/views.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;
using hr::Index;

constexpr Index longest_list = 10;

/// What one walk over all the trees finds.
struct Survey {
  Index leaves = 0, most_leaves = 0;
  Index total_leaf_depth = 0, depth = 0;
  std::set<Index> categorical;  ///< Features with that type, with names for their categories, or split so.

  explicit Survey(const hr::Forest& forest) {
    for (Index feature = 0; feature < std::ssize(forest.categories); ++feature) {
      if (!forest.categories[feature].empty()) categorical.insert(feature);
    }
    for (Index feature = 0; forest.feature_types && feature < std::ssize(*forest.feature_types); ++feature) {
      if ((*forest.feature_types)[feature] == "c") categorical.insert(feature);
    }
    for (const hr::Tree& tree : forest.trees) add(tree);
  }

  void add(const hr::Tree& tree) {
    const Index earlier_leaves = leaves;
    for (const Visit& visit : visits_of(tree)) {
      const hr::TreeNode& node = tree.nodes[visit.node];
      if (node.is_categorical()) categorical.insert(node.feature);
      if (!node.is_leaf()) continue;
      ++leaves;
      total_leaf_depth += visit.depth;
      depth = std::max<Index>(depth, visit.depth);
    }
    most_leaves = std::max(most_leaves, leaves - earlier_leaves);
  }
};

template <class... Pieces>
void print_row(std::ostream& out, std::string_view heading, const Pieces&... pieces) {
  out << std::left << std::setw(13) << heading << join(pieces..., "\n");
}

template <class ItemAt>
void print_list(std::ostream& out, std::string_view heading, Index count, ItemAt item_at) {
  if (count > 0) print_row(out, heading, count, ": ", listed(count, longest_list, item_at));
}

template <class Map>
void print_pairs(std::ostream& out, std::string_view heading, const Map& pairs) {
  for (const auto& [name, value] : pairs)
    print_row(out, std::exchange(heading, ""), as_name(name), "=", abridged(value));
}

void print_features(std::ostream& out, const Labels& labels, const Survey& survey) {
  const hr::Forest& forest = labels.forest;
  if (forest.feature_names.empty()) print_row(out, "Features", forest.features, ", without names");
  print_list(out, "Features", std::ssize(forest.feature_names), [&](Index feature) { return labels.feature(feature); });
  print_list(out, "Categorical", std::ssize(survey.categorical), [&](Index at) {
    const Index feature = *std::next(survey.categorical.begin(), at);
    const Index levels = forest.categories.empty() ? 0 : std::ssize(forest.categories[feature]);
    return join(labels.feature(feature), levels == 0 ? "" : join(" (", count_of(levels, "level"), ")"));
  });
}

void print_outputs(std::ostream& out, const Labels& labels) {
  const hr::Forest& forest = labels.forest;
  print_row(out, "Outputs", forest.outputs());
  print_list(out, "Classes", std::ssize(labels.class_names), [&](Index at) { return as_name(labels.class_names[at]); });
  print_row(out, "Base score", listed(forest.outputs(), longest_list, [&](Index at) { return forest.base_score[at]; }));
}

void print_trees(std::ostream& out, const hr::Forest& forest, const Survey& survey) {
  const Index vectors =
      std::ranges::count_if(forest.trees, [](const hr::Tree& tree) { return !tree.vector_values.empty(); });
  print_row(out, "Rounds", forest.rounds(),
            forest.best_rounds() < forest.rounds()
                ? join(", of which predictions and importance use the best ", forest.best_rounds())
                : "");
  print_row(out, "Trees", forest.trees.size(), vectors == 0 ? "" : join(", ", vectors, " with vector leaves"));
  if (forest.trees.empty()) return;
  const auto [lightest, heaviest] = std::ranges::minmax_element(forest.trees, {}, &hr::Tree::weight);
  if (lightest->weight != 1 || heaviest->weight != 1) {
    print_row(out, "Tree weights", rounded(lightest->weight), " to ", rounded(heaviest->weight));
  }
  const double mean_depth = static_cast<double>(survey.total_leaf_depth) / static_cast<double>(survey.leaves);
  print_row(out, "Leaves", survey.leaves, ", at most ", survey.most_leaves, " in a tree");
  print_row(out, "Depth", survey.depth, " at most, ", rounded(mean_depth), " for the average leaf");
}

}  // namespace

void print_summary(std::ostream& out, const Labels& labels) {
  const hr::Forest& forest = labels.forest;
  const Survey survey(forest);
  print_row(out, "Objective", forest.objective);
  print_pairs(out, "Parameters", forest.objective_parameters);
  print_features(out, labels, survey);
  print_outputs(out, labels);
  print_trees(out, forest, survey);
  auto attributes = forest.attributes;
  if (!labels.class_names.empty()) attributes.erase("class_names");
  print_pairs(out, "Attributes", attributes);
}

}  // namespace cli
