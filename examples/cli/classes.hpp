// A classifier's labels that are numbers. The toolkit needs them to count from 0, and users' often do not.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "files/dataset.hpp"
#include "process/job.hpp"

namespace cli {

/// The classes as numbers, if all are whole ones in rising order, as Python and `count_classes` name them.
std::vector<float> numbered_classes(std::span<const std::string> names);

/// Collective. The distinct labels of all ranks, in rising order. Refuses any that is not whole.
std::vector<float> count_classes(const Dataset& data, const std::filesystem::path& path, const Job& job);

/// Replaces each label by its place among the classes, and names those unless they are their places already.
void code_classes(const std::vector<float>& classes, const std::filesystem::path& path, Dataset& data);

}  // namespace cli
