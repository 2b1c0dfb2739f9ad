// A dataset that has been read once: all but its features are in backend memory, and its shape is known.
#pragma once

#include <cstdint>
#include <optional>

#include <hedgerow/data/binned_matrix.hpp>
#include <hedgerow/data/detail/input/narrowing/scan.hpp>
#include <hedgerow/data/detail/input/target_columns.hpp>
#include <hedgerow/data/detail/input/translation.hpp>
#include <hedgerow/data/quantile_sketch.hpp>

namespace hedgerow::inline v1::detail {

struct WriteLineBegin {
  SparseLines lines;
  Index* begins;
  HEDGEROW_HOST_DEVICE void operator()(Index line) const { begins[line] = lines.begin(line); }
};

/// Nothing here calls the collective. It borrows the dataset, until `release`.
template <Backend BackendT>
class CheckedData {
 public:
  /// It is given rows and their weights.
  using Visit = FunctionRef<const RowBatch&, const InputView&>;

  /// Shows the values to `narrowing`, if that is given. Blocks.
  CheckedData(DeviceContext<BackendT>& context, const Dataset& data, NarrowingCheck* narrowing = nullptr)
      : context_(&context), data_(&data) {
    require(!data.batches || (data.features.rows() == 0 && TargetShape::of(views_of(data)) == TargetShape{}),
            "there are both batches and views: give one or the other");
    require(!data.bins || (data.features.rows() == 0 && !data.batches),
            "there are both bins and features or batches: give the bins in place of those");
    shape_.entries = 0;
    for_each_source_batch([&](const Batch& batch) {
      take(batch);
      if (narrowing && !data.bins) NarrowingScan<BackendT>(context, *narrowing).add(batch.features, batch.weights);
    });
    targets_.finish();
    // Each pass needs the rows in order, so a matrix that is stored by column is transposed once.
    if (const SparseView* sparse = data.features.sparse();
        sparse && sparse->by_column && shape_.rows > 0 && columns_ > 0) {
      transposed_rows_ = transposed_.emplace(context, *sparse).rows_from(0);
    }
  }

  /// Negative if there are no rows, since such a rank need not know.
  Index columns() const { return columns_; }
  bool sparse() const { return shape_.entries.has_value(); }
  Index rows() const { return shape_.rows; }
  const PageShape& shape() const { return shape_; }

  /// Whether reading the rows again costs no more than the values that are read.
  bool in_place() const {
    return data_ != nullptr && !data_->batches && data_->features.dense() &&
           data_->features.memory() == BackendT::memory;
  }

  Targets targets() const { return targets_.targets(); }
  TargetColumns<BackendT>& target_columns() { return targets_; }

  /// From now on the rows have the schema's features and codes. `own` are the lists that they were coded with. Blocks.
  void read_by(const Schema& schema, const Categories& own) {
    translation_.emplace(translator(*context_, own, schema));
  }

  /// From now on the schema's codes are rewritten in their turn. Blocks.
  void recode(Recoding recoding, const Schema& schema, const RowFolds& folds = {}) {
    recoder_.emplace(*context_, std::move(recoding), schema.feature_names, folds);
  }
  void stop_recoding() { recoder_.reset(); }

  /// Reads the rows again, in order. If they are not the same, that is an InputError. Blocks.
  void for_each_batch(const Visit& visit) const { read_through(recoder_ ? &*recoder_ : nullptr, visit); }

  /// The same in the forms that a caller's own code reads.
  void for_each_features(FunctionRef<const Features&, const InputView&> visit) const {
    for_each_batch([&](const RowBatch& batch, const InputView& weights) {
      if (!batch.is_sparse) return visit(batch.dense, weights);
      Buffer<Index, BackendT> offsets(*context_, batch.rows + 1);
      context_->for_each(offsets.size(), WriteLineBegin{batch.sparse, offsets.data()});
      visit(SparseView{batch.rows, batch.columns, offsets.data(), batch.sparse.indices, batch.sparse.values, false,
                       true, batch.sparse.absent},
            weights);
      context_->synchronize();
    });
  }

  /// Gives a sketch one pass. The first pass reads no dense value, so none is fetched for it. No pass reads a
  /// categorical feature, so the rows are recoded only if that replaces some by statistics.
  void push_to(QuantileSketch<BackendT>& sketch, Index features, bool first_pass) const {
    if (first_pass && !sparse()) return sketch.push_batch(RowBatch{rows(), features}, weights_of(0, rows()));
    read_through(recoder_ && recoder_->has_statistics() ? &*recoder_ : nullptr,
                 [&](const RowBatch& batch, const InputView& weights) { sketch.push_batch(batch, weights); });
  }

  /// Blocks.
  BinnedMatrix<BackendT> bin(const BinLayout<BackendT>& layout, const Paging& paging = {}) const {
    BinnedMatrix<BackendT> matrix(*context_, layout, shape_, paging);
    for_each_batch([&](const RowBatch& batch, const InputView&) { matrix.append_batch(batch); });
    return matrix;
  }

  /// Lets go of the dataset, and keeps the targets.
  void release() {
    data_ = nullptr;
    transposed_.reset();
    translation_.reset();
    recoder_.reset();
  }

 private:
  static constexpr std::string_view changed = "the source must give the same rows on every pass, but it now ";

  static void apply(const Recoder<BackendT>* recoder, const RowBatch& batch, Index first_row, const VisitBatch& visit) {
    if (recoder == nullptr) return visit(first_row, batch);
    recoder->apply(batch, first_row, [&](Index offset, const RowBatch& part) { visit(first_row + offset, part); });
  }

  void read_through(const Recoder<BackendT>* recoder, const Visit& visit) const {
    require(data_ != nullptr, "the features have been released");
    require(!data_->bins, "this needs the features' own values, which bins do not keep: give the features instead");
    Index rows = 0;
    std::uint64_t hash = 0;
    const auto visit_recoded = [&](Index first_row, const RowBatch& part) {
      visit(part, weights_of(first_row, part.rows));
    };
    const auto visit_translated = [&](Index first_row, const RowBatch& part) {
      apply(recoder, part, first_row, visit_recoded);
    };
    const auto visit_part = [&](Index first, const RowBatch& part) {
      if (data_->batches) hash += fingerprint(*context_, {part, InputView(), rows + first});
      apply(translation_ ? &*translation_ : nullptr, part, rows + first, visit_translated);
    };
    if (transposed_) return visit_part(0, {shape_.rows, columns_, true, InputView(), transposed_rows_});
    for_each_source_batch([&](const Batch& batch) {
      const Index count = batch.features.rows();
      if (count == 0) return;
      require(rows + count <= shape_.rows && batch.features.columns() == columns_, changed,
              "has more rows or other columns");
      detail::for_each_batch(*context_, batch.features, visit_part);
      if (data_->batches) hash += targets_fingerprint(batch, rows);
      rows += count;
    });
    require(rows == shape_.rows, changed, "has ", rows, " rows where it had ", shape_.rows);
    require(hash == fingerprint_, changed, "has other values, or has them in another order");
  }

  InputView weights_of(Index first, Index count) const {
    const std::span<const float> weights = targets().weights;
    return weights.empty() ? InputView() : row_major(weights.data() + first, count, 1, BackendT::memory);
  }

  void for_each_source_batch(FunctionRef<const Batch&> take_batch) const {
    if (!data_->batches) return take_batch(views_of(*data_));
    data_->batches([&](const Batch& batch) {
      take_batch(batch);
      context_->synchronize();  // the source may now reuse its memory
    });
  }

  void take(const Batch& batch) {
    const Index rows = batch.features.rows(), first = shape_.rows;
    require(rows >= 0 && batch.features.columns() >= 0, "features cannot be ", rows, " by ", batch.features.columns());
    require(rows == 0 || columns_ < 0 || batch.features.columns() == columns_, "the batch from row ", first, " has ",
            batch.features.columns(), " features, but those before it have ", columns_);
    targets_.append(batch);
    if (rows == 0) return;
    columns_ = batch.features.columns();
    const PageShape more = PageShape::of(batch.features);
    require(!more.entries || !shape_.entries || first == 0 || more.absent == shape_.absent, "the batch from row ",
            first, " gives absent entries another meaning than those before it");
    shape_ = {first + rows,
              more.entries && shape_.entries ? std::optional(*shape_.entries + *more.entries) : std::nullopt,
              more.absent};
    if (!data_->batches) return;
    detail::for_each_batch(*context_, batch.features, [&](Index offset, const RowBatch& part) {
      fingerprint_ += fingerprint(*context_, {part, InputView(), first + offset});
    });
    fingerprint_ += targets_fingerprint(batch, first);
  }

  /// Of the labels and weights. The factor keeps it apart from the fingerprint of features that have the same values.
  std::uint64_t targets_fingerprint(const Batch& batch, Index first_row) const {
    TargetColumns<BackendT> copy(*context_);
    copy.append(Batch{batch.features, batch.labels, batch.weights});
    const Targets read = copy.targets();
    const RowBatch labels{read.rows(), read.labels.columns, false, read.labels};
    const InputView weights = row_major(read.weights.data(), length(read.weights), 1, BackendT::memory);
    return 3 * fingerprint(*context_, {labels, weights, first_row});
  }

  DeviceContext<BackendT>* context_;
  const Dataset* data_;
  PageShape shape_;
  Index columns_ = -1;
  std::uint64_t fingerprint_ = 0;
  TargetColumns<BackendT> targets_{*context_};
  std::optional<SparseRows<BackendT>> transposed_;
  SparseLines transposed_rows_;
  std::optional<Recoder<BackendT>> translation_, recoder_;
};

}  // namespace hedgerow::inline v1::detail
