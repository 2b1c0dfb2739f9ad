// Reads Parquet, NPY, LibSVM or delimited text as features and targets. docs/data-files.md lists the forms.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <hedgerow/data/narrowing_check.hpp>

#include "files/ranks/peers.hpp"
#include "files/spool.hpp"

namespace cli {

/// Owns row-major floats. NaN marks a missing cell.
class Matrix {
 public:
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  Matrix() = default;

  /// Leaves the cells unset, so that a page is first touched by the thread that fills it.
  Matrix(std::int64_t row_count, std::int64_t column_count) : rows(row_count), columns(column_count) {
    const std::size_t bytes = sizeof(float) * rows * columns;
    cells_ = {static_cast<float*>(allocate_spooled(bytes)), Free{bytes}};
  }

  const float* data() const { return cells_.get(); }
  float* data() { return cells_.get(); }

 private:
  struct Free {
    std::size_t bytes;
    void operator()(float* cells) const { free_spooled(cells, bytes); }
  };

  std::unique_ptr<float, Free> cells_;
};

/// Compressed rows: row `r` has the entries from `offsets[r]` up to `offsets[r + 1]`, in rising order of index.
/// Every value is finite or missing.
struct SparseMatrix {
  std::int64_t columns = 0;
  Spooled<std::int64_t> offsets;
  Spooled<std::int32_t> indices;
  Spooled<float> values;
};

/// What a model knows of its columns.
struct Schema {
  std::int64_t features = 0;
  /// Empty for NPY, for LibSVM and for text with no header.
  std::vector<std::string> feature_names;
  /// For each feature its names in code order, or none if it is numeric. Empty when no feature is categorical.
  std::vector<std::vector<std::string>> categories;
  /// Text labels in code order. Empty when the labels are numbers.
  std::vector<std::string> class_names;
  /// The features that hold dates or times, in rising order.
  std::vector<std::int64_t> date_features{};
  /// Whether that list is known to be whole. If not, any numeric feature may hold dates.
  bool records_dates = true;
  std::vector<std::int64_t> duration_features{};  ///< Likewise those that hold durations, which only Parquet can say.
  std::optional<double> missing{};                ///< A number that stands for a missing cell.
};

/// A column that is copied from the input to the output.
struct KeptColumn {
  std::string name;
  std::vector<std::string> cells{};
  std::any typed{};  ///< From a Parquet file, the same cells as an Arrow array.
};

struct Dataset {
  Schema schema;
  Matrix features;                     ///< Empty if `sparse` is set.
  std::optional<SparseMatrix> sparse;  ///< Set for LibSVM.

  // The targets. Each is row-major, and empty unless it was asked for or is in the lines of a LibSVM file.
  std::vector<float> labels, weights, upper_labels, base_margins;
  std::vector<std::int64_t> groups, row_ids;

  std::vector<KeptColumn> kept;

  /// This rank's evidence of values that merged as floats, for training to judge. Null if none can have.
  std::unique_ptr<hedgerow::NarrowingCheck> narrowing;
  /// Marks the rows read that were dropped or have no weight. Empty if there are none.
  std::vector<bool> idle_rows;

  // The rest is the same on every rank, as the schema is. A rank with no rows cannot tell it from the vectors.
  std::int64_t label_columns = 0, margin_columns = 0;
  bool grouped = false;
  std::int64_t total_rows = 0;  ///< Those that were kept.
  std::int64_t dropped_rows = 0;
  std::vector<std::string> warnings;

  std::int64_t rows() const { return sparse ? std::ssize(sparse->offsets) - 1 : features.rows; }
};

enum class Use { validation, training, prediction };

/// A file and the part that each of its columns plays. Where a file has no names, its columns are f0, f1, ...
struct DatasetSource {
  std::filesystem::path path{};

  // Each is a column, a .npy file or empty. Labels and base margins may be several columns, joined by commas.
  std::string label{}, weight{}, upper_label{}, base_margin{}, group{}, row_id{};

  std::vector<std::string> ignore{};
  std::vector<std::string> categorical{};  ///< Text columns are categorical without being named here.
  std::vector<std::string> keep{};         ///< Columns whose cells are wanted as they are.
  bool drop_unlabelled = false;
  bool text_labels = false;  ///< For a classifier: labels may be text, and are then coded.
  Use use = Use::validation;
  int threads = 0;  ///< 0 means one for each core. The result does not depend on it.

  /// Each rank reads a contiguous share of a file, or its own file where the path holds {rank}.
  Peers peers{};
};

/// In lower case, and without any .gz that follows it.
std::string extension_of(const std::filesystem::path& path);

/// These go by the name. A LibSVM file carries its own labels.
bool is_gzip(const std::filesystem::path& path);
bool is_libsvm(const std::filesystem::path& path);
bool is_npy(const std::filesystem::path& path);
bool is_parquet(const std::filesystem::path& path);
inline bool is_standard_stream(const std::filesystem::path& path) { return path == "-"; }

/// The name of a file in messages.
std::string shown(const std::filesystem::path& path);

/// The path with each {rank} replaced by the number.
std::filesystem::path path_for_rank(const std::filesystem::path& path, int rank);

/// Reads training data and finds its schema. Category and class names are coded in byte order.
/// Bad input raises hedgerow::InputError. All ranks must call it, and if one raises that error, all raise the same.
Dataset read_dataset(const DatasetSource& source);

/// Reads data for a model. Columns are matched by name and the others ignored, whatever they hold; if either side has
/// no names, they are matched by position, and LibSVM by index. Categories that the schema lacks follow its own in the
/// result: all of them for training, and otherwise one that stands for all. A class that it lacks is an error.
Dataset read_dataset(const DatasetSource& source, const Schema& schema);

}  // namespace cli
