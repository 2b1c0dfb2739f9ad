// Coarsening a narrow page on a GPU: one pass over the fine codes writes both the rows and the columns.
#pragma once

#include <cstdint>

#include <hedgerow/backend/cuda.cuh>
#include <hedgerow/data/detail/page/binning.hpp>

namespace hedgerow::inline v1::detail {

/// For up to 32 features whose coarse codes take one byte, so that a feature's number is also its coarse offset. A
/// thread takes a whole row. It loads and stores 16 bytes at a time, and a warp's codes of one column are contiguous.
struct NarrowCoarsening {
  static constexpr int threads = 1024, most_features = 32;
  static constexpr int most_fine_words = 2 * most_features / 4;

  /// Where a feature's fine code lies in a thread's staged row, and its part of the table.
  struct alignas(16) Source {
    unsigned word, shift, mask, first_cell;
  };

  /// Registers cannot be indexed at run time, so each thread stages its fine row in shared memory.
  struct Shared {
    Source sources[most_features];
    unsigned staged[most_fine_words][threads];
  };

  /// The coarse code of each fine cell follows the rest.
  static Index shared_bytes(const CoarsenCodes& work) { return Index{sizeof(Shared)} + work.fine.layout.cells; }

  static bool fits(const Cuda& gpu, const CoarsenCodes& work) {
    const Index features = length(work.coarse.features);
    return features <= most_features && work.coarse.narrow_features == features &&
           shared_bytes(work) <= gpu.shared_bytes();
  }

  __device__ static void prepare(const CoarsenCodes& work, Shared& shared, std::uint8_t* coarse_codes) {
    for (Index feature = 0; feature < length(work.coarse.features); ++feature) {
      const FeatureBins from = work.fine.layout.features[feature];
      const Index first_coarse = work.coarse.features[feature].first_cell;
      for (Index cell = from.first_cell + threadIdx.x; cell < from.first_cell + from.codes; cell += threads)
        coarse_codes[cell] = static_cast<std::uint8_t>(work.table[cell] - first_coarse);
      const auto offset = static_cast<unsigned>(from.offset), first_cell = static_cast<unsigned>(from.first_cell);
      if (threadIdx.x == 0)
        shared.sources[feature] = Source{offset / 4, offset % 4 * 8, from.wide() ? 0xffffU : 0xffU, first_cell};
    }
    __syncthreads();
  }

  __device__ static void stage(const PageView& fine, Index row, Shared& shared) {
    const auto* pieces = reinterpret_cast<const uint4*>(fine.by_row + row * fine.layout.row_bytes);
    uint4 loaded[most_fine_words / 4];
#pragma unroll
    for (Index piece = 0; piece < most_fine_words / 4; ++piece)
      loaded[piece] = 16 * piece < fine.layout.row_bytes ? __ldg(pieces + piece) : uint4{};
#pragma unroll
    for (Index piece = 0; piece < most_fine_words / 4; ++piece) {
      shared.staged[4 * piece][threadIdx.x] = loaded[piece].x;
      shared.staged[4 * piece + 1][threadIdx.x] = loaded[piece].y;
      shared.staged[4 * piece + 2][threadIdx.x] = loaded[piece].z;
      shared.staged[4 * piece + 3][threadIdx.x] = loaded[piece].w;
    }
  }
};

template <class Layout>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(Layout::threads)
    narrow_coarsening_kernel(CoarsenCodes work, std::uint8_t* columns) {
  extern __shared__ uint4 coarsening_memory[];
  auto& shared = *reinterpret_cast<typename Layout::Shared*>(coarsening_memory);
  auto* coarse_codes = reinterpret_cast<std::uint8_t*>(&shared + 1);
  Layout::prepare(work, shared, coarse_codes);

  const auto features = static_cast<int>(length(work.coarse.features));
  for (Index row = thread_in_grid(); row < work.fine.rows; row += threads_in_grid()) {
    Layout::stage(work.fine, row, shared);
    unsigned words[Layout::most_features / 4] = {};
    std::uint8_t* in_column = columns + row;
#pragma unroll
    for (int feature = 0; feature < Layout::most_features; ++feature) {
      if (feature >= features) break;
      const typename Layout::Source source = shared.sources[feature];
      const unsigned fine_code = shared.staged[source.word][threadIdx.x] >> source.shift & source.mask;
      const std::uint8_t code = coarse_codes[source.first_cell + fine_code];
      words[feature / 4] |= unsigned{code} << feature % 4 * 8;
      *in_column = code;
      in_column += work.fine.rows;
    }
    auto* out = reinterpret_cast<uint4*>(work.rows + row * work.coarse.row_bytes);
    out[0] = uint4{words[0], words[1], words[2], words[3]};
    if (work.coarse.row_bytes > 16) out[1] = uint4{words[4], words[5], words[6], words[7]};
  }
}

}  // namespace hedgerow::inline v1::detail
