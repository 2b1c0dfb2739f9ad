// A libFuzzer target for the reader named by HEDGEROW_FUZZ_READER. Any bytes must give an InputError or a sound
// dataset, the same on any number of threads, and the same again when read with the schema that they gave.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>

#include <hedgerow/core/errors.hpp>

#include "files/readers.hpp"

namespace {

using namespace cli;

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

bool same(const Dataset& left, const Dataset& right) {
  const auto same_cell = [](float one, float other) { return one == other || (std::isnan(one) && std::isnan(other)); };
  return std::ranges::equal(cells_of(left), cells_of(right), same_cell) && left.labels == right.labels &&
         left.weights == right.weights && left.schema.categories == right.schema.categories;
}

void check_sound(const Dataset& dataset) {
  const Schema& schema = dataset.schema;
  check(dataset.features.rows > 0 && dataset.features.columns == schema.features, "the shape fits the schema");
  check(dataset.labels.empty() || std::ssize(dataset.labels) == dataset.features.rows, "each row has a label");
  for (const float label : dataset.labels) check(std::isfinite(label), "labels are finite");
  for (const float weight : dataset.weights) check(std::isfinite(weight) && weight >= 0, "weights are usable");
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
  const char* labels[] = {"", "y", "f0", "f1"};
  DatasetSource source{.path = "input", .label = labels[length % 4], .threads = 1};
  if (length % 5 == 0) source.weight = source.label == "y" ? "w" : "f2";
  if (length % 7 == 0) source.categorical = {source.label == "y" ? "x" : "f0"};
  source.drop_unlabelled = length % 3 != 0;
  source.text_labels = length % 11 != 0;
  return source;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  DatasetSource source = source_for(size);

  const Schema model{2, {"x", "c"}, {{}, {"1", "2.0", "0"}}, {}};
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
