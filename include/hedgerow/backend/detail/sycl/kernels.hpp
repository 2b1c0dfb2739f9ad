// The kernels behind the SYCL primitives.
#pragma once

#include <cstdint>

#include <sycl/sycl.hpp>

#include <hedgerow/backend/detail/functors.hpp>
#include <hedgerow/backend/detail/sycl/work_group.hpp>

namespace hedgerow::inline v1::detail {

/// A work-group's local memory, in pieces that align it.
struct alignas(16) LocalPiece {
  Index items[2];
};
using LocalMemory = sycl::local_accessor<LocalPiece, 1>;

inline Index* first_of(const LocalMemory& memory) { return memory[0].items; }

/// Each work-group has a run of the items, and its lanes take turns. A GPU then reads them together, and a CPU as a
/// vector.
inline Share interleaved_share(const sycl::nd_item<1>& item, Index count) {
  const auto lanes = static_cast<Index>(item.get_local_range(0));
  const Index run = round_up(divide_up(count, static_cast<Index>(item.get_group_range(0))), lanes);
  const Index first = static_cast<Index>(item.get_group(0)) * run;
  return {first + static_cast<Index>(item.get_local_id(0)), min(count, first + run), lanes};
}

template <class Functor>
struct ShareKernel {
  Functor functor;
  Index count;

  void operator()(sycl::nd_item<1> item, const LocalMemory&) const {
    if (const Share mine = interleaved_share(item, count); mine.begin < mine.end) functor(mine);
  }
};

/// Leaves one result for each work-group, whose lanes are a power of two. Each has room for a value in local memory.
template <class ValueT, class Map, class Combine>
struct ReduceKernel {
  Map map;
  Combine combine;
  ValueT identity;
  Index count;
  ValueT* out;

  void operator()(sycl::nd_item<1> item, const LocalMemory& memory) const {
    const Share mine = interleaved_share(item, count);
    ValueT partial = identity;
    for (Index at = mine.begin; at < mine.end; at += mine.step) partial = combine(partial, map(at));
    auto* const partials = reinterpret_cast<ValueT*>(first_of(memory));
    const std::size_t lane = item.get_local_id(0);
    partials[lane] = partial;
    for (std::size_t half = item.get_local_range(0) / 2; half > 0; half /= 2) {
      sycl::group_barrier(item.get_group());
      if (lane < half) partials[lane] = combine(partials[lane], partials[lane + half]);
    }
    if (lane == 0) out[item.get_group(0)] = partials[0];
  }
};

template <class Job, class ThreadGroup>
struct GroupKernel {
  Job job;

  void operator()(sycl::nd_item<1> item, const LocalMemory& memory) const {
    job(ThreadGroup{first_of(memory)}, static_cast<Index>(item.get_group(0)));
  }
};

/// Gives any of those its local memory.
template <class Kernel>
struct WithLocalMemory {
  Kernel kernel;
  LocalMemory memory;

  void operator()(sycl::nd_item<1> item) const { kernel(item, memory); }
};

}  // namespace hedgerow::inline v1::detail
