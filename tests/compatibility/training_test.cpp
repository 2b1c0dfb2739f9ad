#include <hedgerow/train/booster.hpp>

#include "support.hpp"

namespace compatibility {

static_assert(Trains<Trainer<Cpu>> && Binning<Hist, Cpu> && Binning<Approx, Cpu>);

inline BinnedMatrix<Cpu> bin_by_hand(const TrainingRows<Cpu>& rows) {
  EXPECT_TRUE(rows.team().alone() && rows.schema().features == 1 && rows.targets().rows() == 8);
  return rows.bin(rows.sketch(16));
}

struct Watchful : Hist {
  auto prepare(const TrainingRows<Cpu>& rows, const Parameters& parameters) const {
    EXPECT_EQ(bin_by_hand(rows).rows(), 8);
    return Hist::prepare(rows, parameters);
  }
};
static_assert(Binning<Watchful, Cpu> && Hist::name != Approx::name);

inline auto fine_bins(const TrainingRows<Cpu>& rows) { return Approx{.cuts = {}}.prepare(rows, {}); }

TEST(Training, OptionsAndSteps) {
  DeviceContext<Cpu> context;
  const Dataset data{.features = x,
                     .labels = y,
                     .weights = {},
                     .upper_labels = {},
                     .base_margin = {},
                     .groups = {},
                     .row_ids = {},
                     .feature_names = {"a"},
                     .categories = {},
                     .batches = {}};
  Trainer trainer{context,
                  SquaredError{},
                  {},
                  Parts{.binning = Hist{.cuts = {}},
                        .statistic = GradientAndHessian{},
                        .criterion = NewtonGain{},
                        .collective = SingleRank{}}};
  trainer.set_metrics({Rmse{}});
  trainer.start(data);
  trainer.step();
  EXPECT_TRUE(!trainer.stopped() && trainer.margins().rows == 8);
  const Forest first = trainer.forest();

  const Floats ones(8, 1);
  Score last;
  const FitOptions options{
      .validation = {Validation{.name = "held", .data = data}},
      .score_training = true,
      .early_stopping_rounds = 9,
      .from = &first,
      .derivatives = [&](MatrixView<const float>) { return Derivatives{.gradients = y, .hessians = ones}; },
      .on_binned = [] {},
      .learning_rate = [](Index) { return 0.1; },
      .on_round = [&](const Progress& progress) { last = progress.scores.back(); },
      .should_stop =
          [](const Progress& at) { return at.rounds == 3 && at.forest != nullptr && at.histogram_bytes > 0; }};
  EXPECT_EQ(trainer.fit(data, 9, options).rounds(), 3);
  EXPECT_TRUE(last.dataset == "held" && last.metric == "rmse" && last.value > 0 && last.deviation == 0);
  trainer.start(data, options);
  EXPECT_EQ(trainer.forest().trees, first.trees);

  const BatchSource batches = [](const auto& visit) {
    visit(Batch{
        .features = x, .labels = y, .weights = {}, .upper_labels = {}, .base_margin = {}, .groups = {}, .row_ids = {}});
  };
  EXPECT_EQ(ApproxTrainer(context, SquaredError{}).fit({.batches = batches}, 1).trees, first.trees);
  const CrossValidation result =
      HistTrainer(context, SquaredError{})
          .cross_validate(data, 2,
                          FoldOptions{.folds = 2, .early_stopping_rounds = 0, .on_round = {}, .should_stop = {}});
  EXPECT_TRUE(result.folding == Folding::random && result.rounds.size() == 2 && result.best_round < 2);
  EXPECT_NE(Folding::stratified, Folding::by_group);
}

TEST(Training, ABooster) {
  Settings settings{.parameters = {},
                    .objective = "reg:squarederror",
                    .tree_method = std::string(Hist::name),
                    .num_class = 0,
                    .objective_parameters = {},
                    .inherited_parameters = {},
                    .num_round = 1,
                    .early_stopping_rounds = 0,
                    .eval_metric = {"mae"},
                    .device = {},
                    .nthread = 1,
                    .collective = "auto",
                    .collective_timeout = std::chrono::seconds(9),
                    .verbosity = 0};
  settings.set("eta", "1");
  settings.set("lambda", "0");
  const std::unique_ptr<Booster> booster = make_booster<Cpu>(settings, Ranks<Cpu>{.host = {}, .connect = {}});
  const Uploaded rows = booster->upload(x);
  const Forest forest = booster->fit({rows.view, y});
  const std::unique_ptr<BoosterPredictor> predictor = booster->predictor(forest);
  Floats copied(8);
  booster->copy(predictor->predict(x), copied.data());
  EXPECT_EQ(copied, y);
  predictor->predict_in_batches(
      x, {[&](Index, MatrixView<const float> batch) { EXPECT_EQ(batch.columns, predictor->columns()); }});
  EXPECT_EQ(booster->cross_validate({x, y}).rounds.size(), 1U);
  EXPECT_TRUE(booster->description().starts_with("cpu") && booster->memory_use().peak > 0);
  EXPECT_TRUE(!booster->stream() && rows.owner == nullptr && Settings::of(forest).objective == settings.objective);
}

}  // namespace compatibility
