// Running a job on in-process ranks.
#pragma once

#include <chrono>
#include <future>
#include <vector>

#include <hedgerow/collective/threads.hpp>

/// Calls `work(ThreadRank)` on a thread for each rank, and returns the results in rank order.
template <class Work>
auto on_ranks(int size, Work work) {
  using Result = std::invoke_result_t<Work, hedgerow::ThreadRank>;
  std::vector<std::future<Result>> running;
  for (const auto& rank : hedgerow::ThreadRank::group(size, {.timeout = std::chrono::minutes(2)})) {
    running.push_back(std::async(std::launch::async, work, rank));
  }
  std::vector<Result> results;
  results.reserve(size);
  for (auto& future : running) results.push_back(future.get());
  return results;
}
