// Decides what each column of a file is for, whatever the file's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files/columns/roles.hpp"

namespace cli {

/// The arguments of read_dataset.
struct Request {
  const DatasetSource& source;
  const Schema* schema = nullptr;  ///< Null for training data.

  /// Any thread may tell it of bytes that have been read, so that the file and the table are not both in memory.
  std::function<void(std::string_view)> done_with = [](std::string_view) {};

  std::vector<bool> idle_rows{};  ///< Those of an earlier reading.

  const Peers& peers() const { return source.peers; }

  /// The file that this rank reads.
  std::string file_name() const { return shown(path_for_rank(source.path, source.peers.rank)); }
};

/// What a column may hold. The cells themselves settle `either`.
enum class Content { numbers, names, either };

struct Column {
  std::string name{};
  Role role = Role::ignored;
  Content content = Content::numbers;
  std::int64_t position = 0;                              ///< Among the columns of its role.
  const std::vector<std::string>* known_names = nullptr;  ///< The model's categories or classes, if it has any.
  float* cells = nullptr;                                 ///< Where its first row goes in the dataset.
  std::int64_t stride = 1;
  std::unique_ptr<std::optional<std::int64_t>[]> ids{};  ///< Instead of `cells`, for groups and row ids.
  bool watched = false;                                  ///< A feature to train on, whose values might merge as floats.
  bool logged = false;                                   ///< One that is known to have wide cells.
  std::optional<int> kept{};                             ///< Its place among the columns to keep, whatever its role.
  bool marks_its_nulls = false;                          ///< Then a name such as NA is not a missing cell.

  float& at(std::int64_t row) const { return cells[row * stride]; }

  /// "column "speed"" or "label column "y"", for messages.
  std::string title() const;

  /// A row's place and then the title. The only column of a target's own file has no name, and adds nothing.
  std::string cell_place(const std::string& row_place) const;
};

/// Whether a target's option names columns, as opposed to a file or nothing.
bool names_a_column(const std::string& option);

/// Cuts a list of names at its commas, except those within a name that `exists`.
std::vector<std::string> split_names(std::string_view list, const std::function<bool(const std::string&)>& exists);

/// One entry for each of the file's `width` columns. `header` is empty if they have no names.
std::vector<Column> plan_columns(const Request& request, const std::vector<std::string>& header, std::size_t width);

/// The places of the columns to keep, in the order in which they were asked for.
std::vector<std::size_t> kept_columns(std::span<const Column> columns);

/// Refuses a table that has no rows on any rank.
void check_has_rows(const Request& request, std::int64_t rows);

/// For a format that cannot say that a number is a date, nor in what unit.
void check_needs_no_dates(const Request& request);

/// Makes a dataset of `rows` unset rows, and points each column that is not ignored at its place there.
Dataset allocate_dataset(const Request& request, std::vector<Column>& columns, std::int64_t rows, bool has_header);

/// Does the same for one target of a dataset that has its features, from those of `columns` that have the role.
void allocate_target(const TargetOption& option, std::span<Column> columns, Dataset& dataset);

}  // namespace cli
