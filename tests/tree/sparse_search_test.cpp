// Searching a sparse page by column must give the trees of a dense page, in memory that follows the entries.
#include "support/backend.hpp"
#include "support/forms.hpp"

namespace sparse_search_test {

/// It has no ceiling, and it tells apart two thresholds that divide the rows alike.
struct FavoursHighCuts : hr::NewtonGain {
  HEDGEROW_HOST_DEVICE hr::Real gain(const hr::Candidate<2>& split, const hr::NodeInfo& node) const {
    return NewtonGain::gain(split, node) * (split.cut > 0 ? 1.25 : 1);
  }
};

class SparseSearch : public OnBackend, public testing::WithParamInterface<hr::Absent> {
 protected:
  /// The first few columns are so full that they span several tiles.
  void make_table(Index rows, Index features, Index full_columns, int classes = 2) {
    const Table whole = Table::random({.rows = rows, .features = features, .classes = classes, .weighted = true});
    table = GetParam() == hr::Absent::zero ? mostly_zeros(whole, 25) : thinned(whole, 25);
    for (Index row = 0; row < rows; ++row)
      std::copy_n(&whole.x[row * features], full_columns, &table.x[row * features]);
  }

  template <class CriterionT = hr::NewtonGain, class Objective = hr::Logistic>
  void expect_the_dense_model(hr::Parameters parameters, const char* what, Objective objective = {}) {
    const Compressed<> sparse(table, {.untidy = true, .absent = GetParam()});
    const auto fit = [&](const hr::Features& features) {
      hr::Trainer trainer(context(), objective, parameters, hr::Parts{.criterion = CriterionT{}});
      const hr::FitOptions options{
          .on_round = [&](const hr::Progress& progress) { histogram_bytes = progress.histogram_bytes; }};
      return bits_of(trainer.fit({features, table.y, table.w}, 2, options));
    };
    const auto expected = fit(table.view());
    EXPECT_EQ(fit(sparse.view()), expected) << what;
  }

  Table table;
  Index histogram_bytes = 0;
};

TEST_P(SparseSearch, GivesTheDenseModelUnderAnySetting) {
  make_table(2500, 150, 0);
  expect_the_dense_model({.max_depth = 9, .min_child_weight = 0}, "deep");
  expect_the_dense_model({.max_bin = 16}, "from a later level");
  expect_the_dense_model({.gamma = 0.5, .lambda = 0, .alpha = 0.3, .max_delta_step = 0.4}, "regularised");
  expect_the_dense_model({.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 20}, "leaf-wise");
  expect_the_dense_model({.subsample = 0.5, .colsample_bytree = 0.6}, "a tree's sample");
  expect_the_dense_model({.colsample_bylevel = 0.7, .colsample_bynode = 0.2}, "a node's sample");
  expect_the_dense_model(
      {.monotone_constraints = {1, -1, 1, 0, -1}, .interaction_constraints = {{0, 1, 2, 3}, {3, 4, 7, 14}}},
      "constrained");
  expect_the_dense_model({.histogram_budget = 1 << 12}, "in batches");
  expect_the_dense_model<FavoursHighCuts>({}, "another criterion");
}

TEST_P(SparseSearch, TakesLongColumnsBesideShortOnes) {
  make_table(18000, 120, 3);
  expect_the_dense_model({.max_depth = 7, .max_bin = 4096}, "many codes");
  expect_the_dense_model({.max_depth = 7, .subsample = 0.8, .colsample_bynode = 0.6, .histogram_budget = 1 << 20},
                         "sampled, in batches");
}

TEST_P(SparseSearch, TakesSeveralTrees) {
  make_table(2500, 100, 2, 3);
  expect_the_dense_model({.subsample = 0.8, .colsample_bytree = 0.8}, "classes", hr::Softprob{3});
}

TEST_P(SparseSearch, FindsColumnsFarApartAndStoresNoHistogram) {
  constexpr Index rows = 600, gap = 70'001;
  table = Table::random({.rows = rows, .features = 5});
  const Compressed<> narrow(table, {.absent = GetParam()});
  Compressed<> wide = narrow;
  wide.columns *= gap;
  for (std::int32_t& index : wide.indices) index *= gap;
  hr::HistTrainer trainer(context(), hr::SquaredError{});
  const hr::FitOptions options{
      .on_round = [&](const hr::Progress& progress) { histogram_bytes = progress.histogram_bytes; }};
  hr::Forest forest = trainer.fit({wide.view(), table.y}, 2, options);
  EXPECT_LT(histogram_bytes, wide.columns);
  for (hr::Tree& tree : forest.trees) {
    for (hr::TreeNode& node : tree.nodes) node.feature /= gap;
  }
  EXPECT_EQ(bits_of(forest), bits_of(trainer.fit(table.dataset(), 2)));
}

TEST_P(SparseSearch, DoesNotCopyATallPageForASmallBudget) {
  make_table(40000, 12, 12);
  const Compressed<> sparse(table, {.absent = GetParam()});
  const auto most_memory = [&](Index budget) {
    const hr::Parameters parameters{.max_bin = 16, .histogram_budget = budget};
    std::size_t most = 0;
    const hr::FitOptions options{.on_round = [&](const hr::Progress&) {
      most = std::max<std::size_t>(most, context().backend().memory_use().current);
    }};
    hr::HistTrainer(context(), hr::Logistic{}, parameters).fit({sparse.view(), table.y}, 1, options);
    return most;
  };
  EXPECT_LE(most_memory(1 << 14), most_memory(1 << 30));
}

INSTANTIATE_TEST_SUITE_P(Meanings, SparseSearch, testing::Values(hr::Absent::missing, hr::Absent::zero),
                         [](const auto& test) { return test.param == hr::Absent::zero ? "zero" : "missing"; });

}  // namespace sparse_search_test
