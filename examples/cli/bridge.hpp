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

/// Applies words of the form name=value.
hedgerow::Settings parse_settings(std::span<const std::string> words, hedgerow::Settings settings = {});

/// Opens the settings' device, if this build has its backend.
std::unique_ptr<hedgerow::Booster> open_booster(const hedgerow::Settings& settings);

/// Refuses, before any long work, an output that could not be written or that would replace one of the other files.
void check_output(const std::filesystem::path& path, const std::vector<std::filesystem::path>& others);

/// Prints what the reader had to say.
void review(const Dataset& data, const std::filesystem::path& path);

hedgerow::Dataset view_of(const Dataset& data);

/// Calls `work`, and adds the file's name to a refusal from the library, which knows only rows.
template <class Work>
auto naming_the_data(const std::filesystem::path& path, Work work) {
  try {
    return work();
  } catch (const hedgerow::InputError& error) {
    throw hedgerow::InputError("cannot train on " + path.string() + ": " + error.what());
  }
}

}  // namespace cli
