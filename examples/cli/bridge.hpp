// What the subcommands need between the files and the library.
#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "boosters/factory.hpp"
#include "files/dataset.hpp"
#include "process/job.hpp"

namespace cli {

/// Applies words of the form name=value.
hedgerow::Settings parse_settings(std::span<const std::string> words,
                                  hedgerow::Settings settings = boosters::default_settings());

/// Collective. Of the words it reads only the timeout.
void join_job(Job& job, const std::string& subcommand, std::span<const std::string> words);

/// Collective. Ranks on one host share its cores, unless nthread says otherwise, and its memory for the files that they
/// read.
hedgerow::Settings fit_to_job(hedgerow::Settings settings, const Job& job);

/// Collective.
std::unique_ptr<hedgerow::Booster> open_booster(const hedgerow::Settings& settings, const Job& job = {});

/// Collective. Gives the booster the number of classes, if that had to be counted.
void set_classes(int counted, hedgerow::Settings& settings, std::unique_ptr<hedgerow::Booster>& booster);

/// Refuses a name whose extension stands for a format of data other than those that can be written.
void check_format(const std::filesystem::path& path, std::initializer_list<std::string_view> written);

/// Refuses, before any long work, an output that could not be written or that would replace one of the other files.
void check_output(const std::filesystem::path& path, const std::vector<std::filesystem::path>& others);

/// Prints what the reader had to say.
void review(const Dataset& data, const std::filesystem::path& path);

hedgerow::Dataset view_of(const Dataset& data, hedgerow::Absent absent);

/// Collective. Calls `work`, and adds the file's name to a refusal from the library, which knows only each rank's rows.
void naming_the_data(const std::filesystem::path& path, const Dataset& data, const Job& job,
                     const std::function<void()>& work);

}  // namespace cli
