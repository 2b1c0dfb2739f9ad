#include "files/parallel.hpp"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

namespace cli {

std::size_t count_parts(int threads, std::size_t most) {
  const std::size_t wanted = threads > 0 ? threads : std::thread::hardware_concurrency();
  return std::max<std::size_t>(1, std::min(wanted, most));
}

void run_parts(std::size_t parts, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(parts);
  const auto attempt = [&](std::size_t part) {
    try {
      work(part);
    } catch (...) {
      failures[part] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t part = 1; part < parts; ++part) threads.emplace_back(attempt, part);
    attempt(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace cli
