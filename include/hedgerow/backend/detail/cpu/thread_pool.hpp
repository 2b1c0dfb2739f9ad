// The default CPU executor.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include <unistd.h>

#include <hedgerow/backend/cores.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

/// The caller works too, and takes any turn that no other thread has claimed, so a sleeping or descheduled thread
/// delays nobody. That also lets a forked child, which has no other thread, go on alone.
class ThreadPool {
 public:
  explicit ThreadPool(int size) : size_(size) {
    shared_ = std::make_unique<Shared>();
    Shared* shared = shared_.get();
    try {
      for (int i = 1; i < size; ++i) shared->threads.emplace_back([shared] { shared->serve(); });
    } catch (const std::system_error& error) {
      throw DeviceError(join("cannot start ", size, " threads (", error.what(), "): lower nthread"));
    }
  }
  ThreadPool(ThreadPool&&) = default;
  ~ThreadPool() {
    // A forked child can neither join its parent's threads nor trust the locks that they held.
    if (forked()) shared_.release();  // NOLINT(bugprone-unused-return-value)
  }

  int size() const { return size_; }

  void run(int count, const std::function<void(int)>& job) {
    if (count > 1 && !forked() && !shared_->busy.exchange(true)) {
      shared_->run(count, job);
      shared_->busy = false;
    } else {
      for (int worker = 0; worker < count; ++worker) job(worker);
    }
  }

 private:
  struct Shared {
    HostArray<std::thread> threads;
    std::mutex mutex;
    std::condition_variable wake, finished;
    const std::function<void(int)>* job = nullptr;
    std::atomic<int> unclaimed = 0, unfinished = 0;
    std::atomic<bool> busy = false, stopping = false;

    ~Shared() {
      stopping = true;
      notify(wake);
      for (std::thread& thread : threads) thread.join();
    }

    void run(int count, const std::function<void(int)>& next_job) {
      job = &next_job;
      unfinished = count;
      unclaimed = count;
      notify(wake);
      take_turns();
      await(finished, [&] { return unfinished == 0; });
    }

    void serve() {
      while (!stopping) {
        await(wake, [&] { return unclaimed > 0 || stopping; });
        take_turns();
      }
    }

    void take_turns() {
      for (int left = unclaimed; left > 0;) {
        if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
        (*job)(left - 1);
        if (--unfinished == 0) notify(finished);
        left = unclaimed;
      }
    }

    /// The loops of a tree follow one another within microseconds, and waking a thread takes tens: poll briefly first.
    template <class Condition>
    void await(std::condition_variable& signal, Condition holds) {
      const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
      while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline) {
          std::unique_lock lock(mutex);
          return signal.wait(lock, holds);
        }
        std::this_thread::yield();
      }
    }

    /// Taking the lock ensures that a thread between its test and its sleep does not miss the signal.
    void notify(std::condition_variable& signal) {
      const std::lock_guard lock(mutex);
      signal.notify_all();
    }
  };

  bool forked() const { return getpid() != owner_; }

  int size_;
  pid_t owner_ = getpid();
  std::unique_ptr<Shared> shared_;
};

}  // namespace hedgerow::inline v1::detail
