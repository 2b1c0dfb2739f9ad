// A tree for Graphviz to draw.
#include <string_view>

#include "views/views.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;

/// Breaks long lines after a comma.
std::string wrapped(std::string text) {
  constexpr std::size_t shortest_line = 30;
  for (auto at = text.find(", ", shortest_line); at != std::string::npos; at = text.find(", ", at + shortest_line)) {
    text[at + 1] = '\n';
  }
  return text;
}

/// Even within quotes, Graphviz expands escapes such as \N and entities such as &lt;.
std::string dot_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    switch (letter) {
      case '"':
        result += R"(\")";
        break;
      case '\\':
        result += R"(\\)";
        break;
      case '\n':
        result += R"(\n)";
        break;
      case '&':
        result += "&amp;";
        break;
      default:
        result += letter;
    }
  }
  return result + '"';
}

}  // namespace

void print_dot(std::ostream& out, const Labels& labels, hr::Index number) {
  constexpr hr::Index most_in_label = 12;
  const hr::Tree& tree = labels.forest.trees[number];
  out << "digraph tree {\n"
      << "  graph [label=" << dot_string(labels.tree(number)) << ", labelloc=t, ordering=out, fontname=Helvetica]\n"
      << "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica]\n"
      << "  edge [fontname=Helvetica, fontsize=11]\n";
  for (const Visit& visit : visits_of(tree)) {
    const hr::TreeNode& node = tree.nodes[visit.node];
    const std::string label =
        join("[", visit.node, "] ", wrapped(labels.node(tree, visit.node, most_in_label)), "\n", statistics_of(node));
    out << join("  ", visit.node, " [label=", dot_string(label), node.is_leaf() ? ", fillcolor=honeydew2" : "", "]\n");
    if (visit.depth == 0) continue;
    out << join("  ", visit.parent, " -> ", visit.node, " [label=", dot_string(join(" ", answer_of(visit))), "]\n");
  }
  out << "}\n";
}

}  // namespace cli
