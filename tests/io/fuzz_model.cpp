// A libFuzzer target for the model reader. Any bytes must give an InputError, or a forest that is safe to predict with
// and that means the same once saved in either format and loaded again.
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/io/model_file.hpp>
#include <hedgerow/model/predictor.hpp>

namespace {

using namespace hedgerow;

void check(bool holds, const char* law) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", law);
  std::abort();
}

/// The bits of all margins for three rows, in each of which every feature has one value.
std::vector<std::uint32_t> margins(const Forest& forest) {
  static DeviceContext<Cpu> context{{.threads = 1}};
  static constexpr float values[] = {1, -0.5F, detail::missing_value};
  const Predictor predictor(context, forest);
  constexpr Index most_features = 1 << 12;  // a row of more would take the fuzzer's time
  if (forest.features > most_features) return {};
  const MatrixView<const float> rows{values, 3, forest.features, 1, 0};
  check(predictor.predict(rows, {.output = Output::leaf}).size() == 3 * forest.trees.size(), "each tree gives a leaf");
  check(!predictor.predict(rows).empty(), "there are predictions");
  std::vector<std::uint32_t> bits;
  for (const float margin : predictor.predict(rows, {.output = Output::margin})) {
    bits.push_back(std::bit_cast<std::uint32_t>(margin));
  }
  return bits;
}

/// Saving may renumber nodes, and fills in the objective's defaults.
Forest without_what_may_change(Forest forest) {
  forest.objective_parameters.clear();
  if (!forest.feature_types) forest.feature_types = detail::implied_feature_types(forest);
  for (Tree& tree : forest.trees) tree = Tree{.output = tree.output, .weight = tree.weight};
  return forest;
}

void check_saved(const Forest& forest, const std::string& bytes, std::string (*save)(const Forest&)) {
  const Forest loaded = from_bytes(bytes);
  check(save(loaded) == bytes, "a saved model loads as itself");
  check(without_what_may_change(loaded) == without_what_may_change(forest), "all but the nodes is kept");
  check(margins(loaded) == margins(forest), "saving changes no prediction");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::optional<Forest> forest;
  std::string text;
  try {
    forest = from_bytes({reinterpret_cast<const char*>(data), size});
    text = to_json(*forest);
  } catch (const InputError& error) {
    if (!forest) return 0;
    check(std::string_view(error.what()).ends_with(".ubj"), "JSON refuses only control characters");
  }
  check_saved(*forest, to_ubjson(*forest), to_ubjson);
  if (!text.empty()) check_saved(*forest, text, to_json);
  return 0;
}
