#include "views/labels.hpp"

#include <cmath>
#include <sstream>

#include "views/printable.hpp"

namespace cli {

namespace hr = hedgerow;
using hr::Index;

std::string rounded(double number) {
  if (std::abs(number) >= 1e3 && std::abs(number) < 1e12) return join(std::llround(number));
  std::ostringstream text;
  text.precision(4);
  text << number;
  return text.str();
}

std::string answer_of(const Visit& visit) { return join(visit.yes ? "yes" : "no", visit.missing ? " or missing" : ""); }

std::string statistics_of(const hr::TreeNode& node) {
  return join(node.is_leaf() ? "" : join("gain ", rounded(node.gain), ", "), "cover ", rounded(node.cover));
}

std::string Labels::feature(Index number) const {
  return forest.feature_names.empty() ? join("f", number) : as_name(forest.feature_names[number]);
}

std::string Labels::category(Index feature, Index code) const {
  const bool named = !forest.categories.empty() && code < std::ssize(forest.categories[feature]);
  return named ? as_name(forest.categories[feature][code]) : join("#", code);
}

std::string Labels::tree(Index number) const {
  const hr::Tree& tree = forest.trees[number];
  const Index earlier_rounds = std::ranges::upper_bound(forest.round_ends, number) - forest.round_ends.begin();
  std::string text = join("Tree ", number, ": round ", earlier_rounds + 1, " of ", forest.rounds());
  if (!tree.vector_values.empty()) {
    text += ", all outputs";
  } else if (forest.outputs() > 1) {
    text += join(", output ", tree.output);
    if (std::ssize(class_names) == forest.outputs()) text += join(" (", as_name(class_names[tree.output]), ")");
  }
  return tree.weight == 1 ? text : join(text, ", leaves multiplied by ", tree.weight);
}

std::string Labels::node(const hr::Tree& tree, Index number, Index most) const {
  const hr::TreeNode& node = tree.nodes[number];
  if (node.is_categorical()) {
    const std::vector<std::int32_t>& set = tree.category_sets[node.categories];
    const auto name_at = [&](Index at) { return category(node.feature, set[at]); };
    return join(feature(node.feature), " in {", listed(std::ssize(set), most, name_at), "}");
  }
  if (!node.is_leaf()) return join(feature(node.feature), " < ", node.threshold);
  if (tree.vector_values.empty()) return join("leaf ", node.value);
  const auto value_at = [&](Index output) { return tree.vector_values[number * forest.outputs() + output]; };
  return join("leaf [", listed(forest.outputs(), most, value_at), "]");
}

}  // namespace cli
