// A few rows in a block's shared memory, and nodes of 8 bytes that test their values as they are.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include <hedgerow/model/detail/predict/walk.hpp>
#include <hedgerow/model/detail/shared_copy.cuh>

namespace hedgerow::inline v1::detail {

/// A thread's part in a block of a few rows: it keeps to one row, and shares that row's work with the rest of its team.
/// Neighbouring threads have different rows, so that they take the same trees.
struct RowTeam {
  int row_bits;  // the block has 2 to this power of rows

  __device__ int own_row() const { return static_cast<int>(threadIdx.x) & ((1 << row_bits) - 1); }
  __device__ int member() const { return static_cast<int>(threadIdx.x) >> row_bits; }
  __device__ int size() const { return static_cast<int>(blockDim.x) >> row_bits; }
  __device__ Index first_row() const { return Index{blockIdx.x} << row_bits; }
  __device__ Index row() const { return first_row() + own_row(); }
};

struct alignas(8) FloatNode {
  static constexpr std::uint32_t missing_left = 1, categorical = 2, flag_bits = 2;

  std::uint32_t bound;  // the bits of a threshold or of a leaf's value, or where a set begins
  std::uint32_t link;   // from the top: the distance to the right child, the feature and the flags. 0 at a leaf.
};

/// The nodes are numbered as the packed ones are. There are none if a feature and a distance do not fit in one link.
struct FloatNodes {
  explicit FloatNodes(const Packing& packing) {
    std::uint32_t features = 0;
    for (const PackedNode& node : packing.nodes) features |= static_cast<std::uint32_t>(node.slot.feature);
    distance_shift = static_cast<int>(FloatNode::flag_bits + std::bit_width(features));
    if (distance_shift >= 32 || length(packing.nodes) > INT32_MAX) return;
    for (std::size_t t = 0; t < packing.trees.size(); ++t) {
      const std::span<const PackedNode> tree = packing.nodes_of(t);
      for (Index at = 0; at < length(tree); ++at) {
        if (tree[at].is_leaf()) {
          nodes.push_back({tree[at].bound, 0});
        } else if ((tree[at].right - at) >> (32 - distance_shift) == 0) {
          add_split(tree[at], static_cast<std::uint32_t>(tree[at].right - at));
        } else {
          nodes.clear();
          return;
        }
      }
    }
  }

  HostArray<FloatNode> nodes;
  int distance_shift = 0;
  bool categorical = false;

 private:
  void add_split(const PackedNode& split, std::uint32_t distance) {
    const auto feature = static_cast<std::uint32_t>(split.slot.feature);
    const std::uint32_t link = distance << distance_shift | feature << FloatNode::flag_bits;
    if (split.is_categorical()) {
      categorical = true;
      return nodes.push_back({split.bound, link | FloatNode::categorical});
    }
    // Not even minus infinity is below the lowest float: see numeric_key.
    const float threshold =
        split.bound > key_of(-largest_float) ? value_of(split.bound) : -std::numeric_limits<float>::infinity();
    const std::uint32_t flags = split.slot.reading == Reading::missing_left ? FloatNode::missing_left : 0;
    nodes.push_back({std::bit_cast<std::uint32_t>(threshold), link | flags});
  }
};

/// 1 if a value goes left at a numeric split, and 0 at a leaf. It is assembly so that no option of the compiler makes
/// the comparison flush subnormals.
__device__ inline std::uint32_t left_of(float value, FloatNode node) {
  std::uint32_t left = 0;
  asm("{"
      "  .reg .pred split, left;"
      "  setp.ne.u32 split, %3, 0;"
      "  setp.ne.u32 left, %4, 0;"
      "  setp.nan.and.f32 left, %1, %1, left;"
      "  setp.lt.or.f32 left, %1, %2, left;"
      "  and.pred left, left, split;"
      "  selp.u32 %0, 1, 0, left;"
      "}"
      : "=r"(left)
      : "f"(value), "f"(std::bit_cast<float>(node.bound)), "r"(node.link), "r"(node.link & FloatNode::missing_left));
  return left;
}

/// Walks rows that it first copies to shared memory, down several trees side by side to hide the nodes' latency.
template <bool Categorical>
struct CopiedRows {
  using Place = std::int32_t;
  static constexpr int lanes = 4;

  const FloatNode* nodes;
  int distance_shift;
  int stride;      // of the copy's rows, in floats. It is odd, so that rows at one split read different banks.
  bool by_column;  // as the features are

  /// Every thread of the block must call it, and then `finish_copies`. Neighbouring threads copy neighbouring cells.
  __device__ void copy(const WalkWork& work, RowTeam team, float* tile) const {
    const auto thread = static_cast<int>(threadIdx.x);
    const int own_row = by_column ? team.own_row() : thread / team.size();
    const int member = by_column ? team.member() : thread % team.size();
    const Index row = min(team.first_row() + own_row, work.out.rows - 1);
    const RowBatch& batch = work.features.batch;
    const auto columns = static_cast<int>(batch.columns);
    float* own = tile + static_cast<std::ptrdiff_t>(own_row * stride);
    if (const float* cells = work.features.packed_row(row)) {
      for (int feature = member; feature < columns; feature += team.size()) start_copy(cells + feature, own + feature);
    } else if (!batch.is_sparse) {
#pragma unroll 4
      for (int feature = member; feature < columns; feature += team.size()) own[feature] = work.features(row, feature);
    } else {
      for (int feature = member; feature < columns; feature += team.size()) own[feature] = batch.sparse.absent_value();
      __syncthreads();
      for (Index entry = batch.sparse.begin(row) + member, end = batch.sparse.end(row); entry < end;
           entry += team.size())
        own[batch.sparse.indices[entry]] = batch.sparse.values(entry);
    }
  }

  /// Moves each lane from its root to its leaf, whose value it gives. A lane whose node is negative is idle.
  __device__ void descend(const PackedView& forest, const WalkWork&, RowTeam team, const float* tile,
                          Place (&at)[lanes], float (&values)[lanes]) const {
    const auto* own = reinterpret_cast<const char*>(tile + static_cast<std::ptrdiff_t>(team.own_row() * stride));
    // Above the two flags, the feature is also the offset of its float.
    const std::uint32_t offset_mask = (1U << distance_shift) - (1U << FloatNode::flag_bits);
    FloatNode here[lanes];
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) here[lane] = at[lane] < 0 ? FloatNode{0, 0} : load(at[lane]);
    while ((here[0].link | here[1].link | here[2].link | here[3].link) != 0) {
      float tested[lanes];
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane)
        tested[lane] = *reinterpret_cast<const float*>(own + (here[lane].link & offset_mask));
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) {
        const FloatNode node = here[lane];
        std::uint32_t left = left_of(tested[lane], node);
        if (Categorical && (node.link & FloatNode::categorical) != 0)
          left = KeySet{forest.sets + node.bound}.holds(Slot{0, Reading::category}.key(tested[lane])) ? 0 : 1;
        at[lane] += static_cast<Place>((node.link >> distance_shift) + left);
        if (node.link != 0) here[lane] = load(at[lane]);
      }
    }
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) values[lane] = std::bit_cast<float>(here[lane].bound);
  }

 private:
  __device__ FloatNode load(Place at) const {
    const uint2 words = __ldg(reinterpret_cast<const uint2*>(nodes) + at);
    return {words.x, words.y};
  }
};

}  // namespace hedgerow::inline v1::detail
