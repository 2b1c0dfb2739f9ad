// Adding up the vectors of many rows' leaves on a GPU.
//
// A thread takes one row and 32 outputs, and the trees' vectors pass through shared memory. Each of eight neighbouring
// threads reads the eight parts of its vector in another order, so they never meet in a bank, whatever their leaves.
#pragma once

#include <cstdint>

#include <hedgerow/model/detail/predict/leaf_vectors.hpp>
#include <hedgerow/model/detail/shared_copy.cuh>

namespace hedgerow::inline v1::detail {

/// The 32 outputs of a leaf's vector that one block adds up.
struct VectorSlab {
  static constexpr int parts = 8, width = 4, most_threads = 768;  // with more, the sums would not fit in registers

  Floats<width> of[parts];
};

/// Neighbouring blocks take different outputs of the same rows. The trees come `at_once`, into each half of the
/// shared memory in turn, while those in the other half are added.
template <class Slab>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(Slab::most_threads, 1)
    leaf_vectors_kernel(LeafVectorWork work, unsigned slabs, int at_once) {
  extern __shared__ uint4 slab_memory[];
  using Part = Floats<Slab::width>;
  const auto half = static_cast<int>(at_once * work.largest_table);  // in vectors
  // After the two halves comes, for each of their trees, the place that the vector of its node 0 would have.
  int* const origins = reinterpret_cast<int*>(reinterpret_cast<Slab*>(slab_memory) + 2 * half);
  const auto outputs = static_cast<int>(work.margins.columns), trees = static_cast<int>(work.trees.size());
  const int parts = (outputs + Slab::width - 1) / Slab::width;
  const auto first_part = static_cast<int>(blockIdx.x % slabs * Slab::parts),
             twist = static_cast<int>(threadIdx.x % Slab::parts);
  const Index own_row = Index{blockIdx.x / slabs} * blockDim.x + threadIdx.x, row = min(own_row, work.margins.rows - 1);
  const auto output_of = [&](int j, int k) { return (first_part + (j ^ twist)) * Slab::width + k; };

  const auto stage = [&](int first, int turn) {
    const int count = min(at_once, trees - first);
    const auto nodes_before = [&](int tree) {
      return static_cast<int>(work.trees[first + tree].first - work.trees[first].first) / (parts * Slab::width);
    };
    const auto* const from = reinterpret_cast<const Part*>(work.values + work.trees[first].first) + first_part + twist;
    const int nodes = nodes_before(count - 1) + work.trees[first + count - 1].nodes;
    const auto thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
    for (int at = thread; at < nodes * Slab::parts && first_part + twist < parts; at += threads)
      start_copy(from + Index{at / Slab::parts} * parts,
                 reinterpret_cast<Part*>(slab_memory) + turn * half * Slab::parts + at);
    for (int tree = thread; tree < count; tree += threads)
      origins[turn * at_once + tree] = turn * half + nodes_before(tree) - work.trees[first + tree].first_leaf;
  };
  stage(0, 0);

  Part sums[Slab::parts];
#pragma unroll
  for (int at = 0; at < Slab::parts * Slab::width; ++at)
    sums[at / Slab::width].of[at % Slab::width] =
        work.start(row, min(output_of(at / Slab::width, at % Slab::width), outputs - 1));

  const float* leaf = &work.leaves(row, 0);
  float next = *leaf;
  for (int first = 0, turn = 0; first < trees; first += at_once, turn = 1 - turn) {
    const int end = min(first + at_once, trees);
    finish_copies();
    if (end < trees) stage(end, 1 - turn);
    const int* origin = origins + turn * at_once;  // NOLINT(bugprone-implicit-widening-*): turn is 0 or 1
#pragma unroll 1
    for (int tree = first; tree < end; ++tree) {
      const int own = ((*origin++ + static_cast<int>(next)) * Slab::parts + twist) * int{sizeof(Part)};  // in bytes
      if (tree + 1 < trees) next = *(leaf += work.leaves.column_stride);
      if (tree + 5 < trees && twist == 0) fetch_soon(leaf + 4 * work.leaves.column_stride);
#pragma unroll
      for (int j = 0; j < Slab::parts; ++j) {
        const Part part =
            *reinterpret_cast<const Part*>(reinterpret_cast<const char*>(slab_memory) + (own ^ j * int{sizeof(Part)}));
#pragma unroll
        for (int k = 0; k < Slab::width; ++k) sums[j].of[k] += part.of[k];
      }
    }
  }

  if (own_row > row) return;
#pragma unroll
  for (int j = 0; j < Slab::parts; ++j) {
    float* const out = &work.margins(row, output_of(j, 0));
    if (work.margins.column_stride == 1 && output_of(j, Slab::width) <= outputs &&
        reinterpret_cast<std::uintptr_t>(out) % sizeof(Part) == 0) {
      *reinterpret_cast<Part*>(out) = sums[j];
      continue;
    }
#pragma unroll
    for (int k = 0; k < Slab::width; ++k) {
      if (output_of(j, k) < outputs) out[k * work.margins.column_stride] = sums[j].of[k];
    }
  }
}

template <std::same_as<Cuda> BackendT>
struct LeafVectorLoop<BackendT> {
  static void run(DeviceContext<Cuda>& context, const LeafVectorWork& work) {
    Cuda& gpu = context.backend();
    const Index rows = work.margins.rows,
                table_bytes = 2 * (work.largest_table * Index{sizeof(VectorSlab)} + Index{sizeof(int)});
    const Index slabs = divide_up(work.margins.columns, Index{VectorSlab::parts} * VectorSlab::width);
    // The blocks come in whole waves. Each copies every vector, so it should have more rows than a tree has leaves.
    const Index wave = gpu.properties().multiProcessorCount;
    const Index blocks = round_up(divide_up(rows, VectorSlab::most_threads) * slabs, wave) / slabs;
    const Index threads = round_up(divide_up(rows, blocks), warp_size);
    const bool suits = work.largest_table > 0 && table_bytes <= gpu.shared_bytes() && !work.trees.empty() &&
                       threads >= max(work.largest_table, Tuning::least_staged_rows) &&
                       work.margins.columns >= Tuning::least_staged_outputs;
    if (!suits) return ReferenceLeafVectorLoop<Cuda>::run(context, work);
    const Index at_once = min(gpu.shared_bytes() / table_bytes, length(work.trees));
    gpu.launch(Cuda::Shape{divide_up(rows, threads) * slabs, static_cast<int>(threads),
                           static_cast<std::size_t>(at_once * table_bytes)},
               leaf_vectors_kernel<VectorSlab>, work, static_cast<unsigned>(slabs), static_cast<int>(at_once));
  }
};

}  // namespace hedgerow::inline v1::detail
