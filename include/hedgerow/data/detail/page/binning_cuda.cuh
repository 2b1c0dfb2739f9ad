// Writing a dense page's codes on a GPU, with the cuts or the table of coarse codes in shared memory.
#pragma once

#include <cstdint>

#include <hedgerow/data/detail/feature_tiles.cuh>
#include <hedgerow/data/detail/page/binning.hpp>
#include <hedgerow/data/detail/page/coarsening_cuda.cuh>

namespace hedgerow::inline v1::detail {

template <class BackendT>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(FeatureTiles::threads)
    binning_kernel(FeatureTiles tiles, BinDenseRows<BackendT> work) {
  const Binner<BackendT>& binner = work.binner;
  const Index feature = tiles.feature();
  const FeatureBins bins = binner.layout.features[feature];
  const FeatureTable<Key> cuts = tiles.table<Key>();
  const unsigned searched = bins.categorical ? 1 : bins.codes;
  tiles.for_each_entry(searched, [&](unsigned code) { cuts[code] = binner.layout.cuts[bins.first_cell + code]; });
  __syncthreads();

  const auto load = [&](Index row) { return binner.batch.dense(row, feature); };
  tiles.for_each_row(load, [&](Index row, float value) {
    const Key key = key_of(value);
    unsigned code = 1;
    for (unsigned range = searched - 1; range > 1; range -= range / 2) {
      if (cuts[code + range / 2] <= key) code += range / 2;
    }
    if (bins.categorical) code = bins.code_of_category(value);
    if (is_missing(value)) code = 0;
    binner.check(row, feature, bins, value, code);
    store_code(work.rows + row * binner.layout.row_bytes + bins.offset, code, bins.wide());
  });
}

template <class Code>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(FeatureTiles::threads)
    coarsening_kernel(FeatureTiles tiles, CoarsenCodes work) {
  const FeatureBins from = work.fine.layout.features[tiles.feature()], to = work.coarse.features[tiles.feature()];
  const FeatureTable<Code> coarse_codes = tiles.table<Code>();
  tiles.for_each_entry(from.codes, [&](unsigned code) {
    coarse_codes[code] = static_cast<Code>(work.table[from.first_cell + code] - to.first_cell);
  });
  __syncthreads();

  // Two aligned bytes hold a code of either width, so the loads need no branch.
  const auto* pairs = reinterpret_cast<const std::uint16_t*>(work.fine.by_row) + from.offset / 2;
  const unsigned shift = from.offset % 2 * 8, mask = from.wide() ? 0xffff : 0xff;
  const auto load = [&](Index row) -> unsigned { return pairs[row * (work.fine.layout.row_bytes / 2)]; };
  tiles.for_each_row(load, [&](Index row, unsigned pair) {
    const unsigned code = coarse_codes[pair >> shift & mask];
    store_code(work.rows + row * work.coarse.row_bytes + to.offset, code, sizeof(Code) > 1 && to.wide());
  });
}

/// A thread loads its row 16 bytes at a time, where loading each code alone would fetch every sector many times.
struct CopyWholeRows {
  CopyToColumns work;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const PageView& page = work.page;
    const Index row = work.first_row + item, narrow = page.layout.narrow_features, end = end_of_codes(page.layout);
    for (Index first = 0; first < end; first += sizeof(uint4)) {
      const uint4 loaded = *reinterpret_cast<const uint4*>(page.by_row + row * page.layout.row_bytes + first);
      const unsigned words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
      for (int at = 0; at < 16; at += 2) {
        const Index offset = first + at;
        const unsigned pair = words[at / 4] >> at % 4 * 8;
        std::uint8_t* column = work.columns + offset * page.rows;
        if (offset < narrow) {
          column[row] = static_cast<std::uint8_t>(pair);
          if (offset + 1 < narrow) column[page.rows + row] = static_cast<std::uint8_t>(pair >> 8);
        } else if (offset < end) {
          reinterpret_cast<std::uint16_t*>(column)[row] = static_cast<std::uint16_t>(pair);
        }
      }
    }
  }
};

template <std::same_as<Cuda> BackendT>
struct BinningLoop<BackendT> : ReferenceBinningLoop<Cuda> {
  using Reference = ReferenceBinningLoop<Cuda>;

  static void bin(DeviceContext<Cuda>& context, const BinDenseRows<Cuda>& work) {
    Cuda& gpu = context.backend();
    const Index bytes = max<Index>(1, work.binner.layout.most_numeric_codes) * Index{sizeof(Key)};
    if (!FeatureTiles::fit(gpu, bytes)) return Reference::bin(context, work);
    const FeatureTiles tiles(gpu, work.binner.batch.rows, work.binner.batch.columns, bytes);
    gpu.launch(tiles.shape(), binning_kernel<Cuda>, tiles, work);
  }

  static void coarsen(DeviceContext<Cuda>& context, const CoarsenCodes& work) {
    Cuda& gpu = context.backend();
    const bool wide = work.coarse.narrow_features < length(work.coarse.features);
    const Index bytes = work.fine.layout.most_codes * (wide ? 2 : 1);
    if (!FeatureTiles::fit(gpu, bytes)) return Reference::coarsen(context, work);
    const FeatureTiles tiles(gpu, work.fine.rows, length(work.coarse.features), bytes);
    gpu.launch(tiles.shape(), wide ? coarsening_kernel<std::uint16_t> : coarsening_kernel<std::uint8_t>, tiles, work);
  }

  static bool coarsen_with_columns(DeviceContext<Cuda>& context, const CoarsenCodes& work, std::uint8_t* columns) {
    Cuda& gpu = context.backend();
    if (!NarrowCoarsening::fits(gpu, work)) return false;
    const Index blocks = divide_up(work.fine.rows, NarrowCoarsening::threads);
    const Cuda::Shape shape{min<Index>(blocks, gpu.properties().multiProcessorCount), NarrowCoarsening::threads,
                            static_cast<std::size_t>(NarrowCoarsening::shared_bytes(work))};
    gpu.launch(shape, narrow_coarsening_kernel<NarrowCoarsening>, work, columns);
    return true;
  }

  static void copy_to_columns(DeviceContext<Cuda>& context, const CopyToColumns& work, Index rows) {
    context.for_each(rows, CopyWholeRows{work});
  }
};

}  // namespace hedgerow::inline v1::detail
