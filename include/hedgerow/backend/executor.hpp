// Threads that the caller lends to a CPU context.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include <hedgerow/core/detail/wrapping.hpp>

namespace hedgerow::inline v1 {

// clang-format off
/// Runs a CPU context's work, in place of the context's own threads.
///
///     int size();  // the number of workers
///     // Calls job(worker) once for each worker below count, which is at most size(), and returns when all have
///     // returned. The calls may run together or one after another. They neither throw nor wait for one another.
///     void run(int count, const std::function<void(int)>& job);
template <class ExecutorT>
concept Executor =
  requires(ExecutorT executor) { { executor.size() } -> std::convertible_to<int>; } &&
  requires(ExecutorT executor, int count, const std::function<void(int)>& job) { executor.run(count, job); };
// clang-format on

/// Holds any Executor; copies share it.
class AnyExecutor {
 public:
  /// Takes the executor, and asks its size once.
  template <detail::OtherClassThan<AnyExecutor> ExecutorT>
  AnyExecutor(ExecutorT executor) {
    using Checked [[maybe_unused]] = MustBeExecutor<ExecutorT>;
    if constexpr (Executor<ExecutorT>) {
      size_ = executor.size();
      held_ = detail::share(std::move(executor));
      run_ = [](void* held, int count, const std::function<void(int)>& job) {
        static_cast<ExecutorT*>(held)->run(count, job);
      };
    }
  }

  /// The most jobs of one call.
  int size() const { return size_; }

  void run(int count, const std::function<void(int)>& job) const { run_(held_.get(), count, job); }

 private:
  template <Executor ExecutorT>
  struct MustBeExecutor {};

  int size_ = 0;
  std::shared_ptr<void> held_;
  void (*run_)(void*, int, const std::function<void(int)>&) = nullptr;
};

}  // namespace hedgerow::inline v1
