// Takes rows out of a dataset, in place.
#pragma once

#include <cstdint>
#include <functional>

#include "files/dataset.hpp"

namespace cli {

/// Closes up the features and every target.
void drop_rows(Dataset& dataset, const std::function<bool(std::int64_t row)>& unwanted);

}  // namespace cli
