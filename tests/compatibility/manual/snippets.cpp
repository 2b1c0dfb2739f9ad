// The manual's snippets for the CPU, with what each takes for granted. It is only compiled.
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include <hedgerow/hedgerow.hpp>  // or hedgerow.cuh, with hr::Cuda below
namespace hr = hedgerow;

#include <hedgerow/io/cuts_json.hpp>
#include <hedgerow/io/model_file.hpp>
#include <hedgerow/train/make_booster.hpp>

HEDGEROW_DECLARE_INSTANCES(hr::Cpu);

using Context = hr::DeviceContext<hr::Cpu>;
using hr::Index;

void readme(const float* x, const std::vector<float>& y, Index rows, Index columns) {
  hr::DeviceContext<hr::Cpu> context;
  hr::HistTrainer trainer{context, hr::Logistic{}, {.max_depth = 8}};
  hr::Forest forest = trainer.fit({.features = hr::row_major(x, rows, columns), .labels = y}, 100);
  std::vector<float> p = hr::Predictor(context, forest).predict(hr::row_major(x, rows, columns));
}

struct HeaviestFirst {
  hr::Real priority(const hr::WaitingSplit& split) const { return split.cover; }
};

void composing(Context& context) {
  const hr::Stages stages{.order = HeaviestFirst{}};
  hr::Trainer trainer{context, hr::SquaredError{}, {.max_leaves = 31}, hr::Parts{.stages = stages}};
}

void forms(const float* values, const int* offsets, const int* indices, const int* ages, const double* prices,
           const void* validity, Index rows, Index columns, Index entries) {
  hr::Features dense = hr::row_major(values, rows, columns);  // or column_major, or a MatrixView with any strides
  hr::Features sparse = hr::csr(rows, columns, offsets, indices, values, entries);  // or csc
  hr::Features columnar = hr::ColumnarView{rows, {hr::column_of(ages), hr::column_of(prices, validity)}};
}

void categories(const std::vector<float>& y) {
  const std::vector<float> x = {31, 1, 45, 0, 27, 1};  // an age and a city: Oslo, Lima, Oslo
  const hr::Dataset data{.features = hr::row_major(x.data(), 3, 2), .labels = y, .categories = {{}, {"Lima", "Oslo"}}};
}

// What examples/c compiles.
extern template std::unique_ptr<hr::Booster> hr::make_booster<hr::Cpu>(const hr::Settings&, const hr::Ranks<hr::Cpu>&);

void boosting(const hr::Dataset& data) {
  hr::Settings settings;
  settings.set("objective", "binary:logistic");
  settings.set("num_round", "100");
  const std::unique_ptr<hr::Booster> booster = hr::make_booster<hr::Cpu>(settings);
  const hr::Forest forest = booster->fit(data);
}

void walking(const hr::Forest& forest) {
  for (const hr::TreeNode& node : forest.trees[0].nodes) {
    if (!node.is_leaf() && !node.is_categorical()) std::cout << node.feature << " < " << node.threshold << '\n';
  }
}

struct Chunk {
  const float* x;
  std::vector<float> y;
  Index rows;
};
Chunk read(const std::string& file);

void batches(const std::vector<std::string>& files, Index columns) {
  hr::Dataset data;
  data.batches = [&](const auto& visit) {
    for (const auto& file : files) {
      const Chunk chunk = read(file);
      visit(hr::Batch{.features = hr::row_major(chunk.x, chunk.rows, columns), .labels = chunk.y});
    }
  };
}

void cuts(Context& context, const std::vector<hr::Batch>& batches, Index columns, const hr::Parameters& parameters,
          const hr::Features& other_features) {
  hr::QuantileSketch sketch(context, columns, {.max_bin = 256});
  while (sketch.needs_pass())
    for (const auto& batch : batches) sketch.push(batch.features, batch.weights);

  float median = sketch.quantile(/*feature=*/0, 0.5);
  hr::save_cuts(sketch.cuts(), "cuts.json");  // in io/cuts_json.hpp

  hr::Trainer trainer{context, hr::Logistic{}, parameters, hr::Parts{.binning = hr::Hist{hr::load_cuts("cuts.json")}}};
  hr::BinnedMatrix codes(context, sketch.cuts(), other_features);
}

void files(const hr::Forest& forest) {
  hr::save_model(forest, "model.ubj");                      // UBJSON if the name ends in .ubj, else JSON
  hr::Forest loaded = hr::load_model("model.ubj");          // the content tells the format
  hr::Forest copy = hr::from_bytes(hr::to_ubjson(forest));  // or to_json
}

void objectives(Context& context) {
  hr::HistTrainer trainer{context, hr::Quantile{.alphas = {0.1, 0.5, 0.9}}};
  trainer.set_metrics({hr::QuantileLoss{.alphas = {0.1, 0.5, 0.9}}});  // which is also its default
}

void ranking(Context& context) {
  hr::HistTrainer trainer{context, hr::RankNdcg({.num_pair_per_sample = 10})};
  trainer.set_metrics({hr::Ndcg{.top = 10}});
}

void predicting(Context& context, const hr::Forest& forest, const hr::Features& features, float* out, Index rows) {
  const hr::Predictor predictor(context, forest);

  std::vector<float> values = predictor.predict(features);                     // row-major, in host memory
  predictor.predict(features, hr::row_major(out, rows, predictor.columns()));  // into your buffer
  predictor.predict(features, {.output = hr::Output::margin, .rounds = {0, 50}});

  const hr::Predictor explainer(context, forest, {.shap = true});
  std::vector<float> contribs = explainer.predict(features, {.output = hr::Output::contribs});

  const auto receive = [&](hr::Index first_row, hr::MatrixView<const float> batch) { /* write it out */ };
  explainer.predict_in_batches(features, {receive}, {.output = hr::Output::interactions});
}

void training(Context& context, const hr::Dataset& data, const hr::Dataset& june, const hr::Dataset& july,
              std::chrono::steady_clock::time_point deadline) {
  hr::HistTrainer trainer{context, hr::Logistic{}, {.eta = 0.1, .subsample = 0.8}};
  trainer.set_metrics({hr::LogLoss{}, hr::Auc{}});

  // clang-format off
  hr::Forest forest = trainer.fit(data, 1000, {
      .validation = {{"june", june}, {"july", july}},
      .early_stopping_rounds = 20,
      .learning_rate = [](hr::Index round) { return round < 100 ? 0.1 : 0.02; },
      .on_round = [](const hr::Progress& progress) {
        std::clog << progress.rounds << ' ' << progress.scores.back().value << '\n';
        if (progress.rounds % 50 == 0) hr::save_model(*progress.forest, "checkpoint.json");
      },
      .should_stop = [&](const hr::Progress&) { return std::chrono::steady_clock::now() > deadline; },
  });
  // clang-format on

  hr::CrossValidation result = trainer.cross_validate(data, 1000, {.folds = 5, .early_stopping_rounds = 20});
  const hr::Score& best = result.rounds[result.best_round].back();  // the mean and the deviation over the folds
}

void compute(hr::MatrixView<const float> margins, std::vector<float>& gradients, std::vector<float>& hessians);

void stepping(hr::HistTrainer<hr::Cpu>& trainer, const hr::Dataset& data, std::vector<float>& gradients,
              std::vector<float>& hessians) {
  trainer.start(data);
  while (trainer.forest().rounds() < 100 && !trainer.stopped()) {
    hr::MatrixView<const float> margins = trainer.margins();  // in backend memory
    compute(margins, gradients, hessians);
    trainer.step(gradients, hessians);  // a column for each output, in host or device memory
  }
}
