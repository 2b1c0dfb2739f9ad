// A tree as indented text, with a line for each node.
#include <limits>

#include "views/views.hpp"

namespace cli {

namespace hr = hedgerow;

void print_tree(std::ostream& out, const Labels& labels, hr::Index number) {
  // Deeper nodes name their parent instead, or the text would grow with the square of the depth.
  constexpr int deepest_indent = 32;
  constexpr hr::Index whole_lists = std::numeric_limits<hr::Index>::max();

  const hr::Tree& tree = labels.forest.trees[number];
  std::vector<std::string> indent_below(deepest_indent + 1);  // of the latest node at each depth
  out << labels.tree(number) << "\n\n";
  for (const Visit& visit : visits_of(tree)) {
    if (visit.depth > deepest_indent) {
      out << join(indent_below.back(), "under [", visit.parent, "], ", answer_of(visit), ": ");
    } else if (visit.depth > 0) {
      const std::string& indent = indent_below[visit.depth - 1];
      indent_below[visit.depth] = indent + (visit.yes ? "│  " : "   ");
      out << join(indent, visit.yes ? "├─ " : "└─ ", answer_of(visit), ": ");
    }
    out << join("[", visit.node, "] ", labels.node(tree, visit.node, whole_lists), "  (",
                statistics_of(tree.nodes[visit.node]), ")\n");
  }
}

}  // namespace cli
