// Dense rows dealt out to a GPU's blocks, each of which takes a few neighbouring features of a slice of the rows. So a
// table for those features fits in its shared memory, and each thread keeps to one of them.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/backend/cuda.cuh>

namespace hedgerow::inline v1::detail {

/// The tables of a tile's features are interleaved in shared memory, so that the lanes of a warp use different banks.
template <class Entry>
struct FeatureTable {
  Entry* first;
  unsigned stride;

  __device__ Entry& operator[](unsigned entry) const {
    const unsigned place = entry * stride;
    return first[place];
  }
};

class FeatureTiles {
 public:
  static constexpr int threads = 1024;

  static bool fit(const Cuda& gpu, Index bytes_each) { return bytes_each <= gpu.shared_bytes(); }

  /// Each feature's table takes `bytes_each`, which must fit.
  FeatureTiles(const Cuda& gpu, Index rows, Index features, Index bytes_each) : rows_(rows), features_(features) {
    while (width_ < min<Index>(features, warp_size) && fit(gpu, Index{2} * width_ * bytes_each)) width_ *= 2;
    tiles_ = static_cast<unsigned>(divide_up(features, width_));
    // One wave of blocks where the tiles divide the multiprocessors well, else enough to hide a ragged last one.
    const Index blocks = Index{gpu.properties().multiProcessorCount} * (tiles_ > 8 ? 4 : 1);
    const Index least_rows = Index{16} * threads / width_;  // fewer are not worth a table
    slice_rows_ = max(least_rows, divide_up(rows, max<Index>(1, blocks / tiles_)));
    const auto slices = max<Index>(1, divide_up(rows, slice_rows_));
    shape_ = Cuda::Shape{tiles_ * slices, threads, static_cast<std::size_t>(width_ * bytes_each)};
  }

  /// Neighbouring blocks take different tiles of the same rows, which they then find in the cache.
  Cuda::Shape shape() const { return shape_; }

  /// The last tile may have threads without a feature. They repeat the last one, and are given no rows.
  __device__ Index feature() const { return min(column(), features_ - 1); }

  /// That of this thread's feature.
  template <class Entry>
  __device__ FeatureTable<Entry> table() const {
    extern __shared__ std::uint32_t feature_tables[];
    return {reinterpret_cast<Entry*>(feature_tables) + threadIdx.x % width_, width_};
  }

  /// Divides the entries of a feature's table among its threads.
  template <class Visit>
  __device__ void for_each_entry(unsigned entries, Visit visit) const {
    if (column() >= features_) return;
    for (unsigned entry = threadIdx.x / width_; entry < entries; entry += threads / width_) visit(entry);
  }

  /// Calls `use(row, load(row))` for this thread's rows. Several loads go ahead of their uses, to wait together.
  template <class Load, class Use>
  __device__ void for_each_row(Load load, Use use) const {
    constexpr int at_once = 8;
    if (column() >= features_) return;
    const Index first = blockIdx.x / tiles_ * slice_rows_, end = min(rows_, first + slice_rows_);
    const Index step = threads / width_;
    Index row = first + threadIdx.x / width_;
    for (; row + (at_once - 1) * step < end; row += at_once * step) {
      decltype(load(row)) loaded[at_once];
#pragma unroll
      for (int k = 0; k < at_once; ++k) loaded[k] = load(row + k * step);
#pragma unroll
      for (int k = 0; k < at_once; ++k) use(row + k * step, loaded[k]);
    }
    for (; row < end; row += step) use(row, load(row));
  }

 private:
  __device__ Index column() const { return Index{blockIdx.x % tiles_} * width_ + threadIdx.x % width_; }

  Index rows_, features_, slice_rows_ = 0;
  unsigned width_ = 1, tiles_ = 0;
  Cuda::Shape shape_;
};

}  // namespace hedgerow::inline v1::detail
