// Runs the parts of one job on threads.
#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <vector>

#include <hedgerow/backend/cores.hpp>

namespace cli {

/// One part for each of `threads` (0 means each core), but at least one and otherwise no more than `most`.
inline std::size_t count_parts(int threads, std::size_t most) {
  return std::max<std::size_t>(1, std::min<std::size_t>(threads > 0 ? threads : hedgerow::default_threads(), most));
}

/// Calls `work` with 0 to `parts` - 1 at once and waits for all. If several throw, the lowest part's exception is
/// passed on, so the fault reported is the first in the file.
inline void run_parts(std::size_t parts, const std::function<void(std::size_t)>& work) {
  std::vector<std::future<void>> others;
  for (std::size_t part = 1; part < parts; ++part) others.push_back(std::async(std::launch::async, work, part));
  work(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace cli
