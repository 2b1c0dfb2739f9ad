// Copying all of a rank's rows but their features to backend memory, batch by batch.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <hedgerow/backend/detail/transfer.hpp>
#include <hedgerow/core/detail/keyed.hpp>
#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/data/dataset.hpp>
#include <hedgerow/data/detail/input/weights.hpp>
#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

/// How many columns of each kind there are. Batches and ranks that have rows must agree on it.
struct TargetShape {
  static constexpr int kinds = 6;
  static constexpr const char* names[kinds] = {"labels", "weights", "upper_labels", "base_margin", "groups", "row_ids"};

  Index labels = 0, weights = 0, upper_labels = 0, base_margin = 0, groups = 0, row_ids = 0;

  static TargetShape of(const Batch& batch) {
    const auto width = [](const InputView& view) { return view.empty() ? 0 : view.columns(); };
    return {width(batch.labels),      width(batch.weights),           width(batch.upper_labels),
            width(batch.base_margin), batch.groups.rows != 0 ? 1 : 0, batch.row_ids.rows != 0 ? 1 : 0};
  }

  Index operator[](int kind) const {
    const Index widths[kinds] = {labels, weights, upper_labels, base_margin, groups, row_ids};
    return widths[kind];
  }

  bool operator==(const TargetShape&) const = default;
};

/// Ids that the host can read: in place if they are in its memory, and otherwise in a copy.
class HostIds {
 public:
  /// Blocks.
  template <Backend BackendT>
  HostIds(DeviceContext<BackendT>& context, const IdView& view, Index rows, std::string_view what)
      : ids_(view.ids), size_(view.rows) {
    if (view.rows == 0) return;
    require(view.rows == rows, "there are ", rows, " rows but ", view.rows, " ", what, ": give one for each row");
    context.check_placement(view.ids.data(), view.memory, what);
    if (view.memory == Memory::host) return;
    copy_ = download(context, static_cast<const std::int32_t*>(ids_.data()), ids_.wide() ? 2 * rows : rows);
    ids_ = IndexView(copy_.data(), ids_.wide());
  }

  Index size() const { return size_; }
  Index operator[](Index row) const { return ids_[row]; }

 private:
  IndexView ids_;
  Index size_;
  HostArray<std::int32_t> copy_;
};

/// An interval of times that is open on the left begins at 0.
struct BeginAtZero {
  float* labels;
  HEDGEROW_HOST_DEVICE void operator()(Index at) const {
    if (labels[at] < -largest_float) labels[at] = 0;
  }
};

struct DivideBy {
  float* values;
  float unit;
  HEDGEROW_HOST_DEVICE void operator()(Index at) const { values[at] = (Real(values[at]) / unit).to_float(); }
};

struct CopyRow {
  MatrixView<const float> from;
  MatrixView<float> to;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index column = 0; column < from.columns; ++column) to(row, column) = from(row, column);
  }
};

template <Backend BackendT>
class TargetColumns {
 public:
  explicit TargetColumns(DeviceContext<BackendT>& context) : context_(&context) {}

  /// Blocks.
  void append(const Batch& batch) {
    const Index rows = batch.features.rows();
    if (rows > 0) check_shape(TargetShape::of(batch));
    append_floats(batch.labels, rows, "labels", true, labels_);
    if (!batch.weights.empty()) append_floats(batch.weights, rows, "weights", false, weights_);
    if (!batch.upper_labels.empty()) append_floats(batch.upper_labels, rows, "upper_labels", false, upper_labels_);
    if (!batch.base_margin.empty()) append_floats(batch.base_margin, rows, "base_margin", true, base_margin_);
    append_groups(HostIds(*context_, batch.groups, rows, "groups"));
    append_row_ids(HostIds(*context_, batch.row_ids, rows, "row_ids"));
    rows_ += rows;
  }

  /// Checks what holds for every objective. Blocks.
  void finish() {
    if (weights_.size() > 0) check_weights(*context_, row_major(weights_.data(), rows_, 1, BackendT::memory));
    if (upper_labels_.size() > 0) context_->for_each(labels_.size(), BeginAtZero{labels_.data()});
    check_labels(*context_, targets(), IsFinite{}, "every row needs a finite label. Correct it or drop the row");
    check_base_margin();
    close_groups();
    for (Buffer<float, BackendT>* cells : {&labels_, &weights_, &upper_labels_, &base_margin_}) trim(*cells);
    if (shape_.labels > 1) store_labels_by_target();
  }

  /// Tells a rank what only the others know: where its rows lie among theirs, and the labels' width if it has no rows.
  void place(Index first_row, Index label_columns) {
    first_row_ = first_row;
    shape_.labels = label_columns;
  }

  /// Collective. lambda and min_child_weight count in rows of weight 1. Weights that are all far below that, as those
  /// that add up to 1 are, would forbid every split. The largest is then taken as the unit.
  void scale_up_small_weights(const Team<BackendT>& team) {
    const float mine = context_->reduce(
        weights_.size(), WeightOf{row_major(weights_.data(), weights_.size(), 1, BackendT::memory)}, Maximum{}, 0.0F);
    const float largest = value_of(static_cast<Key>(team.all_reduce(Index{key_of(mine)}, Reduction::max)));
    if (largest > 0 && largest < 0.125F) context_->for_each(weights_.size(), DivideBy{weights_.data(), largest});
  }

  const TargetShape& shape() const { return shape_; }

  std::vector<Index> group_ids() const {
    std::vector<Index> ids(runs_.size());
    for (std::size_t group = 0; group < ids.size(); ++group) ids[group] = runs_[group].key;
    return ids;
  }

  Targets targets() const {
    return {by_target_ ? column_major(labels_.data(), rows_, shape_.labels, BackendT::memory)
                       : row_major(labels_.data(), rows_, shape_.labels, BackendT::memory),
            weights_.span(),
            upper_labels_.span(),
            group_starts_.span(),
            row_ids_.span(),
            first_row_};
  }

  /// It has no columns if there is none.
  MatrixView<const float> base_margin() const {
    return row_major(base_margin_.data(), rows_, shape_.base_margin, BackendT::memory);
  }

 private:
  void check_shape(const TargetShape& shape) {
    if (rows_ == 0) shape_ = shape;
    for (int kind = 0; kind < TargetShape::kinds; ++kind) {
      require(shape[kind] == shape_[kind], "the batch from row ", rows_, " has ", shape[kind], " columns of ",
              TargetShape::names[kind], ", but those before it have ", shape_[kind], ": give the same for all rows");
    }
  }

  void append_floats(const InputView& view, Index rows, std::string_view what, bool wide,
                     Buffer<float, BackendT>& cells) {
    check_view(*context_, view, what);
    require(view.rows() == rows && (rows == 0 || view.columns() == 1 || (wide && view.columns() > 1)), "there are ",
            rows, " rows but ", view.rows(), " by ", view.columns(), " ", what, ": give one for each row");
    const Index first = cells.size();
    cells.extend(first + rows * view.columns());
    if (rows > 0) pack(*context_, view, cells.data() + first);
  }

  void append_groups(const HostIds& ids) {
    for (Index row = 0; row < ids.size(); ++row) {
      if (runs_.empty() || runs_.back().key != ids[row]) runs_.push_back({ids[row], rows_ + row});
    }
  }

  void append_row_ids(const HostIds& given) {
    if (given.size() == 0) return;
    HostArray<Index> ids(given.size());
    for (Index row = 0; row < given.size(); ++row) ids[row] = given[row];
    row_ids_.extend(rows_ + length(ids));
    context_->copy(ids.data(), length(ids), row_ids_.data() + rows_);
    context_->synchronize();
  }

  void check_base_margin() const {
    const auto cell = find_first(*context_, base_margin().rows * base_margin().columns,
                                 BreaksRule<IsFinite>{Targets{base_margin(), weights_.span()}, {}});
    if (!cell) return;
    throw InputError(join("row ", *cell / shape_.base_margin, " (counting from 0) has the base_margin ",
                          context_->download(base_margin_.data() + *cell), ": it must be finite"));
  }

  /// Batches leave room for more.
  void trim(Buffer<float, BackendT>& cells) {
    if (cells.capacity() == cells.size()) return;
    Buffer<float, BackendT> exact(*context_, cells.size());
    context_->copy(cells.data(), cells.size(), exact.data());
    cells.swap(exact);
  }

  /// Objectives and metrics read one target at a time.
  void store_labels_by_target() {
    Buffer<float, BackendT> transposed(*context_, labels_.size());
    context_->for_each(
        rows_, CopyRow{targets().labels, column_major(transposed.data(), rows_, shape_.labels, BackendT::memory)});
    labels_.swap(transposed);
    by_target_ = true;
  }

  void close_groups() {
    if (runs_.empty()) return;
    HostArray<Index> starts(runs_.size() + 1);
    starts.back() = rows_;
    for (std::size_t group = 0; group < runs_.size(); ++group) starts[group] = runs_[group].item;
    group_starts_ = Buffer(*context_, starts);
    const Keyed* twice = repeated_key(runs_);
    if (twice == nullptr) return;
    throw InputError(join("group ", twice->key, " begins at row ", twice->item, " and again at row ", twice[1].item,
                          " (counting from 0): sort the rows by group"));
  }

  DeviceContext<BackendT>* context_;
  TargetShape shape_;
  Index rows_ = 0, first_row_ = 0;
  bool by_target_ = false;
  Buffer<float, BackendT> labels_{*context_}, weights_{*context_}, upper_labels_{*context_}, base_margin_{*context_};
  Buffer<Index, BackendT> group_starts_{*context_}, row_ids_{*context_};
  HostArray<Keyed> runs_;  // each group's id and first row
};

}  // namespace hedgerow::inline v1::detail
