// Reads an NPY matrix as a dataset.
#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "files/columns/codes.hpp"
#include "files/columns/targets.hpp"
#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/npy/npy_array.hpp"
#include "files/parallel.hpp"
#include "files/ranks/group_bounds.hpp"
#include "files/ranks/input_file.hpp"
#include "files/readers.hpp"
#include "files/text/cell.hpp"

namespace cli {
namespace {

RowKeys read_keys(const NpyArray& array, const std::vector<Column>& columns, std::int64_t row) {
  RowKeys keys = {.position = row};
  for (std::int64_t index = 0; index < array.columns(); ++index) {
    const Column& column = columns[index];
    if (column.role == Role::group) keys.group = array.id(row, index, column);
    if (column.role == Role::label && std::isnan(array.at(row, index))) keys.labelled = false;
  }
  return keys;
}

/// This rank's rows of an array that all ranks share.
NpyArray take_own_rows(const DatasetSource& source, const NpyArray& array, const std::vector<Column>& columns) {
  const Peers& peers = source.peers;
  Bounds own = {array.rows() * peers.rank / peers.size, array.rows() * (peers.rank + 1) / peers.size};
  if (!source.group.empty()) {
    own = align_to_groups(source, own.end - own.begin, array.rows(),
                          [&, row = own.begin]() mutable { return read_keys(array, columns, row++); });
  }
  return array.slice(own.begin, own.end - own.begin);
}

void copy_columns(const Request& request, const NpyArray& array, const std::vector<Column>& columns, Dataset& dataset) {
  // Going down one column at a time suits both orders, as long as the band of rows stays in the cache.
  constexpr std::int64_t band_rows = 64;
  constexpr std::size_t stretch_bytes = std::size_t{4} << 20;
  const std::int64_t bands = (array.rows() + band_rows - 1) / band_rows;
  const auto parts = static_cast<std::int64_t>(count_parts(request.source.threads, bands));
  const bool wide = request.source.use == Use::training && sum_over(request.peers(), array.is_wide() ? 1 : 0) > 0;
  std::vector<NarrowingLog> logs = NarrowingLog::for_threads(request, parts);
  run_parts(parts, [&](std::size_t part_index) {
    const auto part = static_cast<std::int64_t>(part_index);
    const std::int64_t first_band = bands * part / parts;
    std::int64_t held_from = first_band * band_rows;
    for (std::int64_t band = first_band; band < bands * (part + 1) / parts; ++band) {
      const std::int64_t first = band * band_rows;
      const std::int64_t last = std::min(first + band_rows, array.rows());
      for (std::int64_t index = 0; index < array.columns(); ++index) {
        const Column& column = columns[index];
        if (column.role != Role::ignored) array.copy_column(index, first, last, column);
        if (wide && column.watched) array.log_column(index, first, last, column.position, logs[part]);
      }
      if (const std::string_view held = array.bytes_of(held_from, last); held.size() >= stretch_bytes) {
        request.done_with(held);
        held_from = last;
      }
    }
  });
  if (wide) NarrowingLog::merge(std::move(logs), dataset);
}

/// An array cannot spell a word, so where the model's names include one, the cells are codes already.
bool needs_coding(const Column& column) {
  if (column.role == Role::ignored || column.content != Content::names) return false;
  const auto is_number = [](const std::string& name) { return parse_cell(name).is_plain(); };
  return column.known_names == nullptr || std::ranges::all_of(*column.known_names, is_number);
}

void code_column(const NpyArray& array, std::int64_t index, const Column& column, const Request& request,
                 Dataset& dataset) {
  std::unordered_map<double, std::size_t> ranks;
  std::vector<std::int64_t> first_rows;
  std::vector<std::string> names;
  for (std::int64_t row = 0; row < array.rows(); ++row) {
    const double value = array.at(row, index);
    if (std::isnan(value) || !ranks.try_emplace(value, ranks.size()).second) continue;
    if (ranks.size() > max_names(column) && column.known_names == nullptr)
      refuse_too_many_names(array.place(row), column);
    names.push_back(name_of_number(value));
    first_rows.push_back(row);
  }
  const FoundNames found(request.peers(), names, [&](std::size_t name) { return array.place(first_rows[name]); });
  const std::vector<float> codes = code_names(found, column, request.source.use, dataset);
  for (std::int64_t row = 0; row < array.rows(); ++row) {
    if (!std::isnan(column.at(row))) column.at(row) = codes[ranks.at(array.at(row, index))];
  }
}

}  // namespace

Dataset read_npy(const Request& request, std::string_view bytes) {
  NpyArray array(request.file_name(), bytes);
  check_needs_no_dates(request);
  check_same_columns(request.peers(), request.file_name(), {count_of(array.columns(), "column")});
  std::vector<Column> columns = plan_columns(request, {}, array.columns());
  if (is_shared(request.peers(), request.source.path)) array = take_own_rows(request.source, array, columns);

  Dataset dataset = allocate_dataset(request, columns, array.rows(), false);
  copy_columns(request, array, columns, dataset);
  for (std::int64_t index = 0; index < array.columns(); ++index) {
    if (needs_coding(columns[index])) code_column(array, index, columns[index], request, dataset);
  }
  for (const std::size_t index : kept_columns(columns)) {
    KeptColumn& kept = dataset.kept.emplace_back(KeptColumn{columns[index].name});
    for (std::int64_t row = 0; row < array.rows(); ++row)
      kept.cells.push_back(array.text(row, static_cast<std::int64_t>(index)));
  }
  finish_targets(request, std::move(columns), [&](std::int64_t row) { return array.place(row); }, dataset);
  return dataset;
}

}  // namespace cli
