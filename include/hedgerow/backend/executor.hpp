// Threads that the caller lends to a CPU context.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1 {

/// `run(count, job)` calls `job(worker)` once for each worker in [0, count), where count <= `size()`, and returns when
/// all have returned. The calls may run together or one after another; they neither throw nor wait for one another.
template <class E>
concept Executor = requires(E executor, int count, const std::function<void(int)>& job) {
  { executor.size() } -> std::convertible_to<int>;
  executor.run(count, job);
};

/// Holds any Executor; copies share it.
class AnyExecutor {
 public:
  /// Takes the executor, and asks its size once.
  template <detail::OtherClassThan<AnyExecutor> E>
  AnyExecutor(E executor) {
    static_assert(Executor<E>, "this type is not a hedgerow::Executor");
    if constexpr (Executor<E>) {
      size_ = executor.size();
      run_ = [held = std::make_shared<E>(std::move(executor))](int count, const auto& job) { held->run(count, job); };
    }
  }

  /// The most jobs of one call.
  int size() const { return size_; }

  /// Passes the call on.
  void run(int count, const std::function<void(int)>& job) const { run_(count, job); }

 private:
  int size_ = 0;
  std::function<void(int, const std::function<void(int)>&)> run_;
};

}  // namespace hedgerow::inline v1
