#include "files/ranks/group_bounds.hpp"

#include <algorithm>
#include <cmath>

#include "files/npy/target_file.hpp"

namespace cli {
namespace {

bool has_every_label(const NpyArray& labels, std::int64_t row) {
  for (std::int64_t column = 0; column < labels.columns(); ++column) {
    if (std::isnan(labels.at(row, column))) return false;
  }
  return true;
}

/// Where the second group of the extent begins, if it has one. A row that will be dropped belongs to no group, so it
/// cannot end one.
std::optional<std::int64_t> find_second_group(const DatasetSource& source, const Extent& extent,
                                              const std::function<RowKeys()>& next_row) {
  std::optional<TargetFile> labels, groups;
  if (is_npy(source.label)) labels.emplace(source, option_of(Role::label), extent);
  if (is_npy(source.group)) groups.emplace(source, option_of(Role::group), extent);

  std::optional<RowKeys> first;
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    RowKeys keys = next_row();
    if (labels) keys.labelled = has_every_label(labels->array(), row);
    if (groups) keys.group = groups->array().id(row, 0, {.role = Role::group});
    if (source.drop_unlabelled && !keys.labelled) continue;
    if (!first) first = keys;
    if (keys.group != first->group) return keys.position;
  }
  return std::nullopt;
}

}  // namespace

Bounds align_to_groups(const DatasetSource& source, std::int64_t rows, std::int64_t end,
                       const std::function<RowKeys()>& next_row) {
  const Peers& peers = source.peers;
  Extent extent = locate_rows(peers, rows);
  // One row more shows whether a group ends just where the share does.
  extent.rows = std::min(rows + 1, extent.total - extent.first);

  std::vector<std::int64_t> starts = gather(peers, find_second_group(source, extent, next_row).value_or(end));
  starts.front() = 0;
  starts.push_back(end);
  // A rank in whose share no group begins is left empty, at the start of the next share that has one.
  const auto start_of = [&](int rank) { return *std::min_element(starts.begin() + rank, starts.end()); };
  return {start_of(peers.rank), start_of(peers.rank + 1)};
}

}  // namespace cli
