// Runs the parts of one job on threads.
#pragma once

#include <cstddef>
#include <functional>

namespace cli {

/// One part for each of `threads` (0 means each core), but at least one and otherwise no more than `most`.
std::size_t count_parts(int threads, std::size_t most);

/// Calls `work` with 0 to `parts` - 1 at once and waits for all. If several throw, the lowest part's exception is
/// passed on, so the fault reported is the first in the file.
void run_parts(std::size_t parts, const std::function<void(std::size_t)>& work);

}  // namespace cli
