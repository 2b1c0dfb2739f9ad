#include "results.hpp"

#include <algorithm>
#include <cmath>

#include "files/messages.hpp"
#include "files/text/cell.hpp"

namespace cli {
namespace {

namespace hr = hedgerow;

/// Every first joined to every second.
std::vector<std::string> pairs_of(const std::vector<std::string>& firsts, std::string_view between,
                                  const std::vector<std::string>& seconds) {
  std::vector<std::string> names;
  for (const std::string& first : firsts) {
    for (const std::string& second : seconds) names.push_back(join(first, between, second));
  }
  return names;
}

/// The given names if there are so many, or else numbers.
std::vector<std::string> names_or_numbers(std::vector<std::string> names, std::int64_t count, std::string_view prefix) {
  if (std::ssize(names) != count) names.clear();
  while (std::ssize(names) < count) names.push_back(join(prefix, names.size()));
  return names;
}

}  // namespace

bool gives_classes(const hr::Forest& forest) {
  return forest.objective == "multi:softmax" || (forest.objective == "binary:hinge" && forest.outputs() == 1);
}

std::vector<std::string> classes_to_write(const hr::Forest& forest, const Schema& schema, hr::Output output) {
  return gives_classes(forest) && output == hr::Output::value ? schema.class_names : std::vector<std::string>();
}

std::vector<float> classes_as_numbers(const std::vector<std::string>& classes, const std::filesystem::path& path) {
  std::vector<float> values;
  for (const std::string& name : classes) {
    const Cell cell = parse_cell(name);
    if (is_parquet(path) && std::abs(cell.value) < 0x1p24F && join(static_cast<int>(cell.value)) == name) {
      values.push_back(cell.value);
      continue;
    }
    if (!is_npy(path)) return {};
    const bool exact = cell.spelling == Spelling::boolean ||
                       (cell.is_plain() && (cell.value == cell.exact || join(cell.value) == name));
    hr::require(exact, "cannot write ", path.string(), ": an array of floats cannot hold the class ", in_quotes(name),
                ". End the name with .csv, or use --output margin");
    values.push_back(cell.value);
  }
  return values;
}

std::vector<std::string> result_names(const hr::Forest& forest, const Schema& schema, hr::Output output,
                                      std::int64_t columns, std::span<const KeptColumn> kept) {
  const bool explains = output == hr::Output::contribs || output == hr::Output::interactions;
  std::vector<std::string> names = {explains ? "shap" : output == hr::Output::margin ? "margin" : "prediction"};
  if (const std::int64_t outputs = explains ? forest.outputs() : columns; outputs > 1)
    names = pairs_of(names, "_", names_or_numbers(schema.class_names, outputs, ""));
  if (output == hr::Output::leaf) names = names_or_numbers({}, columns, "tree_");
  if (explains) {
    std::vector<std::string> features = names_or_numbers(schema.feature_names, schema.features, "f");
    features.emplace_back("(bias)");
    names = pairs_of(names, "_", output == hr::Output::contribs ? features : pairs_of(features, ":", features));
  }
  for (const KeptColumn& column : kept) {
    hr::require(std::ranges::count(names, column.name) == 0, "--keep ", column.name,
                " would give the output two columns of one name: rename that column, or leave it out");
  }
  return names;
}

}  // namespace cli
