// Work that groups take in turn, each with scratch memory of its own.
#pragma once

#include <concepts>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/backend/detail/group/thread_group.hpp>

namespace hedgerow::inline v1::detail {

/// A group takes every `groups`-th item, and uses the same memory for each.
template <class Job>
struct ScratchJob {
  Job job;
  Index items, groups, room;
  Index* scratch;  // null if each group has its own

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index number) const {
    for (Index item = number; item < items; item += groups) {
      job(group, item, scratch == nullptr ? group.own_memory() : scratch + number * room);
      group.wait();
    }
  }
};

/// For scratch memory that is known to fit near the group, which a GPU then addresses with fewer instructions.
template <class Job>
struct InOwnMemory {
  Job job;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    job(group, item, group.own_memory());
  }
};

/// Calls `job(group, item, memory)` for each item, with so much `room` in that memory.
template <class BackendT, class Job>
void for_each_with_scratch(DeviceContext<BackendT>& context, Index items, const Job& job, GroupShape shape, Index room,
                           Buffer<Index, BackendT>& scratch) {
  if constexpr (std::same_as<BackendT, Cpu>) {  // a thread keeps to one part, which then stays in its cache
    scratch.reset(min<Index>(items, context.backend().workers()) * room);
    context.backend().for_each_task(items, [&](Index item, int worker) {
      const auto run = [&] { job(SingleThread{}, item, scratch.data() + worker * room); };
      if constexpr (Vectorises<Job>) {
        vectorised(context.backend().vectors(), run);
      } else {
        run_portably(run);
      }
    });
  } else if (room <= group_limits(context).own_room) {
    shape.own_room = room;
    for_each_group(context, items, ScratchJob<Job>{job, items, items, room, nullptr}, shape);
  } else {
    const Index groups = min(items, max(Tuning::enough_groups, Tuning::small_scratch / room));
    scratch.reset(groups * room);
    for_each_group(context, groups, ScratchJob<Job>{job, items, groups, room, scratch.data()}, shape);
  }
}

}  // namespace hedgerow::inline v1::detail
