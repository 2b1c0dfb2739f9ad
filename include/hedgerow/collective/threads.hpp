// Ranks that are threads of one process.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <hedgerow/collective/collective.hpp>
#include <hedgerow/collective/detail/deadline.hpp>
#include <hedgerow/core/detail/host_array.hpp>

namespace hedgerow::inline v1 {

/// A host collective for threads of one process.
class ThreadRank {
 public:
  /// The ranks of a new group. Give each to its own thread, with its own context.
  static std::vector<ThreadRank> group(int size, const CollectiveOptions& options = {}) {
    detail::check_timeout(options);
    require(size > 0, "a group of ", size, " ranks is not possible: it needs at least one");
    const auto meeting = std::make_shared<Meeting>();
    meeting->calls.resize(size);
    meeting->timeout = options.timeout;
    std::vector<ThreadRank> ranks;
    ranks.reserve(size);
    for (int rank = 0; rank < size; ++rank) ranks.push_back(ThreadRank(meeting, rank));
    return ranks;
  }

  CollectiveTraits traits() const { return {}; }
  int rank() const { return rank_; }
  int size() const { return static_cast<int>(meeting_->calls.size()); }

  void all_reduce(std::span<std::int64_t> numbers, Reduction how) {
    const Call mine{.name = "all_reduce", .argument = static_cast<int>(how), .out = std::as_writable_bytes(numbers)};
    meet(mine, [&](const detail::HostArray<Call>& calls) {
      for (const Call& call : calls) {
        const auto* theirs = reinterpret_cast<const std::int64_t*>(call.out.data());
        if (theirs == numbers.data()) continue;
        for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = detail::combine(numbers[i], theirs[i], how);
      }
      spread(mine.out, calls);
    });
  }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
    detail::check_gather(mine, all, size());
    meet(Call{.name = "all_gather", .in = mine, .out = all}, [&](const detail::HostArray<Call>& calls) {
      std::byte* next = all.data();
      for (const Call& call : calls) next = std::copy_n(call.in.data(), call.in.size(), next);
      spread(all, calls);
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) {
    detail::check_root(root, size());
    meet(Call{.name = "broadcast", .argument = root, .out = bytes},
         [&](const detail::HostArray<Call>& calls) { spread(calls[root].out, calls); });
  }

  void abort(std::string_view reason) {
    const std::lock_guard lock(meeting_->mutex);
    fail(join("rank ", rank_, " aborted: ", reason));
  }

 private:
  struct Call {
    std::string_view name = {};
    int argument = 0;
    std::span<const std::byte> in = {};
    std::span<std::byte> out = {};

    std::string describe() const { return join(name, "(", argument, ") on ", out.size(), " bytes"); }
    bool matches(const Call& other) const {
      return name == other.name && argument == other.argument && out.size() == other.out.size();
    }
  };

  struct Meeting {
    std::mutex mutex;
    std::condition_variable changed;
    detail::HostArray<Call> calls;
    std::chrono::milliseconds timeout{};
    int arrived = 0;
    std::int64_t completed = 0;
    std::string failure;
  };

  ThreadRank(std::shared_ptr<Meeting> meeting, int rank) : meeting_(std::move(meeting)), rank_(rank) {}

  static void spread(std::span<const std::byte> result, const detail::HostArray<Call>& calls) {
    for (const Call& call : calls) {
      if (call.out.data() != result.data()) std::copy_n(result.data(), result.size(), call.out.data());
    }
  }

  /// The last rank to arrive does the work for all, under the lock, so no rank can leave while its buffer is in use.
  template <class Work>
  void meet(const Call& mine, Work work) {
    Meeting& meeting = *meeting_;
    std::unique_lock lock(meeting.mutex);
    const std::int64_t number = meeting.completed;
    meeting.calls[rank_] = mine;
    if (meeting.failure.empty() && ++meeting.arrived == size()) {
      const auto other = std::find_if_not(meeting.calls.begin(), meeting.calls.end(),
                                          [&](const Call& call) { return call.matches(mine); });
      if (other == meeting.calls.end()) {
        work(meeting.calls);
        meeting.arrived = 0;
        ++meeting.completed;
        meeting.changed.notify_all();
      } else {
        fail(join("ranks are out of step: rank ", rank_, " called ", mine.describe(), " and rank ",
                  other - meeting.calls.begin(), " called ", other->describe()));
      }
    }
    const auto over = [&] { return meeting.completed != number || !meeting.failure.empty(); };
    if (!meeting.changed.wait_for(lock, meeting.timeout, over)) {
      fail(detail::timed_out(rank_, meeting.timeout, mine.name));
    }
    if (meeting.completed == number) throw CollectiveError(meeting.failure);
  }

  void fail(std::string message) {
    if (meeting_->failure.empty()) meeting_->failure = std::move(message);
    meeting_->changed.notify_all();
  }

  std::shared_ptr<Meeting> meeting_;
  int rank_;
};

}  // namespace hedgerow::inline v1
