// Showing a NarrowingCheck the values of features in any form and memory.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/input/narrowing/hashing.hpp>
#include <hedgerow/data/detail/input/sparse_rows.hpp>
#include <hedgerow/data/narrowing_check.hpp>

namespace hedgerow::inline v1::detail {

/// Reads wide values in the memory where they lie: a sample, and then all those of the columns that it leaves in doubt.
template <Backend BackendT>
class NarrowingScan {
 public:
  NarrowingScan(DeviceContext<BackendT>& context, NarrowingCheck& check) : context_(context), check_(check) {}

  /// The weights are empty or one column, in either memory. Floats are not read at all. Blocks.
  void add(const Features& features, const InputView& weights) {
    if (const NarrowingCheck* earlier = features.narrowing()) return check_.merge(*earlier);
    if (features.rows() <= 0 || features.columns() <= 0 || features.columns() > Cuts::most_features) return;
    const SparseView* sparse = features.sparse();
    HostArray<WideColumn> columns = wide_columns(features);
    if (sparse ? !sparse->values.holds_doubles() : columns.empty()) return;
    memory_ = features.memory();
    check_.cover(features.columns());
    ListHashes cells;
    cells.weights = beside_features(weights);
    if (sparse) {
      check_sparse_view(context_, *sparse);
      cells.sparse = *sparse;
      return add_as_lists(cells, sparse->values.rows(), check_);
    }
    if (features.rows() >= 8 * sample_rows) columns = add_samples(columns, cells.weights, features.rows());
    if (columns.empty()) return;
    if (!on_backend()) return count_on_host(columns, cells.weights, features.rows());
    cells = list_of(columns, cells.weights);
    if (features.rows() < ValueCounts::most_listed) return add_as_lists(cells, features.rows() * cells.width, check_);
    count_on_backend(columns, cells, features.rows());
  }

 private:
  static constexpr Index most_cells = Index{1} << 20;  // of a list or of tables at once: at most 16 MiB
  static constexpr Index band_rows = 256, sample_rows = 4096;

  /// A sample that clears its column stands for all the rows. Returns the other columns.
  HostArray<WideColumn> add_samples(const HostArray<WideColumn>& columns, const InputView& weights, Index rows) {
    ListHashes cells = list_of(columns, weights);
    cells.stride = rows / sample_rows;
    NarrowingCheck samples;
    samples.cover(check_.features());
    add_as_lists(cells, rows / cells.stride * cells.width, samples);
    HostArray<bool> cleared(columns.size());
    const auto judge = [&](Share share) {
      NarrowingRule rule(NarrowingRule::most_bins);
      for (Index at = share.begin; at < share.end; ++at) {
        const ValueCounts& sample = samples[columns[at].feature];
        cleared[at] = rule.clears(sample);
        if (!cleared[at]) continue;
        HostArray<std::int64_t> tables(ValueHash::cells);
        sample.add_to(tables.data());
        check_[columns[at].feature].add_cells(tables.data(), cells.stride);
      }
    };
    host(sample_rows * cells.width).for_each_share(cells.width, judge, 1);
    HostArray<WideColumn> doubtful;
    for (Index at = 0; at < cells.width; ++at) {
      if (!cleared[at]) doubtful.push_back(columns[at]);
    }
    return doubtful;
  }

  ListHashes list_of(const HostArray<WideColumn>& columns, const InputView& weights) {
    return ListHashes{.columns = on_backend() ? copy_to_backend(columns) : columns.data(),
                      .width = length(columns),
                      .weights = weights};
  }

  bool on_backend() const { return memory_ == BackendT::memory && !std::same_as<BackendT, Cpu>; }

  /// A device's context has no threads on the host, so much work starts some.
  Cpu& host([[maybe_unused]] Index cells) {
    if constexpr (std::same_as<BackendT, Cpu>) {
      return context_.backend();
    } else {
      const bool few = cells < Tuning::least_threaded_cells;
      std::optional<Cpu>& own = few ? one_thread_ : all_threads_;
      return own ? *own : own.emplace(Cpu::Options{.threads = few ? 1 : 0});
    }
  }

  HostArray<WideColumn> wide_columns(const Features& features) {
    HostArray<WideColumn> columns;
    if (const ColumnarView* table = features.columnar()) {
      check_columnar_view(context_, *table);
      for (Index feature = 0; feature < features.columns(); ++feature) {
        const ColumnView& column = table->columns[feature];
        if (WideColumn::is_wide(column.element)) columns.push_back(WideColumn{column, feature});
      }
    } else if (const InputView* matrix = features.dense(); matrix && matrix->holds_doubles()) {
      check_view(context_, *matrix, "features");
      for (Index feature = 0; feature < features.columns(); ++feature) {
        const ColumnView column{matrix->double_at(0, feature), Element::float64, nullptr, 0, matrix->row_stride()};
        columns.push_back(WideColumn{column, feature});
      }
    }
    return columns;
  }

  InputView beside_features(const InputView& weights) {
    if (weights.empty() || weights.memory() == memory_) return weights;
    weights_.reset(weights.rows());
    pack(context_, weights, weights_.data());
    if (memory_ == BackendT::memory) return row_major(weights_.data(), weights.rows(), 1, memory_);
    host_weights_ = download(context_, weights_);
    return host_weights_;
  }

  /// They must not change until the next blocking call.
  const WideColumn* copy_to_backend(const HostArray<WideColumn>& columns) {
    columns_.reset(divide_up(length(columns) * Index{sizeof(WideColumn)}, 8));
    context_.copy(columns.data(), length(columns), reinterpret_cast<WideColumn*>(columns_.data()));
    return reinterpret_cast<const WideColumn*>(columns_.data());
  }

  /// A task takes some neighbouring columns, and goes down one at a time in bands of rows that stay in the cache.
  void count_on_host(const HostArray<WideColumn>& columns, const InputView& weights, Index rows) {
    constexpr Index task_columns = 16, task_rows = Index{1} << 16;
    const Index groups = divide_up(length(columns), task_columns);
    Cpu& cpu = host(rows * length(columns));
    std::mutex mutex;
    cpu.for_each_task(groups * divide_up(rows, task_rows), [&](Index task, int) {
      const Index first = task % groups * task_columns, width = min(task_columns, length(columns) - first);
      const Index begin = task / groups * task_rows, end = min(begin + task_rows, rows);
      ValueCounts counts[task_columns];
      for (Index row = begin; row < end; row += band_rows) {
        for (Index at = 0; at < width; ++at)
          count_band(columns[first + at], weights, row, min(band_rows, end - row), cpu.vectors(), counts[at]);
      }
      const std::lock_guard lock(mutex);
      for (Index at = 0; at < width; ++at) check_[columns[first + at].feature].merge(counts[at]);
    });
  }

  /// In several loops, so that the loads overlap and the hashing runs in vectors. A sample leaves a column in doubt
  /// mostly because one value fills it, so the band's first value is hashed only once.
  static void count_band(WideColumn column, const InputView& weights, Index first, Index rows, Vectors vectors,
                         ValueCounts& counts) {
    WideValue values[band_rows];
    ValueHash hashes[band_rows];
    if (const ColumnView& view = column.view; view.element == Element::float64 && view.validity == nullptr) {
      for (Index at = 0; at < rows; ++at)
        values[at] = column.read<double, double>((view.offset + first + at) * view.stride);
    } else {
      for (Index at = 0; at < rows; ++at) values[at] = column(first + at);
    }
    const WideValue usual = values[0];
    Index alike = 0, others = 0;
    for (Index at = 0; at < rows; ++at) {
      if (!weights.empty() && !(weights(first + at) > 0)) continue;
      const WideValue value = values[at];
      const Index same = ((bits_of(value.nearest) ^ bits_of(usual.nearest)) | (value.rest ^ usual.rest)) == 0 ? 1 : 0;
      values[others] = value;
      others += 1 - same;
      alike += same;
    }
    vectorised(vectors, [&values, &hashes, others] {
      for (Index at = 0; at < others; ++at) hashes[at] = values[at].hash();
    });
    counts.add(std::span<const ValueHash>(hashes, others));
    counts.add(usual.hash(), alike);
  }

  void count_on_backend(const HostArray<WideColumn>& columns, const ListHashes& cells, Index rows) {
    constexpr Index group = most_cells / ValueHash::cells;
    Buffer<std::int64_t, BackendT> tables(context_);
    for (Index first = 0; first < cells.width; first += group) {
      const Index width = min(group, cells.width - first);
      tables.reset(width * ValueHash::cells);
      fill(context_, tables, 0);
      context_.for_each_share(rows * width,
                              CountColumns<BackendT>{cells.columns + first, width, cells.weights, tables.data()});
      const HostArray<std::int64_t> sums = download(context_, tables);
      for (Index at = 0; at < width; ++at) check_[columns[first + at].feature].add_cells(&sums[at * ValueHash::cells]);
    }
  }

  /// Each of the host's threads takes the values of its own features from the list.
  void add_as_lists(ListHashes cells, Index total, NarrowingCheck& check) {
    Cpu& cpu = host(total);
    HostArray<FeatureHash> list(min(most_cells, total));
    Buffer<FeatureHash, BackendT> near(context_);
    if (on_backend()) near.reset(length(list));
    cells.list = on_backend() ? near.data() : list.data();
    for (; cells.first < total; cells.first += most_cells) {
      const Index count = min(most_cells, total - cells.first);
      if (on_backend()) {
        context_.for_each_share(count, cells);
        context_.copy(near.data(), count, list.data());
        context_.synchronize();
      } else {
        cpu.for_each_share(count, cells, 4096);
      }
      const Index parts = std::bit_floor(static_cast<unsigned>(cpu.workers()));
      cpu.for_each_task(parts, [&](Index task, int) {
        for (Index at = 0; at < count; ++at) {
          const auto [feature, hash] = list[at];
          if ((feature & (parts - 1)) == task && hash.counts()) check[feature].add(hash);
        }
      });
    }
  }

  DeviceContext<BackendT>& context_;
  NarrowingCheck& check_;
  Memory memory_ = Memory::host;
  std::optional<Cpu> one_thread_, all_threads_;
  HostArray<float> host_weights_;
  Buffer<float, BackendT> weights_{context_};
  Buffer<std::int64_t, BackendT> columns_{context_};
};

/// A check of these features alone, to be kept with their copy as floats. The weights have not been checked. Blocks.
template <Backend BackendT>
NarrowingCheck narrowing_of(DeviceContext<BackendT>& context, const Features& features, const InputView& weights) {
  check_view(context, weights, "weights");
  require(weights.empty() || (weights.rows() == features.rows() && weights.columns() == 1), "there are ",
          features.rows(), " rows but ", weights.rows(), " by ", weights.columns(), " weights: give one a row");
  NarrowingCheck check;
  NarrowingScan<BackendT>(context, check).add(features, weights);
  return check;
}

}  // namespace hedgerow::inline v1::detail
