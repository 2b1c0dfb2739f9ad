// Binning dense rows on the CPU, a block at a time, so that a feature's cuts stay in the first-level cache.
#pragma once

#include <cstdint>
#include <utility>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/data/detail/page/binning.hpp>
#include <hedgerow/data/detail/page/row_index.hpp>
#include <hedgerow/data/detail/value_block.hpp>

namespace hedgerow::inline v1::detail {

class BlockBinner {
 public:
  void bin(const BinDenseRows<Cpu>& work, Index first_row, Index first_feature, Vectors vectors) {
    const Binner<Cpu>& binner = work.binner;
    const Index rows = min(ValueBlock::most_rows, binner.batch.rows - first_row);
    const auto features = binner.layout.features.subspan(
        first_feature, min(ValueBlock::most_features, binner.batch.columns - first_feature));
    block_.load(binner.batch.dense, first_row, rows, first_feature, length(features));
    const Index row_bytes = binner.layout.row_bytes;
    std::uint8_t* page = work.rows + first_row * row_bytes;

    for (Index k = 0; k < length(features); ++k) {
      const FeatureBins bins = features[k];
      const float* column = block_.values[k];
      bool doubtful = true;
      if (bins.categorical) {
        for (Index row = 0; row < rows; ++row)
          codes_[k][row] = static_cast<std::uint16_t>(bins.code_of_category(column[row]));
      } else {
        doubtful = block_.find_keys(k, rows, keys_, vectors);  // whether any is infinite
        find_codes(binner.layout.cuts + bins.first_cell, bins.codes, rows, codes_[k]);
      }
      for (Index row = 0; doubtful && row < rows; ++row)
        binner.check(first_row + row, first_feature + k, bins, column[row], codes_[k][row]);
    }
    for (Index first = 0; first < rows; first += written_rows) {
      for (Index k = 0; k < length(features); ++k) {
        const FeatureBins bins = features[k];
        for (Index row = first, end = min(rows, first + written_rows); row < end; ++row)
          store_code(page + row * row_bytes + bins.offset, codes_[k][row], bins.wide());
      }
    }
  }

 private:
  static constexpr Index written_rows = 32;  // their lines of the page stay in cache from one feature to the next

  /// Only present values are searched, eight side by side.
  void find_codes(const Key* cuts, Index codes, Index rows, std::uint16_t* found) {
    Index count = 0;
    for (Index row = 0; row < rows; ++row) {
      const Key key = keys_[row];
      found[row] = 0;
      keys_[count] = key;
      present_[count] = static_cast<std::uint16_t>(row);
      count += static_cast<Index>(key != ValueBlock::missing_key);
    }
    if (count == 0) return;
    for (; count % 8 != 0; ++count) keys_[count] = keys_[0], present_[count] = present_[0];
    [&]<int... Search>(std::integer_sequence<int, Search...>) {
      for (Index first = 0; first < count; first += 8) {
        const Key* at[] = {(static_cast<void>(Search), cuts + 1)...};
        for (Index range = codes - 1; range > 1; range -= range / 2)
          ((at[Search] = at[Search][range / 2] <= keys_[first + Search] ? at[Search] + range / 2 : at[Search]), ...);
        ((found[present_[first + Search]] = static_cast<std::uint16_t>(at[Search] - cuts)), ...);
      }
    }(std::make_integer_sequence<int, 8>());
  }

  ValueBlock block_;
  Key keys_[ValueBlock::most_rows];
  std::uint16_t present_[ValueBlock::most_rows];
  std::uint16_t codes_[ValueBlock::most_features][ValueBlock::most_rows + 32];
};

template <std::same_as<Cpu> BackendT>
struct BinningLoop<BackendT> : ReferenceBinningLoop<Cpu> {
  static void bin(DeviceContext<Cpu>& context, const BinDenseRows<Cpu>& work) {
    Cpu& cpu = context.backend();
    const RowBatch& batch = work.binner.batch;
    // Two tasks must not write one line of the cache, so each takes whole rows unless they are very long.
    constexpr Index task_features = 16 * ValueBlock::most_features;
    const Index parts = divide_up(batch.columns, task_features),
                count = divide_up(batch.rows, ValueBlock::most_rows) * parts;
    Buffer<BlockBinner, Cpu> binners(context, min<Index>(cpu.workers(), count));
    cpu.for_each_task(count, [&](Index task, int worker) {
      const Index first = task % parts * task_features, end = min(batch.columns, first + task_features);
      for (Index feature = first; feature < end; feature += ValueBlock::most_features)
        binners.data()[worker].bin(work, task / parts * ValueBlock::most_rows, feature, cpu.vectors());
    });
  }

  static void coarsen(DeviceContext<Cpu>& context, const CoarsenCodes& shared) {
    for_each_block(context, shared.fine.rows, length(shared.coarse.features),
                   [&shared](Index feature, Index begin, Index end) {
                     const CoarsenCodes work = shared;  // stores of bytes could alias the members
                     const FeatureBins from = work.fine.layout.features[feature], to = work.coarse.features[feature];
                     for (Index row = begin; row < end; ++row) work.coarsen(row, from, to);
                   });
  }

  static void copy_to_columns(DeviceContext<Cpu>& context, const CopyToColumns& shared, Index rows) {
    for_each_block(context, rows, length(shared.page.layout.features),
                   [&shared](Index feature, Index begin, Index end) {
                     const CopyToColumns work = shared;
                     const FeatureBins bins = work.page.layout.features[feature];
                     for (Index at = begin; at < end; ++at) work.copy(work.first_row + at, bins, bins.wide());
                   });
  }

  static void index_rows(DeviceContext<Cpu>& context, const PageView& page, Buffer<std::uint32_t, Cpu>& ends,
                         Buffer<std::uint16_t, Cpu>& rows) {
    if (!is_worth_indexing(page)) return;
    const Index blocks = divide_up(page.rows, indexed_rows);
    rows.reset(page.entries);
    ends.reset(blocks * page.layout.cells);
    context.backend().for_each_task(blocks,
                                    [&](Index block, int) { index_block(page, block, ends.data(), rows.data()); });
  }

 private:
  /// Calls `loop(feature, begin, end)` for ranges of rows that stay in cache from one feature to the next.
  template <class Loop>
  static void for_each_block(DeviceContext<Cpu>& context, Index rows, Index features, const Loop& loop) {
    constexpr Index block_rows = 256;
    context.for_each_share(
        rows,
        [&](Share share) {
          run_portably([&] {
            for (Index begin = share.begin; begin < share.end; begin += block_rows) {
              for (Index feature = 0; feature < features; ++feature)
                loop(feature, begin, min(share.end, begin + block_rows));
            }
          });
        },
        block_rows);
  }
};

}  // namespace hedgerow::inline v1::detail
