// A libFuzzer target for the reader named by HEDGEROW_FUZZ_READER. Any bytes must give an InputError or a sound
// dataset, the same on any number of threads, and the same again when read with the schema that they gave.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <span>

#include <hedgerow/core/errors.hpp>

#include "files/readers.hpp"

namespace {

using namespace cli;

/// LibSVM refuses every option that names a column, and every model with named categories.
constexpr bool sparse_format = std::ranges::equal_to()(&HEDGEROW_FUZZ_READER, &read_libsvm);

void check(bool holds, const char* law) {
  if (holds) return;
  std::fprintf(stderr, "broken law: %s\n", law);
  std::abort();
}

std::optional<Dataset> attempt(const Request& request, std::string_view bytes) {
  try {
    return HEDGEROW_FUZZ_READER(request, bytes);
  } catch (const hedgerow::InputError& error) {
    check(std::string_view(error.what()).starts_with("input"), "a refusal names the file");
    return std::nullopt;
  }
}

std::span<const float> cells_of(const Dataset& dataset) {
  return {dataset.features.data(), static_cast<std::size_t>(dataset.features.rows * dataset.features.columns)};
}

bool same_entries(const Dataset& left, const Dataset& right) {
  if (!left.sparse || !right.sparse) return !left.sparse && !right.sparse;
  return left.sparse->columns == right.sparse->columns && left.sparse->offsets == right.sparse->offsets &&
         left.sparse->indices == right.sparse->indices && left.sparse->values == right.sparse->values;
}

bool same(const Dataset& left, const Dataset& right) {
  const auto same_cell = [](float one, float other) { return one == other || (std::isnan(one) && std::isnan(other)); };
  const auto same_target = [&](const TargetOption& option) {
    return option.floats != nullptr ? left.*option.floats == right.*option.floats
                                    : left.*option.ids == right.*option.ids;
  };
  return std::ranges::equal(cells_of(left), cells_of(right), same_cell) && same_entries(left, right) &&
         std::ranges::all_of(target_options, same_target) && left.schema.categories == right.schema.categories;
}

void check_sound(const SparseMatrix& matrix) {
  check(matrix.offsets.front() == 0 && std::ranges::is_sorted(matrix.offsets), "offsets rise from 0");
  check(matrix.offsets.back() == std::ssize(matrix.indices), "offsets cover the entries");
  check(matrix.values.size() == matrix.indices.size(), "each index has a value");
  for (const float value : matrix.values) check(!std::isinf(value), "values are finite or missing");
  for (const std::int32_t index : matrix.indices) check(index >= 0 && index < matrix.columns, "an index has a column");
  for (std::size_t row = 0; row + 1 < matrix.offsets.size(); ++row) {
    const std::span indices(matrix.indices.begin() + matrix.offsets[row],
                            matrix.indices.begin() + matrix.offsets[row + 1]);
    check(std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end(), "indices rise within a row");
  }
}

void check_targets(const Dataset& dataset) {
  for (const TargetOption& option : target_options) {
    const std::int64_t cells =
        option.floats != nullptr ? std::ssize(dataset.*option.floats) : std::ssize(dataset.*option.ids);
    const std::int64_t most_columns = option.takes_several() && !sparse_format ? 2 : 1;
    check(cells % dataset.rows() == 0 && cells / dataset.rows() <= most_columns, "a target covers every row or none");
  }
  for (const float label : dataset.labels)
    check(std::isfinite(label) || (label < 0 && !dataset.upper_labels.empty()),
          "labels are finite, or begin an open interval");
  for (const float weight : dataset.weights) check(std::isfinite(weight) && weight >= 0, "weights are usable");
  for (const float margin : dataset.base_margins) check(std::isfinite(margin), "base margins are finite");
  for (const float upper : dataset.upper_labels) check(!std::isnan(upper), "intervals have an end, if only infinity");
  if (dataset.upper_labels.size() == dataset.labels.size()) {
    check(std::ranges::equal(dataset.labels, dataset.upper_labels, std::less_equal()), "intervals run forwards");
  }
  std::vector<std::int64_t> runs;
  std::ranges::unique_copy(dataset.groups, std::back_inserter(runs));
  check(std::set(runs.begin(), runs.end()).size() == runs.size(), "the rows of a group are consecutive");
  if (sparse_format) check(std::ranges::all_of(runs, [](std::int64_t qid) { return qid >= 0; }), "no qid is negative");
}

void check_sound(const Dataset& dataset) {
  const Schema& schema = dataset.schema;
  const std::int64_t columns = dataset.sparse ? dataset.sparse->columns : dataset.features.columns;
  check(dataset.rows() > 0 && columns == schema.features, "the shape fits the schema");
  if (dataset.sparse) check_sound(*dataset.sparse);
  check_targets(dataset);
  for (std::int64_t index = 0; const float cell : cells_of(dataset)) {
    const std::int64_t feature = index++ % schema.features;
    check(!std::isinf(cell), "features are finite or missing");
    if (std::isnan(cell) || schema.categories.empty() || schema.categories[feature].empty()) continue;
    const auto levels = static_cast<float>(schema.categories[feature].size());
    check(cell >= 0 && cell < levels && cell == std::trunc(cell), "a code has a name");
  }
}

/// The input's length picks the options, so that every byte belongs to the file and any data file can be a seed.
DatasetSource source_for(std::size_t length) {
  if (sparse_format) return {.path = "input", .drop_unlabelled = length % 3 != 0, .use = Use::training, .threads = 1};
  const char* labels[] = {"", "y", "f0", "f1"};
  DatasetSource source{.path = "input", .label = labels[length % 4], .use = Use::training, .threads = 1};
  if (length % 5 == 0) source.weight = source.label == "y" ? "w" : "f2";
  if (length % 7 == 0) source.categorical = {source.label == "y" ? "x" : "f0"};
  const bool named = source.label == "y";
  switch (length % 13) {
    case 0:
      source.label = named ? "y,z" : "f1,f0";
      break;
    case 1:
      source.upper_label = named ? "z" : "f3";
      break;
    case 2:
      source.base_margin = named ? "z,x" : "f3,f2";
      break;
    case 3:
      source.group = named ? "c" : "f3";
      break;
    case 4:
      source.row_id = named ? "z" : "f3";
      break;
    default:
      break;
  }
  source.drop_unlabelled = length % 3 != 0;
  source.text_labels = length % 11 != 0;
  return source;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  DatasetSource source = source_for(size);

  const Schema model = sparse_format ? Schema{5, {}, {}, {}} : Schema{2, {"x", "c"}, {{}, {"1", "2.0", "0"}}, {}};
  if (const auto dataset = attempt({source, &model}, bytes)) check_sound(*dataset);

  const std::optional<Dataset> serial = attempt({source}, bytes);
  source.threads = 3;
  const std::optional<Dataset> parallel = attempt({source}, bytes);
  check(serial.has_value() == parallel.has_value(), "threads do not change what is refused");
  if (!serial) return 0;
  check_sound(*serial);
  check(same(*serial, *parallel), "threads do not change the result");

  source.threads = 1;
  const std::optional<Dataset> again = attempt({source, &serial->schema}, bytes);
  check(again.has_value() && same(*serial, *again), "training data reads the same with its own schema");
  return 0;
}
