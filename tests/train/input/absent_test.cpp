// Sparse rows whose absent entries are zeros must do all that their dense form does.
#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/ranks/ranks.hpp"

namespace absent_test {

constexpr CompressOptions zeros{.absent = hr::Absent::zero};

class AbsentZeros : public OnBackend {
 protected:
  /// The model, and the scores of the training rows as a validation set.
  template <class Binning = hr::Hist>
  auto fit(Context& where, hr::Dataset data, hr::Parameters parameters, const hr::AnyCollective& ranks = {}) const {
    if (data.batches || data.features.rows() > 0) data.categories = categories;
    parameters.absent = hr::Absent::zero;
    std::vector<double> scores;
    hr::FitOptions options;
    options.validation.push_back(hr::Validation{"again", data});
    options.on_round = [&](const hr::Progress& progress) { scores.push_back(progress.scores[0].value); };
    hr::Trainer trainer(where, hr::Logistic{}, parameters, hr::Parts{.binning = Binning{}, .collective = ranks});
    return std::pair(bits_of(trainer.fit(data, 3, options)), scores);
  }

  template <class Binning = hr::Hist>
  void expect_one_model(const hr::Parameters& parameters) {
    const auto of = [&](const hr::Features& x) { return fit<Binning>(context(), {x, table.y, table.w}, parameters); };
    const auto expected = of(table.view());
    EXPECT_EQ(of(Compressed<>(table, zeros).view()), expected);
    const Compressed<std::int64_t, double> untidy(table, {true, true, hr::Absent::zero});
    EXPECT_EQ(untidy.on(context(), of), expected);
    EXPECT_EQ(fit<Binning>(context(), in_batches(table, true, zeros), parameters), expected);
  }

  /// Features 0 and 1, whose names are not in byte order, so that code 0 changes.
  void add_categories() {
    Random random(3);
    categories.resize(table.features);
    for (Index feature = 0; const int levels : {4, 40}) {
      for (int code = 0; code < levels; ++code) categories[feature].push_back(std::to_string(99 - code));
      for (Index row = 0; row < table.rows(); ++row) {
        const int code = random.below(3) > 0 ? 0 : random.below(levels);
        table.x[row * table.features + feature] = static_cast<float>(code);
        if (code % 3 == 1) table.y[row] = 1;
      }
      ++feature;
    }
  }

  Table table = mostly_zeros(Table::random({.rows = 3000, .features = 90, .classes = 2, .weighted = true}), 15);
  hr::Categories categories;
};

TEST_F(AbsentZeros, GiveTheDenseCutsByCountingAndBySorting) {
  table = mostly_zeros(Table::random({.rows = 9000, .features = 9, .weighted = true}), 3);
  for (Index row = 0; row < table.rows(); ++row) table.x[row * 9 + 8] = 0;
  const auto sketch_of = [&](const hr::Features& features, Index counters_per_bin) {
    hr::QuantileSketch sketch(context(), 9,
                              {.max_bin = 32, .counters_per_bin = counters_per_bin, .counters_per_pass = 999});
    while (sketch.needs_pass()) sketch.push(features, table.w);
    std::vector<float> quartiles(9);
    for (Index feature = 0; feature < 9; ++feature) quartiles[feature] = sketch.quantile(feature, 0.25);
    return std::pair(sketch.cuts(), bits_of(quartiles));
  };
  for (const Index counters : {1, 64})
    EXPECT_EQ(sketch_of(Compressed<>(table, zeros).view(), counters), sketch_of(table.view(), counters));
}

TEST_F(AbsentZeros, TrainTheDenseModel) {
  expect_one_model({});
  expect_one_model({.max_bin = 4, .subsample = 0.7, .colsample_bytree = 0.5});
  expect_one_model({.max_bin = 8, .colsample_bynode = 0.1});
  expect_one_model({.grow_policy = hr::GrowPolicy::symmetric});
  expect_one_model({.extra_trees = true});
  expect_one_model<hr::Approx>({.max_bin = 16});
}

TEST_F(AbsentZeros, TrainItFromADensePageToo) {
  table = mostly_zeros(Table::random({.rows = 3000, .features = 6, .classes = 2}), 2);
  expect_one_model({.max_bin = 1024});
}

TEST_F(AbsentZeros, TrainItWithLowWords) {
  for (Index row = 0; row < table.rows(); row += 50) table.w[row] = 1e8F;
  expect_one_model({.max_bin = 8});
}

TEST_F(AbsentZeros, AreTheFirstCategory) {
  add_categories();
  expect_one_model({});
  expect_one_model({.cat_encoding = hr::CatEncoding::target});
}

TEST_F(AbsentZeros, TrainItOnRanksOfEitherForm) {
  const auto shards = table.shards(4);
  const auto on_each = on_ranks(4, [&](const hr::ThreadRank& rank) {
    const Table& mine = shards[rank.rank()];
    Context own(test_options());
    return fit(own, rank.rank() == 0 ? hr::Dataset{} : in_batches(mine, rank.rank() > 1, zeros), {}, rank);
  });
  EXPECT_EQ(on_each, std::vector(4, fit(context(), table.dataset(), {})));
}

TEST_F(AbsentZeros, GetTheDensePredictions) {
  add_categories();
  hr::Dataset data = table.dataset();
  data.categories = categories;
  const hr::Predictor predictor(context(), hr::HistTrainer(context(), hr::Logistic{}).fit(data, 9), {.shap = true});
  for (std::vector<std::string>& names : categories) std::ranges::reverse(names);
  const Table few = rows_of(table, 0, 200);
  for (const hr::Output output : {hr::Output::value, hr::Output::leaf, hr::Output::contribs}) {
    for (const hr::Categories* lists : std::vector<const hr::Categories*>{nullptr, &categories}) {
      const hr::PredictOptions options{.output = output, .categories = lists};
      EXPECT_EQ(bits_of(predictor.predict(Compressed<>(few, zeros).view(), options)),
                bits_of(predictor.predict(few.view(), options)));
    }
  }
}

TEST_F(AbsentZeros, GoTheSameWayForAReaderThatTakesThemForMissing) {
  std::ranges::replace_if(table.x, [](float value) { return hr::is_nan(value); }, 0.5F);
  for (Index row = 0; row < table.rows(); ++row) table.x[row * table.features] += row % 9 == 0 ? 0 : 2;
  Table blanked = table;
  std::ranges::replace(blanked.x, 0.0F, missing);
  for (const hr::Absent absent : {hr::Absent::zero, hr::Absent::missing}) {
    const hr::Forest forest = hr::HistTrainer(context(), hr::Logistic{}, {.absent = absent}).fit(table.dataset(), 9);
    EXPECT_EQ(forest.absent(), absent);
    const hr::Predictor predictor(context(), forest);
    EXPECT_EQ(predictor.predict(blanked.view()) == predictor.predict(table.view()), absent == hr::Absent::zero);
  }
}

TEST_F(AbsentZeros, LeaveOtherFeaturesTheirHeavierChild) {
  Table steps{1};
  for (int value = 1; value <= 100; ++value)
    steps.x.push_back(static_cast<float>(value)), steps.y.push_back(value > 10 ? 1 : 0);
  hr::HistTrainer trainer(context(), hr::SquaredError{}, {.absent = hr::Absent::zero});
  EXPECT_FALSE(trainer.fit(steps.dataset(), 1).trees[0].nodes[0].missing_left);
  steps.x[0] = 0;
  EXPECT_TRUE(trainer.fit(steps.dataset(), 1).trees[0].nodes[0].missing_left);
  steps.w.assign(100, 1);
  steps.w[0] = 0;
  EXPECT_FALSE(trainer.fit(steps.dataset(), 1).trees[0].nodes[0].missing_left) << "a row of no weight has no say";
}

TEST_F(AbsentZeros, CannotChangeTheirMeaning) {
  hr::HistTrainer with_zeros(context(), hr::Logistic{}, {.absent = hr::Absent::zero}),
      without(context(), hr::Logistic{});
  const hr::Forest forest = with_zeros.fit(table.dataset(), 1);
  EXPECT_REFUSED(without.fit(table.dataset(), 1, {.from = &forest}), "trained with absent=zero");
  hr::Dataset data{.labels = table.y, .bins = without.bin(table.dataset())};
  EXPECT_REFUSED(with_zeros.fit(data, 1), "this value of absent");
  data = hr::Dataset{};
  data.batches = [&](const auto& visit) {
    for (const CompressOptions options : {zeros, CompressOptions{}})
      visit(hr::Batch{Compressed<>(table, options).view(), table.y});
  };
  EXPECT_REFUSED(with_zeros.fit(data, 1), "another meaning");
}

}  // namespace absent_test
