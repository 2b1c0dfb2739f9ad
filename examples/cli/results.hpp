// What the columns of a prediction are called, and what its classes are.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/model/prediction.hpp>

#include "files/dataset.hpp"

namespace cli {

/// Whether the model's values are the codes of classes.
bool gives_classes(const hedgerow::Forest& forest);

/// The names to write in place of those codes, if the model has any.
std::vector<std::string> classes_to_write(const hedgerow::Forest& forest, const Schema& schema,
                                          hedgerow::Output output);

/// For a file whose columns have types, the classes as numbers if they are such. An array takes no others.
std::vector<float> classes_as_numbers(const std::vector<std::string>& classes, const std::filesystem::path& path);

/// One for each of so many columns. A kept column that has the name of one is refused.
std::vector<std::string> result_names(const hedgerow::Forest& forest, const Schema& schema, hedgerow::Output output,
                                      std::int64_t columns, std::span<const KeptColumn> kept);

}  // namespace cli
