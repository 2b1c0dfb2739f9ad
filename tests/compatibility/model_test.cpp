#include <filesystem>
#include <set>

#include <unistd.h>

#include <hedgerow/io/cuts_json.hpp>
#include <hedgerow/io/model_file.hpp>

#include "support.hpp"

namespace compatibility {

static_assert(Predicts<Predictor<Cpu>>);

inline Forest stump() {
  const TreeNode root{.left = 1,
                      .right = 2,
                      .feature = 0,
                      .missing_left = true,
                      .threshold = 4,
                      .value = 0,
                      .base_weight = 0,
                      .gain = 2,
                      .cover = 8,
                      .categories = TreeNode::none};
  const Tree tree{.nodes = {root, {.value = 0, .cover = 4}, {.value = 1, .base_weight = 1, .cover = 4}},
                  .output = 0,
                  .category_sets = {},
                  .weight = 1,
                  .vector_values = {},
                  .vector_base_weights = {}};
  return {.objective = "reg:squarederror",
          .features = 1,
          .base_score = {0},
          .trees = {tree},
          .round_ends = {1},
          .feature_names = {"a"},
          .categories = {},
          .attributes = {{"note", "kept"}},
          .objective_parameters = {},
          .category_types = {},
          .feature_types = {},
          .parallel_trees = {},
          .outputs_are_classes = false,
          .boost_from_average = true};
}

TEST(Models, Predictions) {
  const Forest forest = stump();
  EXPECT_TRUE(forest.outputs() == 1 && forest.trees[0].nodes[1].is_leaf() &&
              !forest.trees[0].nodes[0].is_categorical());
  using enum CategoryType;
  EXPECT_EQ((std::set{text, int8, uint8, int16, uint16, int32, uint32, int64, uint64}.size()), 9U);
  const RoundRange first(0, 1);
  EXPECT_TRUE(slice(forest, first) == forest && first.begin < first.end);
  const Importance used = feature_importance(forest).at(0);
  EXPECT_TRUE(used.count == 1 && used.total_gain == used.mean_gain() && used.total_cover == used.mean_cover());

  DeviceContext<Cpu> context;
  const Predictor predictor(context, forest, PredictorOptions{.shap = true});
  const PredictOptions options{.output = Output::value, .rounds = first, .base_margin = {}, .categories = nullptr};
  EXPECT_TRUE(predictor.predict(x, options) == y && predictor.predict(x, {Output::margin}) == y &&
              !options.needs_shap());
  EXPECT_TRUE(predictor.columns({Output::leaf}) == 1 && predictor.columns({Output::interactions}) == 4);
  Floats shares;
  const auto keep = [&](Index, MatrixView<const float> batch) { shares.push_back(batch(0, 0)); };
  predictor.predict_in_batches(x, BatchReceiver{.receive = keep, .most_rows = 4}, {Output::contribs});
  EXPECT_EQ(shares, (Floats{-0.5, 0.5}));
}

TEST(Models, Files) {
  const auto path = std::filesystem::temp_directory_path() / ("hedgerow-compatibility-" + std::to_string(getpid()));
  save_model(from_bytes(to_ubjson(stump())), path);
  EXPECT_EQ(to_json(load_model(path)), to_json(stump()));
  const Cuts cuts = load_cuts(std::filesystem::path(__FILE__).replace_filename("models/cuts.json"));
  EXPECT_TRUE(cuts[0][1] == 0.5F && cuts.categorical(1));
  save_cuts(cuts, path);
  EXPECT_EQ(load_cuts(path), cuts);
  replace_file(path, [](std::ostream& stream) { stream << "four"; }, ReplaceOptions{.durable = false});
  EXPECT_EQ(std::filesystem::file_size(path), 4U);
  std::filesystem::remove(path);
}

}  // namespace compatibility
