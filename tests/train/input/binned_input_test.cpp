// Training and validating on features that are binned already.
#include "support/forms.hpp"
#include "support/levels.hpp"
#include "support/one_model.hpp"

namespace binned_input_test {

hr::Dataset with_bins(const Table& table, const hr::BinnedFeatures& bins) {
  return {.labels = table.y, .weights = table.w, .bins = bins};
}

/// Two bins for each feature, which part at its least positive value.
struct SignSketch {
  std::vector<float> least;
  Context* context;
  int passes = 0;

  bool needs_pass() { return passes++ == 0; }

  struct LeastPositive {
    hr::InputView values;
    Index column;
    HEDGEROW_HOST_DEVICE float operator()(Index row) const { return values(row, column) > 0 ? values(row, column) : 9; }
  };
  struct Lower {
    HEDGEROW_HOST_DEVICE float operator()(float a, float b) const { return a < b ? a : b; }
  };

  void push(const hr::Features& features, const hr::InputView&) {
    const hr::InputView values = features.dense() ? *features.dense() : features.sparse()->values;
    for (Index feature = 0; feature < std::ssize(least); ++feature)
      least[feature] = context->reduce(values.rows(), LeastPositive{values, features.dense() ? feature : 0}, Lower{},
                                       least[feature]);
  }

  hr::Cuts cuts() const {
    hr::Cuts found;
    for (const float cut : least) found.add_feature({&cut, 1});
    return found;
  }
};

struct OwnBinning {
  const Table* other = nullptr;  // to bin instead of the training rows

  struct Bins {
    hr::BinnedMatrix<Tested> matrix;
    const hr::BinnedMatrix<Tested>& for_round(hr::MatrixView<const hr::GradientPair>) const { return matrix; }
    const hr::BinLayout<Tested>& layout() const { return matrix.layout(); }
  };

  Bins prepare(const hr::TrainingRows<Tested>& rows, const hr::Parameters&) const {
    SignSketch sketch{std::vector<float>(other != nullptr ? other->features : rows.schema().features, 9),
                      &rows.team().context()};
    if (other != nullptr) return {hr::BinnedMatrix(rows.team().context(), sketch.cuts(), other->view())};
    return {rows.bin(rows.sketch_with(sketch))};
  }
};

class BinnedInput : public Everywhere {};

TEST_F(BinnedInput, GivesTheModelsAndScoresOfTheFeatures) {
  const LevelTable rows = LevelTable({.rows = 3000, .levels = 40, .missing_share = 0.1, .weighted = true}).relisted(1);
  const LevelTable held_out({.rows = 900, .levels = 45, .seed = 2});
  const auto compare = [&](auto make, hr::CatEncoding encoding) {
    auto binner = make(hr::Parameters{.max_bin = 32, .cat_encoding = encoding});
    const hr::BinnedFeatures bins = binner.bin(rows.dataset());
    const hr::Dataset validation = with_bins(held_out.table, binner.bin(held_out.dataset(), bins));
    for (const int depth : {2, 5}) {
      auto trainer = make(
          hr::Parameters{.max_depth = depth, .max_bin = 32, .eta = 0.6, .subsample = 0.8, .cat_encoding = encoding});
      const hr::Forest expected =
          trainer.fit(rows.dataset(), 12, {.validation = {{"valid", held_out.dataset()}}, .early_stopping_rounds = 3});
      EXPECT_EQ(trainer.fit(with_bins(rows.table, bins), 12,
                            {.validation = {{"valid", validation}}, .early_stopping_rounds = 3}),
                expected);
      EXPECT_EQ(trainer.fit(with_bins(rows.table, bins), 12,
                            {.validation = {{"valid", held_out.dataset()}}, .early_stopping_rounds = 3}),
                expected);
    }
  };
  for (const hr::CatEncoding encoding : {hr::CatEncoding::native, hr::CatEncoding::target}) {
    compare(
        [&](const hr::Parameters& parameters) { return hr::HistTrainer(context(), hr::SquaredError{}, parameters); },
        encoding);
    compare(
        [&](const hr::Parameters& parameters) { return hr::ApproxTrainer(context(), hr::SquaredError{}, parameters); },
        encoding);
  }
}

TEST_F(BinnedInput, WorksOnRanks) {
  const Table table = Table::random({.weighted = true});
  const hr::Forest forest =
      fit_everywhere(table, [](auto& where, const Table& rows, const hr::AnyCollective& collective) {
        hr::HistTrainer trainer(where, hr::SquaredError{}, {}, collective);
        return trainer.fit(with_bins(rows, trainer.bin(rows.dataset())), 3);
      });
  EXPECT_EQ(forest, hr::HistTrainer(context(), hr::SquaredError{}).fit(table.dataset(), 3));
}

TEST_F(BinnedInput, MayBeAMatrixOfOnesOwnAndOutlastsItsSource) {
  const Table table = Table::random({});
  hr::QuantileSketch sketch(context(), table.features);
  while (sketch.needs_pass()) sketch.push(table.view());
  const hr::Dataset data{.labels = table.y, .bins = hr::BinnedMatrix(context(), sketch.cuts(), table.view())};
  hr::HistTrainer trainer(context(), hr::SquaredError{});
  EXPECT_EQ(trainer.fit(data, 3, {.validation = {{"again", data}}}), trainer.fit(table.dataset(), 3));
  EXPECT_EQ(trainer.fit(with_bins(table, trainer.bin(in_batches(table, true))), 3), trainer.fit(data, 3));
  EXPECT_NEAR(trainer.cross_validate(data, 3).rounds[2][0].value,
              trainer.cross_validate(table.dataset(), 3).rounds[2][0].value, 0.02);
}

TEST_F(BinnedInput, IsRefusedWhereItWouldGiveAnotherModel) {
  const Table table = Table::random({}), other = Table::random({.seed = 2});
  hr::HistTrainer trainer(context(), hr::SquaredError{});
  hr::Dataset data = with_bins(table, trainer.bin(table.dataset()));
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::SquaredError{}, {.max_bin = 64}).fit(data, 1), "another max_bin");
  EXPECT_REFUSED(hr::ApproxTrainer(context(), hr::SquaredError{}).fit(data, 1), "tree method");
  EXPECT_REFUSED(trainer.fit(data, 1, {.validation = {{"other", with_bins(other, trainer.bin(other.dataset()))}}}),
                 "'other'", "other cuts");
  EXPECT_REFUSED(trainer.fit(with_bins(rows_of(table, 0, 9), data.bins), 1), "2000 rows but 9");
  const hr::Forest model = trainer.fit(data, 1);
  EXPECT_REFUSED(trainer.fit(data, 1, {.from = &model}), "give the features");
  Context another(test_options());
  EXPECT_REFUSED(hr::HistTrainer(another, hr::SquaredError{}).fit(data, 1), "another context");
  data.features = table.view();
  EXPECT_REFUSED(trainer.fit(data, 1), "both bins and features");

  const LevelTable levels({});
  hr::HistTrainer encoder(context(), hr::SquaredError{}, {.cat_encoding = hr::CatEncoding::target});
  const hr::Dataset encoded = with_bins(levels.table, encoder.bin(levels.dataset()));
  EXPECT_REFUSED(trainer.fit(encoded, 1), "another cat_encoding");
  EXPECT_REFUSED(encoder.cross_validate(encoded, 1), "statistics of the labels");
  Table relabelled = levels.table;
  std::swap(relabelled.y.front(), relabelled.y.back());
  EXPECT_REFUSED(encoder.fit(with_bins(relabelled, encoded.bins), 1), "these are others");
}

TEST_F(BinnedInput, WithTargetStatisticsServesOnlyWhatTheyWereTakenFrom) {
  const LevelTable levels({});
  const hr::Parameters encoding{.cat_encoding = hr::CatEncoding::target};
  hr::HistTrainer encoder(context(), hr::SquaredError{}, encoding);
  const hr::Dataset encoded = with_bins(levels.table, encoder.bin(levels.dataset()));
  EXPECT_EQ(encoder.fit(encoded, 2), encoder.fit(levels.dataset(), 2));

  hr::Parameters reseeded = encoding;
  reseeded.seed = 1;
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::SquaredError{}, reseeded).fit(encoded, 1), "these are others");
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::AbsoluteError{}, encoding).fit(encoded, 1), "these are others");

  const std::vector<float> ones(levels.table.rows(), 1), twos(levels.table.rows(), 2);
  std::vector<Index> numbers(levels.table.rows());
  std::iota(numbers.begin(), numbers.end(), 1);
  std::vector<hr::Dataset> others(3, encoded);
  others[0].base_margin = ones;
  others[1].row_ids = numbers;
  others[2].groups = numbers;
  for (const hr::Dataset& other : others) EXPECT_REFUSED(encoder.fit(other, 1), "these are others");

  std::vector<float> times = levels.table.y;
  for (float& time : times) time = time > levels.table.y[0] ? 0.5F : 0.125F;
  hr::Dataset intervals = levels.dataset();
  intervals.labels = times;
  intervals.upper_labels = ones;
  hr::HistTrainer survival(context(), hr::AcceleratedFailureTime{}, encoding);
  const hr::Dataset longer{
      .labels = times, .weights = intervals.weights, .upper_labels = twos, .bins = survival.bin(intervals)};
  EXPECT_REFUSED(survival.fit(longer, 1), "these are others");
}

TEST_F(BinnedInput, ABinningPolicyMayHaveASketchOfItsOwn) {
  const Table table = Table::random({});
  const Compressed<> sparse(table);
  hr::Trainer trainer{context(), hr::SquaredError{}, {}, hr::Parts{.binning = OwnBinning{}}};
  for (const hr::Dataset& data : {table.dataset(), hr::Dataset{sparse.view(), table.y}}) {
    const hr::Cuts cuts = hr::cuts_of(trainer.fit(data, 3));
    ASSERT_EQ(cuts[0].size(), 2U);
    EXPECT_TRUE(cuts[0][1] > 0 && cuts[0][1] < 0.01);
  }
}

TEST_F(BinnedInput, ABinningPolicyMustKeepTheRowsAndColumns) {
  const Table table = Table::random({}), fewer_rows = Table::random({.rows = 1999}),
              more_columns = Table::random({.features = 7});
  const auto fit = [&](const Table& binned) {
    hr::Trainer{context(), hr::SquaredError{}, {}, hr::Parts{.binning = OwnBinning{&binned}}}.fit(table.dataset(), 1);
  };
  EXPECT_REFUSED(fit(fewer_rows), "binning policy gave 1999 rows");
  EXPECT_REFUSED(fit(more_columns), "binning policy gave 7 columns");
}

}  // namespace binned_input_test
