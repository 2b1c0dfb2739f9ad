// Walks on a GPU.
//
// A thread takes one row down four trees side by side, to hide the loads' latency, and adds their leaves in order. Its
// keys are in shared memory, laid out [slot][thread] so that no choice of slots conflicts. The nodes come through the
// cache, which measured as fast as copying them to shared memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/model/detail/predict/compact_trees.hpp>

namespace hedgerow::inline v1::detail {

inline constexpr int gpu_lanes = 4, most_walk_threads = 1024;

/// A row's keys in shared memory.
class TiledKeys {
 public:
  /// A warp reads a few slots of a few rows at a time, which spreads both its loads and its stores fairly well.
  __device__ TiledKeys(Key* tile, std::uint32_t line_bytes, std::span<const Slot> slots, const WalkWork& work)
      : keys_(tile + threadIdx.x), line_bytes_(line_bytes) {
    const auto row_at = [&](int shift) { return min(thread_in_grid() + shift, work.out.rows - 1); };
    keys_[CompactNode::leaf_slot] = last_key;
    if (work.features.batch.is_sparse) {
      work.features.read_keys(row_at(0), slots, keys_ + blockDim.x, blockDim.x);
      return;
    }
    constexpr int width = 4, height = warp_size / width;
    const int lane = static_cast<int>(threadIdx.x % warp_size);
    const int first = lane / width - lane;  // from this thread's own row to the first that it reads, which may be above
    bool missing = false;
    for (unsigned s = lane % width; s < slots.size(); s += width) {
      const Slot slot = slots[s];
      const unsigned line = (s + 1) * blockDim.x;
      float values[width];
#pragma unroll
      for (int k = 0; k < width; ++k) values[k] = work.features(row_at(first + k * height), slot.feature);
#pragma unroll
      for (int k = 0; k < width; ++k) {
        (keys_ + line)[first + k * height] = slot.key(values[k]);
        missing = missing || is_missing(values[k]);
      }
    }
    __syncwarp();
    may_be_missing_ = __any_sync(whole_warp, missing) != 0;
  }

  /// In any of the warp's rows.
  __device__ bool may_be_missing() const { return may_be_missing_; }

  __device__ Key operator()(std::uint32_t slot) const {
    const std::uint32_t offset = slot * line_bytes_;
    return *reinterpret_cast<const Key*>(reinterpret_cast<const char*>(keys_) + offset);
  }

 private:
  Key* keys_;
  std::uint32_t line_bytes_;  // from the host, since nvcc would otherwise multiply by each of its two factors
  bool may_be_missing_ = true;
};

/// The keys of a row that is too wide for that, read from the features as they are needed.
class DirectKeys {
 public:
  __device__ DirectKeys(Key*, std::uint32_t, std::span<const Slot> slots, const WalkWork& work)
      : slots_(slots.data()), features_(work.features), row_(min(thread_in_grid(), work.out.rows - 1)) {}

  __device__ bool may_be_missing() const { return true; }

  __device__ Key operator()(std::uint32_t slot) const {
    if (slot == CompactNode::leaf_slot) return last_key;
    const Slot own = slots_[slot - 1];
    return own.key(features_(row_, own.feature));
  }

 private:
  const Slot* slots_;
  const RowSource& features_;
  Index row_;
};

/// Moves the lanes from their roots to their leaves, of which it gives the byte offsets from `nodes`.
template <bool Categorical, bool MayBeMissing, class Keys>
__device__ void descend(std::uint32_t (&offsets)[gpu_lanes], const CompactNode* nodes, int depth, const Keys& keys,
                        const std::uint32_t* sets) {
  const auto step = [&] {
    std::uint32_t any_split = 0;
#pragma unroll
    for (std::uint32_t& offset : offsets) {
      const uint2 words = *reinterpret_cast<const uint2*>(reinterpret_cast<const char*>(nodes) + offset);  // one load
      const auto node = std::bit_cast<CompactNode>(words);
      any_split |= node.slot;
      offset = node.right * sizeof(CompactNode);
      if (node.template sends_left<Categorical, MissingLeft::by_flag, MayBeMissing>(keys, sets))
        offset += sizeof(CompactNode);
    }
    return any_split != CompactNode::leaf_slot;
  };
#pragma unroll(Categorical || !std::same_as<Keys, TiledKeys> ? 1 : 4)
  for (int level = min(depth, unchecked_depth); level > 0; --level) step();
  for (int level = depth - unchecked_depth; level > 0 && step();) --level;
}

template <class Keys>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(most_walk_threads)
    walk_kernel(CompactView<gpu_lanes> forest, WalkWork work, std::uint32_t line_bytes) {
  extern __shared__ Key key_tile[];
  const Keys keys(key_tile, line_bytes, forest.slots, work);
  const Index row = thread_in_grid();
  const bool writes = row < work.out.rows;

  // The groups come output by output, so a margin stays in a register until it is whole.
  float margin = 0;
  int output = -1;
  for (const TreeGroup<gpu_lanes>& listed : forest.groups) {
    const TreeGroup<gpu_lanes> group = listed;
    if (!group.meets(work.range)) continue;
    const CompactNode* nodes = forest.nodes + group.first_node;
    std::uint32_t offsets[gpu_lanes];
#pragma unroll
    for (int lane = 0; lane < gpu_lanes; ++lane) offsets[lane] = group.roots[lane] * sizeof(CompactNode);
    if (group.categorical) {
      descend<true, true>(offsets, nodes, group.depth, keys, forest.sets);
    } else if (keys.may_be_missing()) {
      descend<false, true>(offsets, nodes, group.depth, keys, forest.sets);
    } else {
      descend<false, false>(offsets, nodes, group.depth, keys, forest.sets);
    }

    if (writes && !work.leaves && group.output != output) {
      if (output >= 0) work.out(row, output) = margin;
      output = group.output;
      margin = work.out(row, output);
    }
#pragma unroll
    for (int lane = 0; lane < gpu_lanes; ++lane) {
      const float value = *reinterpret_cast<const float*>(reinterpret_cast<const char*>(nodes) + offsets[lane]);
      if (holds_tree(work.range, group.numbers[lane])) margin += value;
    }
    if (!writes || !work.leaves) continue;
#pragma unroll
    for (int lane = 0; lane < gpu_lanes; ++lane) {
      const std::uint32_t leaf = offsets[lane] / sizeof(CompactNode);
      const auto id = static_cast<float>(forest.ids[group.first_node + leaf]);
      if (holds_tree(work.range, group.numbers[lane])) work.out(row, group.numbers[lane] - work.range.begin) = id;
    }
  }
  if (output >= 0) work.out(row, output) = margin;
}

template <std::same_as<Cuda> BackendT>
class Walk<BackendT> : CompactWalk<Cuda, gpu_lanes, MissingLeft::by_flag> {
 public:
  Walk(DeviceContext<Cuda>& context, const Packing& packing) : CompactWalk(context, packing) {}

  void run(const WalkWork& work) const {
    if (!is_compact()) return ReferenceWalk::run(work);
    Cuda& gpu = context().backend();
    const cudaDeviceProp& device = gpu.properties();
    // Two large blocks a multiprocessor keep their warps in the same trees, and leave those some of the cache.
    const Index row_bytes = (length(view().slots) + 1) * Index{sizeof(Key)};
    const Index fitting = gpu.shared_bytes() * 3 / 7 / row_bytes / warp_size * warp_size;
    const bool tiled = fitting >= Index{2} * warp_size;
    const Index even = round_up(divide_up(work.out.rows, Index{2} * device.multiProcessorCount), warp_size);
    const Index threads = std::min({tiled ? fitting : even, even, Index{most_walk_threads}});
    const Cuda::Shape shape{divide_up(work.out.rows, threads), static_cast<int>(threads),
                            static_cast<std::size_t>(tiled ? threads * row_bytes : 0)};
    gpu.launch(shape, tiled ? walk_kernel<TiledKeys> : walk_kernel<DirectKeys>, view(), work,
               static_cast<std::uint32_t>(threads * sizeof(Key)));
  }
};

}  // namespace hedgerow::inline v1::detail
