// The ways in which `inspect` shows a forest, which must have been checked.
#pragma once

#include <ostream>

#include "views/labels.hpp"

namespace cli {

void print_summary(std::ostream& out, const Labels& labels);

/// A table with a bar for each of the `most` features that gain most.
void print_importance(std::ostream& out, const Labels& labels, hedgerow::Index most);

void print_tree(std::ostream& out, const Labels& labels, hedgerow::Index number);

/// In Graphviz's language.
void print_dot(std::ostream& out, const Labels& labels, hedgerow::Index number);

}  // namespace cli
