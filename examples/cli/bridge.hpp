// What the subcommands need between the files and the library.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/train/booster.hpp>

#include "files/dataset.hpp"

namespace cli {

/// From words of the form name=value.
hedgerow::Settings parse_settings(std::span<const std::string> words);

/// Opens the settings' device, if this build has its backend.
std::unique_ptr<hedgerow::Booster> open_booster(const hedgerow::Settings& settings);

/// Refuses, before any long work, an output that could not be written or that would replace one of the other files.
void check_output(const std::filesystem::path& path, const std::vector<std::filesystem::path>& others);

/// Prints what the reader had to say.
void review(const Dataset& data, const std::filesystem::path& path);

hedgerow::Dataset view_of(const Dataset& data);

/// The columns that a model was trained on.
Schema schema_of(const hedgerow::Forest& forest);

/// Keeps the names of text labels in the model's attributes.
void store_class_names(const Schema& schema, hedgerow::Forest& forest);

}  // namespace cli
