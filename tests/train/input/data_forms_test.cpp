// One model from every form of the same table, under both binning policies.
#include <set>

#include "compatibility/manual/minimal_backend.hpp"
#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/ranks/ranks.hpp"

namespace data_forms_test {

/// The model and the scores of a validation set, which is the training set again.
using Outcome = std::pair<std::vector<std::uint32_t>, std::vector<double>>;

/// Features 0 to 2 are categorical with few, some and many levels, and the label depends on each.
Table with_categories(Table table) {
  Random random(21);
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index feature = 0; const int levels : {3, 20, 700}) {
      const int code = random.below(1 + random.below(levels));
      table.x[row * table.features + feature++] = random.below(9) == 0 ? missing : static_cast<float>(code);
      table.y[row] += static_cast<float>(code * 7 % 3);
    }
  }
  return table;
}

hr::Categories categories_of(const Table& table) {
  hr::Categories categories(table.features);
  for (Index feature = 0; const int levels : {3, 20, 700}) {
    for (int code = 0; code < levels; ++code) categories[feature].push_back(std::to_string(code));
    ++feature;
  }
  return categories;
}

/// Its Hessian changes every round, so that `Approx` has work to do.
struct Robust {
  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    const hr::Real root = hr::sqrt(1 + (margin - label) * (margin - label));
    return {((margin - label) / root).to_float(), (1 / root).to_float()};
  }
};

class DataForms : public OnBackend, public testing::WithParamInterface<bool> {
 protected:
  template <class BackendT>
  Outcome fit(hr::DeviceContext<BackendT>& where, hr::Dataset data, const hr::AnyCollective& collective = {}) const {
    if (data.batches || data.features.rows() > 0) data.categories = categories_of(table);
    std::vector<double> scores;
    hr::FitOptions options;
    options.validation.push_back(hr::Validation{"again", data});
    options.score_training = true;
    options.on_round = [&](const hr::Progress& progress) {
      EXPECT_EQ(progress.scores[0].value, progress.scores[1].value)
          << "binned rows walk a tree as they were partitioned";
      scores.push_back(progress.scores[1].value);
    };
    const hr::Parameters parameters{.max_depth = 5, .max_bin = 16};
    const hr::Forest forest = GetParam()
                                  ? hr::ApproxTrainer{where, Robust{}, parameters, collective}.fit(data, 3, options)
                                  : hr::HistTrainer{where, Robust{}, parameters, collective}.fit(data, 3, options);
    EXPECT_EQ(forest.categories, categories_of(table));
    EXPECT_FALSE(forest.trees[0].category_sets.empty());
    return {bits_of(forest), scores};
  }

  Outcome fit(const hr::Features& features) { return fit(context(), {features, table.y, table.w}); }

  Outcome on_one_cpu_thread() const {
    hr::DeviceContext<hr::Cpu> cpu{{.threads = 1}};
    return fit(cpu, table.dataset());
  }

  // Sparse enough to get the sparse layout.
  const Table table = with_categories(thinned(Table::random({.rows = 3000, .features = 90, .weighted = true}), 15));
};

TEST_P(DataForms, DenseSparseAndColumnarGiveOneModel) {
  const Outcome expected = on_one_cpu_thread();
  EXPECT_EQ(fit(table.view()), expected);
  EXPECT_EQ(fit(Compressed<>(table).view()), expected);
  EXPECT_EQ(fit(Compressed<>(table, {.untidy = true}).view()), expected);
  const Compressed<std::int64_t, double> by_column(table, {.by_column = true});
  EXPECT_EQ(fit(by_column.view()), expected);
  EXPECT_EQ(by_column.on(context(), [&](const hr::SparseView& view) { return fit(view); }), expected);

  std::vector<std::vector<double>> columns(table.features);
  hr::ColumnarView columnar{table.rows()};
  for (Index feature = 0; feature < table.features; ++feature) {
    for (Index row = 0; row < table.rows(); ++row) columns[feature].push_back(table.view()(row, feature));
    columnar.columns.push_back(hr::column_of(columns[feature].data()));
  }
  EXPECT_EQ(fit(columnar), expected);
}

TEST_P(DataForms, BatchesRanksAndAnotherBackendGiveOneModel) {
  const Outcome expected = on_one_cpu_thread();
  EXPECT_EQ(fit(context(), in_batches(table)), expected);
  EXPECT_EQ(fit(context(), in_batches(table, true)), expected);
#ifndef TESTED_ON_DEVICE
  hr::DeviceContext<MinimalBackend> minimal;
  EXPECT_EQ(fit(minimal, in_batches(table, true)), expected);
#endif

  const auto shards = table.shards(4);
  const auto on_each = on_ranks(4, [&](const hr::ThreadRank& rank) {
    const Table& mine = shards[rank.rank()];
    Context own(test_options());
    return fit(own,
               rank.rank() == 0   ? hr::Dataset{}
               : rank.rank() == 1 ? mine.dataset()
                                  : in_batches(mine, rank.rank() == 2),
               rank);
  });
  EXPECT_EQ(on_each, std::vector(4, expected));
}

INSTANTIATE_TEST_SUITE_P(Methods, DataForms, testing::Bool(),
                         [](const auto& test) { return test.param ? "approx" : "hist"; });

class Sources : public OnBackend {
 protected:
  hr::Forest fit(const hr::Dataset& data) { return hr::HistTrainer{context(), hr::SquaredError{}}.fit(data, 2); }
};

TEST_F(Sources, OneThatChangesOnAnyPassIsAnError) {
  const Table table = Table::random({.rows = 5000, .features = 2, .weighted = true});
  std::vector<Table> changed(4, table);
  changed[0].x[4000] += 1e-3F;
  changed[1].y[17] += 1;
  changed[2].w[17] += 1;
  changed[3] = table.select(Random(1).permutation(table.rows()));
  changed.push_back(rows_of(table, 0, 4999));
  changed.push_back(Table::random({.rows = 5001, .features = 2, .weighted = true}));

  int passes = 0;
  const auto changing_at = [&](int pass, const Table& other) {
    passes = 0;
    hr::Dataset data;
    data.batches = [&, pass](const auto& visit) {
      const Table& now = ++passes == pass ? other : table;
      visit(hr::Batch{now.view(), now.y, now.w});
    };
    return data;
  };
  EXPECT_EQ(fit(changing_at(0, table)), fit(table.dataset()));
  for (int pass = passes; pass > 1; --pass) {
    for (const Table& other : changed) EXPECT_REFUSED(fit(changing_at(pass, other)), "same rows");
  }
}

TEST_F(Sources, BatchesThatDoNotMatchAreRefused) {
  const Table narrow = Table::random({.rows = 10, .features = 2}), wide = Table::random({.rows = 10, .features = 3});
  const auto of_two = [&](const hr::Batch& second) {
    hr::Dataset data;
    data.batches = [&, second](const auto& visit) {
      visit(hr::Batch{narrow.view(), narrow.y});
      visit(second);
    };
    return data;
  };
  EXPECT_REFUSED(fit(of_two({wide.view(), wide.y})), "row 10", "3 features");
  const std::vector<float> weights(10, 1);
  EXPECT_REFUSED(fit(of_two({narrow.view(), narrow.y, weights})), "row 10", "weights");
  Table bad = narrow;
  bad.x[7] = infinite;
  EXPECT_REFUSED(fit(of_two({bad.view(), bad.y})), "feature 1 in row 13", "infinite");
  hr::Dataset both = of_two({});
  both.features = narrow.view();
  EXPECT_REFUSED(fit(both), "both");
}

TEST_F(Sources, TheFloatsAreNeverHeldWhole) {
  constexpr Index batches = 200, rows = 1000, features = 64;
  Table part = Table::random({.rows = rows, .features = features});
  for (float& value : part.x) value = std::round(value * 8);
  const auto x = upload(part.x);
  hr::Dataset data;
  data.batches = [&](const auto& visit) {
    for (Index batch = 0; batch < batches; ++batch)
      visit(hr::Batch{hr::row_major(x.data(), rows, features, Tested::memory), part.y});
  };
  EXPECT_NEAR(fit(data).trees[0].nodes[0].cover, batches * rows, 0);
  EXPECT_LT(context().backend().memory_use().peak, batches * rows * features * sizeof(float) / 2);
}

TEST_F(Sources, SparseMemoryFollowsTheEntriesHoweverLongOneRowIs) {
  constexpr Index rows = 50000, features = 2000;
  std::vector<std::int32_t> offsets = {0}, indices;
  std::vector<float> labels;
  for (std::int32_t row = 0; row < rows; ++row) {
    for (std::int32_t feature = row == 0 ? 0 : row % 1000, step = row == 0 ? 1 : 1000; feature < features;
         feature += step)
      indices.push_back(feature);
    offsets.push_back(static_cast<std::int32_t>(indices.size()));
    labels.push_back(row % 1000 == 77 ? 100 : 0);
  }
  const std::vector<float> ones(indices.size(), 1);
  const hr::SparseView view = hr::csr(rows, features, offsets.data(), indices.data(), ones.data(), std::ssize(ones));
  const hr::Forest forest =
      hr::HistTrainer{context(), hr::SquaredError{}, {.max_depth = 2, .eta = 1}}.fit({view, labels}, 3);
  EXPECT_LT(context().backend().memory_use().peak, rows * features / 10) << "a tenth of the dense layout";
  const std::vector<float> predictions = hr::Predictor(context(), forest).predict(view);
  for (Index row = 0; row < rows; ++row) ASSERT_NEAR(predictions[row], labels[row], row == 0 ? 20 : 0.1) << row;
}

TEST_F(Sources, GivenCutsAreTheOnlyThresholds) {
  const Table table = Table::random({.features = 2});
  hr::QuantileSketch sketch(context(), 2);
  while (sketch.needs_pass()) sketch.push(table.view());
  const auto fit_with = [&](const hr::Cuts& cuts, const hr::Dataset& data) {
    return hr::Trainer{context(), hr::SquaredError{}, hr::Parameters{}, hr::Parts{.binning = hr::Hist{cuts}}}.fit(data,
                                                                                                                  2);
  };
  EXPECT_EQ(fit_with(sketch.cuts(), table.dataset()), fit(table.dataset()));

  hr::Cuts own;
  own.add_feature(std::vector<float>{-0.5, 0.25});
  EXPECT_REFUSED(fit_with(own, table.dataset()), "1 features", "has 2");
  own.add_feature({});
  std::set<float> thresholds;
  const hr::Forest forest = fit_with(own, table.dataset());
  for (const hr::Tree& tree : forest.trees) {
    for (const hr::TreeNode& node : tree.nodes) {
      if (!node.is_leaf()) thresholds.insert(node.threshold);
    }
  }
  EXPECT_EQ(thresholds, (std::set<float>{own[1][0], -0.5, 0.25}));

  Table bad = table;
  bad.x[10] = infinite;
  EXPECT_REFUSED(fit_with(own, bad.dataset()), "row 5", "infinite");
  EXPECT_REFUSED(fit_with(own, {.features = table.view(), .labels = table.y, .categories = {{"a"}, {}}}), "feature 0",
                 "1 categories");
}

}  // namespace data_forms_test
