// `hedgerow inspect`.
#include <iostream>

#include "commands.hpp"
#include "models.hpp"
#include "views/views.hpp"

namespace cli {

namespace hr = hedgerow;

void inspect(const InspectArguments& arguments) {
  const hr::Forest forest = read_model(arguments.model);
  const Labels labels{forest, schema_of(forest).class_names};
  if (!arguments.tree && !arguments.dot) {
    print_summary(std::cout, labels);
    std::cout << '\n';
    print_importance(std::cout, labels, arguments.top);
    return;
  }
  const hr::Index number = arguments.tree.value_or(0), trees = std::ssize(forest.trees);
  hr::require(trees > 0, arguments.model.string(), " has no trees: leave out --tree and --dot for its summary");
  hr::require(number < trees, arguments.model.string(), " has no tree ", number, ": give --tree a number from 0 to ",
              trees - 1);
  arguments.dot ? print_dot(std::cout, labels, number) : print_tree(std::cout, labels, number);
}

}  // namespace cli
