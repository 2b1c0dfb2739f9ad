#include "files/columns/targets.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <map>
#include <unordered_set>
#include <utility>

#include "files/columns/codes.hpp"
#include "files/messages.hpp"
#include "files/npy/target_file.hpp"

namespace cli {
namespace {

using TargetFiles = std::map<Role, TargetFile>;

/// Fills one target of the dataset from its .npy file, and gives that file's columns.
std::vector<Column> load_target(const NpyArray& array, const TargetOption& option, Dataset& dataset) {
  std::vector<Column> columns(array.columns());
  for (std::int64_t index = 0; index < array.columns(); ++index) {
    columns[index] = {.name = array.columns() > 1 ? join("f", index) : "", .role = option.role, .position = index};
  }
  allocate_target(option, columns, dataset);
  for (const Column& column : columns) array.copy_column(column.position, 0, array.rows(), column);
  return columns;
}

/// Judges the targets row by row, so that a refusal names the first bad one.
class TargetJudge {
 public:
  TargetJudge(const DatasetSource& source, const RowPlace& place, const TargetFiles& files, const Dataset& dataset)
      : source_(source), place_(place), files_(files), dataset_(dataset), label_count_(dataset.label_columns) {}

  /// The first of the row's labels that is missing.
  std::optional<std::int64_t> missing_label(std::int64_t row) const {
    for (std::int64_t label = 0; label < label_count_; ++label) {
      if (std::isnan(dataset_.labels[row * label_count_ + label])) return label;
    }
    return std::nullopt;
  }

  /// Gives the number of rows to drop. What else these hold does not matter.
  std::int64_t judge(std::span<const Column> targets) {
    std::int64_t unlabelled = 0;
    for (std::int64_t row = 0; row < dataset_.rows(); ++row) {
      if (const std::optional<std::int64_t> label = missing_label(row)) {
        if (!source_.drop_unlabelled) refuse_unlabelled(targets, *label, row);
        ++unlabelled;
        continue;
      }
      for (const Column& column : targets) judge_cell(column, row);
    }
    return unlabelled;
  }

 private:
  std::string place_of(const Column& column, std::int64_t row) const {
    const auto file = files_.find(column.role);
    return column.cell_place(file != files_.end() ? file->second.array().place(row) : place_(row));
  }

  [[noreturn]] void refuse_unlabelled(std::span<const Column> targets, std::int64_t label, std::int64_t row) const {
    const auto column = std::ranges::find_if(
        targets, [&](const Column& target) { return target.role == Role::label && target.position == label; });
    refuse(place_of(*column, row), "the label is missing; fill it in, or skip such rows with --drop-unlabelled");
  }

  void judge_cell(const Column& column, std::int64_t row) {
    if (column.ids) {
      const std::optional<std::int64_t> id = column.ids[row];
      if (!id) refuse(place_of(column, row), "the ", option_of(column.role).noun, " is missing; give one to every row");
      if (column.role == Role::group) judge_group(column, row, *id);
      return;
    }
    const float value = column.at(row);
    if (column.role == Role::upper_label) return judge_interval(column, row, value);
    if (std::isnan(value))
      refuse(place_of(column, row), "the ", option_of(column.role).noun, " is missing; give one to every row");
    // An interval has no beginning if the event came before the first look.
    const bool opens_interval = column.role == Role::label && value < 0 && !source_.upper_label.empty();
    if (std::isinf(value) && !opens_interval) {
      refuse(place_of(column, row), "the ", option_of(column.role).noun,
             " is infinite or beyond the range of a float; clip it to 3.4e38 or less");
    }
    if (column.role == Role::weight && value < 0) {
      refuse(place_of(column, row), "the weight ", value, " is negative; give 0 or more, where 0 leaves the row out");
    }
  }

  void judge_interval(const Column& column, std::int64_t row, float upper) const {
    if (std::isnan(upper)) {
      refuse(place_of(column, row),
             "the upper label is missing; write inf if the event was not seen, or repeat the label if it was");
    }
    if (label_count_ == 1 && upper < dataset_.labels[row]) {
      refuse(place_of(column, row), "the interval from ", dataset_.labels[row], " to ", upper,
             " ends before it begins; give the lower end to --label and the upper to --label-upper");
    }
  }

  void judge_group(const Column& column, std::int64_t row, std::int64_t group) {
    if (std::exchange(last_group_, group) == group || groups_.insert(group).second) return;
    refuse(place_of(column, row), "the row's group began earlier, with other groups between; sort the rows by group");
  }

  const DatasetSource& source_;
  const RowPlace& place_;
  const TargetFiles& files_;
  const Dataset& dataset_;
  std::int64_t label_count_;
  std::optional<std::int64_t> last_group_;
  std::unordered_set<std::int64_t> groups_;
};

/// Only a row that is about to be dropped can still lack its id.
void store_ids(const Column& column, Dataset& dataset) {
  dataset.grouped |= column.role == Role::group;
  std::vector<std::int64_t>& ids = dataset.*option_of(column.role).ids;
  ids.resize(dataset.rows());
  for (std::int64_t row = 0; row < dataset.rows(); ++row) ids[row] = column.ids[row].value_or(0);
}

/// The rising indices of the rows that stay.
using KeptRows = std::span<const std::int64_t>;

template <class Value>
void keep_rows(Value* cells, std::int64_t columns, KeptRows kept) {
  for (std::int64_t next = 0; const std::int64_t row : kept) {
    std::memmove(cells + next++ * columns, cells + row * columns, columns * sizeof(Value));
  }
}

template <class Value>
void keep_rows(std::vector<Value>& values, std::int64_t rows, KeptRows kept) {
  if (values.empty()) return;
  const std::int64_t columns = std::ssize(values) / rows;
  keep_rows(values.data(), columns, kept);
  values.resize(kept.size() * columns);
}

void keep_rows(SparseMatrix& matrix, KeptRows kept) {
  Spooled<std::int64_t> offsets = {0};
  std::int64_t next = 0;
  for (const std::int64_t row : kept) {
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry, ++next) {
      matrix.indices[next] = matrix.indices[entry];
      matrix.values[next] = matrix.values[entry];
    }
    offsets.push_back(next);
  }
  matrix.offsets = std::move(offsets);
  matrix.indices.resize(next);
  matrix.values.resize(next);
}

void keep_rows(Dataset& dataset, KeptRows kept) {
  const std::int64_t rows = dataset.rows();
  if (dataset.sparse) {
    keep_rows(*dataset.sparse, kept);
  } else {
    keep_rows(dataset.features.data(), dataset.features.columns, kept);
    dataset.features.rows = std::ssize(kept);
  }
  for (const TargetOption& option : target_options) {
    option.floats != nullptr ? keep_rows(dataset.*option.floats, rows, kept)
                             : keep_rows(dataset.*option.ids, rows, kept);
  }
}

}  // namespace

void finish_targets(const Request& request, std::vector<Column> columns, const RowPlace& place, Dataset& dataset) {
  const DatasetSource& source = request.source;
  std::erase_if(columns, [](const Column& column) { return !is_target(column.role); });
  const Extent extent = locate_rows(source.peers, dataset.rows());
  TargetFiles files;
  for (const TargetOption& option : target_options) {
    if (!is_npy(source.*option.given)) continue;
    const TargetFile& file = files.try_emplace(option.role, source, option, extent).first->second;
    std::ranges::move(load_target(file.array(), option, dataset), std::back_inserter(columns));
  }
  TargetJudge judge(source, place, files, dataset);
  dataset.dropped_rows = sum_over(source.peers, judge.judge(columns));
  dataset.total_rows = extent.total - dataset.dropped_rows;
  for (const Column& column : columns) {
    if (column.ids) store_ids(column, dataset);
  }
  std::vector<std::int64_t> kept;
  for (std::int64_t row = 0; row < dataset.rows(); ++row) {
    const bool dropped = judge.missing_label(row).has_value();
    if (dataset.dropped_rows > 0 && !dropped) kept.push_back(row);
    if (!dropped && (dataset.weights.empty() || dataset.weights[row] > 0)) continue;
    dataset.idle_rows.resize(dataset.rows());
    dataset.idle_rows[row] = true;
  }
  if (dataset.dropped_rows == 0) return;
  if (dataset.total_rows == 0) {
    refuse(shown(source.path), "no row has a label; ",
           source.label.empty() ? "begin each line with one" : join("check --label ", source.label));
  }
  keep_rows(dataset, kept);
  // A category seen only in a dropped row would shift the codes of the others, and with them the model.
  if (request.schema == nullptr || source.use == Use::training) forget_unused_categories(request, dataset);
}

}  // namespace cli
