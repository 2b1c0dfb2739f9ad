// Work that crews take in turn, each with scratch memory of its own.
#pragma once

#include <concepts>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/backend/detail/group/thread_group.hpp>

namespace hedgerow::inline v1::detail {

template <class Job>
struct CrewTurns {
  Job job;
  Index items, crews, room;
  Index* scratch;  // null if each crew has its own

  template <class Crew>
  HEDGEROW_HOST_DEVICE void operator()(const Crew& crew, Index number) const {
    for (Index item = number; item < items; item += crews) {
      job(crew, item, scratch == nullptr ? crew.own_memory() : scratch + number * room);
      crew.wait();
    }
  }
};

/// Calls `job(crew, item, memory)` for each item, with so much `room` in that memory.
template <class B, class Job>
void run_in_turns(DeviceContext<B>& context, Index items, const Job& job, int lanes, Index room,
                  Buffer<Index, B>& scratch) {
  if constexpr (std::same_as<B, Cpu>) {  // a thread keeps to one part, which then stays in its cache
    scratch.reset(lesser<Index>(items, context.backend().workers()) * room);
    context.backend().for_each_task(items,
                                    [&](Index item, int worker) { job(Solo{}, item, scratch.data() + worker * room); });
  } else if (room <= CrewLoop<B>::most_own_room(context)) {
    CrewLoop<B>::run(context, items, CrewTurns<Job>{job, items, items, room, nullptr}, CrewShape{lanes, room});
  } else {
    // So many crews fill a GPU, and a prime number of them share out items whose cost goes in a cycle. There are more
    // only while their scratch memory is small.
    constexpr Index enough_crews = 263, small_scratch = 1 << 21;
    const Index crews = lesser(items, greater(enough_crews, small_scratch / room));
    scratch.reset(crews * room);
    CrewLoop<B>::run(context, crews, CrewTurns<Job>{job, items, crews, room, scratch.data()}, CrewShape{lanes});
  }
}

}  // namespace hedgerow::inline v1::detail
