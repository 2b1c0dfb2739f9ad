// Trees with a vector in each leaf: their splits and values, one model everywhere, and their margins in a run.
#include <gmock/gmock.h>

#include "support/forms.hpp"
#include "support/levels.hpp"
#include "support/one_model.hpp"

namespace vector_leaves_test {

hr::Parameters as_vectors(hr::Parameters parameters, double ratio = 1) {
  parameters.multi_strategy = hr::MultiStrategy::multi_output_tree;
  parameters.multi_projection_ratio = ratio;
  return parameters;
}

/// A table with several labels for each row.
struct Outputs {
  Table table;
  Index count;
  std::vector<float> labels = {};

  /// Each label has its own share of the table's, and of one feature.
  Outputs(Table rows, Index outputs) : table(std::move(rows)), count(outputs) {
    Random random(outputs);
    for (Index row = 0; row < table.rows(); ++row) {
      for (Index k = 0; k < count; ++k) {
        const float value = table.view()(row, k % table.features), share = static_cast<float>(k % 3) - 0.5F;
        labels.push_back(share * table.y[row] + (value > 0 ? 1.0F : 0.0F) + random.bell().to_float() / 4);
      }
    }
  }

  float& label(Index row, Index output) { return labels[row * count + output]; }

  hr::Dataset dataset(const hr::Categories& categories = {}) const {
    hr::Dataset data = table.dataset();
    data.labels = hr::row_major(labels.data(), table.rows(), count);
    data.categories = categories;
    return data;
  }
};

/// One tree from margins of zero at a rate of 1, by trying every split of the rows themselves.
class Exhaustive {
 public:
  Exhaustive(Outputs& data, double least_weight) : data_(&data), least_weight_(least_weight) {}

  void check(const hr::Tree& tree, int at, const std::vector<Index>& rows, int levels_left) const {
    const hr::TreeNode& node = tree.nodes[at];
    const double best = levels_left > 0 ? best_gain(rows) : 0;
    EXPECT_NEAR(node.gain, best, best * 1e-3) << "node " << at;
    EXPECT_NEAR(node.cover, weight_of(rows) * static_cast<double>(data_->count), node.cover * 1e-4);
    for (Index k = 0; k < data_->count; ++k) {
      const double value = sum_of(rows, k) / (weight_of(rows) + 1);
      EXPECT_NEAR(tree.vector_base_weights[at * data_->count + k], value, 1e-6);
      EXPECT_NEAR(tree.vector_values[at * data_->count + k], node.is_leaf() ? value : 0, 1e-6);
    }
    if (node.is_leaf()) return;
    const auto [left, right] = divide(rows, node.feature, node.missing_left, [&](float value) {
      if (!node.is_categorical()) return value < node.threshold;
      return std::ranges::count(tree.category_sets[node.categories], static_cast<int>(value)) == 0;
    });
    EXPECT_NEAR(gain_of(rows, left, right), best, best * 1e-3) << "node " << at;
    check(tree, node.left, left, levels_left - 1);
    check(tree, node.right, right, levels_left - 1);
  }

 private:
  using Rows = std::vector<Index>;

  double weight_of(const Rows& rows) const {
    double sum = 0;
    for (const Index row : rows) sum += data_->table.w[row];
    return sum;
  }

  double sum_of(const Rows& rows, Index output) const {
    double sum = 0;
    for (const Index row : rows) sum += double{data_->table.w[row]} * data_->label(row, output);
    return sum;
  }

  double gain_of(const Rows& rows, const Rows& left, const Rows& right) const {
    if (std::min(weight_of(left), weight_of(right)) < least_weight_) return 0;
    double gain = 0;
    for (Index k = 0; k < data_->count; ++k) {
      const auto score = [&](const Rows& part) { return std::pow(sum_of(part, k), 2) / (weight_of(part) + 1); };
      gain += score(left) + score(right) - score(rows);
    }
    return gain;
  }

  template <class GoesLeft>
  std::pair<Rows, Rows> divide(const Rows& rows, Index feature, bool missing_left, GoesLeft goes_left) const {
    std::pair<Rows, Rows> sides;
    for (const Index row : rows) {
      const float value = data_->table.view()(row, feature);
      ((std::isnan(value) ? missing_left : goes_left(value)) ? sides.first : sides.second).push_back(row);
    }
    return sides;
  }

  /// The values are whole numbers from 0 to 7, and the second feature's are categories.
  double best_gain(const Rows& rows) const {
    double best = 0;
    for (Index feature = 0; feature < data_->table.features; ++feature) {
      for (int tried = 0; tried < 18; ++tried) {
        const auto cut = static_cast<float>(tried >> 1);
        const auto [left, right] = divide(rows, feature, tried % 2 == 0,
                                          [&](float value) { return feature == 1 ? value == cut : value < cut; });
        best = std::max(best, gain_of(rows, left, right));
      }
    }
    return best;
  }

  Outputs* data_;
  double least_weight_;
};

class VectorLeaves : public Everywhere {
 protected:
  hr::Forest fit(const hr::Dataset& data, const hr::Parameters& parameters, Index rounds,
                 const hr::FitOptions& options = {}) {
    return hr::HistTrainer{context(), hr::SquaredError{}, parameters}.fit(data, rounds, options);
  }

  double error_of(const hr::Forest& forest, const Outputs& rows) {
    return mean_squared_error(predict(forest, rows.table), rows.labels);
  }

  Outputs five{Table::random({.rows = 600, .weighted = true}), 5};
};

TEST_F(VectorLeaves, TakeTheSplitWithTheMostGainOverAllOutputs) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Table table = Table::random({.rows = 300, .weighted = true, .seed = seed});
    for (float& value : table.x) value = std::clamp(std::floor(2 * value + 4), 0.0F, 7.0F);
    Outputs data(table, static_cast<Index>(1 + 2 * seed));
    hr::Categories categories(6);
    categories[1] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    const hr::Parameters parameters{
        .max_depth = 4, .eta = 1, .min_child_weight = 6, .max_cat_to_onehot = 100, .base_score = {0}};
    const hr::Forest forest = fit(data.dataset(categories), as_vectors(parameters), 1);
    ASSERT_EQ(forest.trees.size(), 1U);
    EXPECT_GT(forest.trees[0].nodes.size(), 15U);
    std::vector<Index> rows(table.rows());
    std::iota(rows.begin(), rows.end(), 0);
    Exhaustive(data, 6).check(forest.trees[0], 0, rows, 4);
  }
}

TEST_F(VectorLeaves, OfEqualOutputsMakeTheTreesOfOne) {
  Outputs twice(five.table, 2);
  for (Index row = 0; row < twice.table.rows(); ++row) twice.label(row, 0) = twice.label(row, 1) = twice.table.y[row];
  const hr::Parameters parameters{.gamma = 0.5, .alpha = 0.2, .min_child_weight = 4, .colsample_bynode = 0.7};
  hr::Parameters doubled = as_vectors(parameters);
  doubled.gamma *= 2;
  const hr::Tree scalar = fit(twice.table.dataset(), parameters, 1).trees[0];
  const hr::Tree vector = fit(twice.dataset(), doubled, 1).trees[0];
  ASSERT_EQ(vector.nodes.size(), scalar.nodes.size());
  for (std::size_t at = 0; at < scalar.nodes.size(); ++at) {
    const hr::TreeNode &own = vector.nodes[at], &other = scalar.nodes[at];
    EXPECT_EQ(std::tuple(own.feature, own.threshold, own.missing_left, own.gain, own.cover),
              std::tuple(other.feature, other.threshold, other.missing_left, 2 * other.gain, 2 * other.cover));
    EXPECT_NEAR(vector.vector_values[2 * at + 1], other.value, 1e-5);
  }
  EXPECT_EQ(fit(twice.table.dataset(), as_vectors(parameters), 2), fit(twice.table.dataset(), parameters, 2));
}

TEST_F(VectorLeaves, AreOneModelEverywhere) {
  const Table table = Table::random({.rows = 1500, .features = 9, .classes = 5, .weighted = true});
  for (const hr::Parameters& parameters :
       {as_vectors({}), as_vectors({.max_depth = 4, .max_bin = 700}, 0.6), as_vectors({}, 0.2),
        as_vectors(
            {.max_depth = 0, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 20, .num_parallel_tree = 2}),
        as_vectors({.colsample_bytree = 0.8, .colsample_bynode = 0.3}), as_vectors({.colsample_bylevel = 0.8}),
        as_vectors({.interaction_constraints = {{0, 1}, {2, 3, 4}}, .min_data_in_leaf = 30})}) {
    const hr::Forest forest = fit_everywhere(table, hr::Softprob(5), parameters, 2);
    EXPECT_EQ(std::ssize(forest.trees), 2 * parameters.num_parallel_tree);
    hr::Parameters cramped = parameters;
    cramped.histogram_budget = 1;
    EXPECT_EQ(hr::HistTrainer(context(), hr::Softprob(5), cramped).fit(table.dataset(), 2), forest);
  }
  const LevelTable levels({.rows = 2000, .levels = 300, .missing_share = 0.1, .weighted = true});
  for (const double ratio : {1.0, 0.7}) {
    const hr::Forest forest = fit_everywhere(levels.table, hr::Quantile{{0.1, 0.5, 0.9}},
                                             as_vectors({.min_data_in_leaf = 9}, ratio), 3, levels.categories);
    EXPECT_FALSE(forest.trees[0].category_sets.empty() && forest.trees[1].category_sets.empty());
  }
}

TEST_F(VectorLeaves, AreTheSameOnLesserDevices) {
  const Outputs data(Table::random({.rows = 9000, .features = 70, .weighted = true}), 3);
  for (const auto method : {hr::SamplingMethod::uniform, hr::SamplingMethod::gradient_based}) {
    const hr::Parameters parameters = as_vectors({.max_depth = 3, .subsample = 0.97, .sampling_method = method});
    const hr::Forest forest = fit(data.dataset(), parameters, 1);
    for (const Tested::Options& options : lesser_options()) {
      Context lesser(options);
      EXPECT_EQ(hr::HistTrainer(lesser, hr::SquaredError{}, parameters).fit(data.dataset(), 1), forest);
    }
  }
}

TEST_F(VectorLeaves, AreTheSameFromSparseRows) {
  for (const hr::Absent absent : {hr::Absent::missing, hr::Absent::zero}) {
    const Table wide = Table::random({.rows = 800, .features = 60});
    const Outputs data(absent == hr::Absent::zero ? mostly_zeros(wide, 12) : thinned(wide, 12), 3);
    const Compressed rows(data.table, {.absent = absent});
    hr::Dataset sparse = data.dataset();
    sparse.features = rows.view();
    for (const double share : {1.0, 0.2}) {
      const hr::Parameters parameters = as_vectors({.colsample_bynode = share, .absent = absent});
      EXPECT_EQ(fit(sparse, parameters, 2), fit(data.dataset(), parameters, 2));
    }
  }
}

TEST_F(VectorLeaves, GiveARunTheMarginsOfAPrediction) {
  const Outputs unseen(Table::random({.rows = 200, .seed = 2}), 5);
  const hr::Forest scalar = fit(five.dataset(), {}, 2);
  for (const hr::Parameters& parameters : {as_vectors({.subsample = 0.5, .num_parallel_tree = 2}), as_vectors({}, 0.2),
                                           as_vectors({.max_leaves = 9, .rate_drop = 0.4}, 0.5)}) {
    double score = 0;
    const hr::FitOptions options{.validation = {{"valid", unseen.dataset()}},
                                 .from = &scalar,
                                 .on_round = [&](const hr::Progress& progress) { score = progress.scores[0].value; }};
    const hr::Forest whole = fit(five.dataset(), parameters, 6, options);
    EXPECT_NEAR(score, std::sqrt(error_of(whole, unseen)), 1e-9);
    EXPECT_LT(error_of(whole, five), error_of(scalar, five));
    const hr::Forest half = fit(five.dataset(), parameters, 3, {.from = &scalar});
    EXPECT_EQ(fit(five.dataset(), parameters, 3, {.from = &half}), whole);
  }
}

TEST_F(VectorLeaves, FitAnOutputWhoseValuesAreFarSmallerThanTheOthers) {
  Outputs data(Table::random({.rows = 600}), 2);
  for (Index row = 0; row < data.table.rows(); ++row) {
    data.label(row, 0) = data.table.y[row] * 0x1p40F;
    data.label(row, 1) = data.table.y[row] * 0x1p-40F;
  }
  const std::vector<float> found = predict(fit(data.dataset(), as_vectors({}), 3), data.table);
  for (Index row = 0; row < data.table.rows(); ++row) EXPECT_FLOAT_EQ(found[2 * row + 1] * 0x1p80F, found[2 * row]);
}

TEST_F(VectorLeaves, GoOnLearningBesideAnOutlier) {
  Outputs data(Table::random({.rows = 600}), 3);
  data.table.x[0] = 100;
  const hr::Parameters parameters = as_vectors({.max_bin = 1024, .eta = 1, .lambda = 0, .base_score = {0}});
  const auto error_of_others = [&] {
    std::vector<float> found = predict(fit(data.dataset(), parameters, 1), data.table);
    std::copy_n(data.labels.begin(), 3, found.begin());
    return mean_squared_error(found, data.labels);
  };
  const double usual = error_of_others();
  data.label(0, 1) = 1e9;
  EXPECT_LT(error_of_others(), 1.5 * usual);
}

TEST_F(VectorLeaves, LearnFromFewProjectionsOfAThousandOutputs) {
  const Outputs data(Table::random({.rows = 120, .features = 3}), 1000);
  const auto error_at = [&](double ratio, Index rounds) {
    return error_of(fit(data.dataset(), as_vectors({.max_depth = 3, .max_bin = 16, .eta = 1}, ratio), rounds), data);
  };
  const double start = error_at(1, 0), exact = error_at(1, 2);
  EXPECT_LT(exact, start / 4);
  EXPECT_LT(error_at(0.1, 2), 1.2 * exact);
  EXPECT_LT(error_at(1e-9, 2), start / 2) << "one projection";
}

TEST_F(VectorLeaves, LoseNoRoundToAProjectionThatCancels) {
  const Table table = Table::random({.rows = 300, .classes = 2});
  const hr::Forest forest =
      hr::HistTrainer(context(), hr::Softprob(2), as_vectors({.eta = 0.05}, 0.5)).fit(table.dataset(), 20);
  for (const hr::Tree& tree : forest.trees) EXPECT_GT(tree.nodes.size(), 1U);
}

TEST_F(VectorLeaves, LearnFromCategoriesButNotFromIds) {
  const auto error_with = [&](double effect, int count) {
    const LevelTable levels({.rows = 4000, .levels = count, .effect = effect});
    const LevelTable others({.rows = 4000, .levels = count, .effect = effect, .seed = 2});
    const auto doubled = [](const Table& table) {
      Outputs data(table, 2);
      for (Index row = 0; row < table.rows(); ++row) data.label(row, 1) = -100 * (data.label(row, 0) = table.y[row]);
      return data;
    };
    const hr::Forest forest = fit(doubled(levels.table).dataset(levels.categories), as_vectors({.max_depth = 3}), 15);
    return error_of(forest, doubled(others.table)) / 5000;
  };
  EXPECT_LT(error_with(1, 60), 1.15) << "the noise is 1";
  EXPECT_LT(error_with(0, 1000), 1.08);
}

TEST_F(VectorLeaves, MayBeExactQuantiles) {
  Table table{1};
  for (int row = 0; row < 202; ++row) {
    table.x.push_back(static_cast<float>(row % 2));
    table.y.push_back(static_cast<float>((row >> 1) + row % 2 * 1000));
  }
  const hr::Parameters parameters{.eta = 1, .leaf_estimation_method = hr::LeafEstimation::exact};
  const std::vector<float> found =
      predict(fit_everywhere(table, hr::Quantile{{0.1, 0.5, 0.9}}, as_vectors(parameters), 1), table);
  EXPECT_THAT(std::vector(found.begin(), found.begin() + 6),
              testing::Pointwise(testing::FloatNear(1e-3F), {10, 50, 90, 1010, 1050, 1090}));
}

TEST_F(VectorLeaves, ComeFromAGrowerAlone) {
  hr::Grower grower(context(), as_vectors({.eta = 1, .lambda = 0}));
  const Table table{1, {0, 1}, {0, 0}};
  hr::Cuts cuts;
  cuts.add_feature(std::vector{1.0F});
  const hr::BinnedMatrix pages(context(), cuts, table.view());
  const auto gradients = upload(std::vector<hr::GradientPair>{{1, 1}, {2, 1}, {-3, 1}, {8, 2}});
  auto margins = upload(std::vector<float>(4, 10));
  EXPECT_EQ(grower.grow(pages, gradients.span(), {.outputs = 2}).vector_values,
            (std::vector<float>{0, 0, -1, 3, -2, -4}));
  grower.add_leaf_values(margins.span());
  EXPECT_EQ(download(margins.span()), (std::vector<float>{9, 8, 13, 6}));
  EXPECT_REFUSED(grower.grow(pages, gradients.span(), {.outputs = 3}), "2 rows of 3 outputs but 4 gradients");
  EXPECT_REFUSED(hr::Grower(context()).grow(pages, gradients.span(), {.outputs = 2}), "multi_output_tree");
  const auto downhill = upload(std::vector<hr::GradientPair>{{1, 9}, {2, 9}, {-3, -1}, {8, 2}});
  EXPECT_REFUSED(hr::Grower(context(), as_vectors({}, 0.5)).grow(pages, downhill.span(), {.outputs = 2}), "negative");
}

TEST_F(VectorLeaves, RefuseWhatTheyCannotDo) {
  const auto try_with = [&](const hr::Parameters& parameters) { fit(five.dataset(), parameters, 1); };
  EXPECT_REFUSED(try_with(as_vectors({.monotone_constraints = {0, 1}})), "monotone_constraints is not supported");
  EXPECT_REFUSED(try_with(as_vectors({.extra_trees = true})), "extra_trees is not supported");
  EXPECT_REFUSED(try_with(as_vectors({.grow_policy = hr::GrowPolicy::symmetric})), "symmetric is not supported");
  EXPECT_REFUSED(try_with(as_vectors({}, 0)), "multi_projection_ratio=0 is out of range");
  EXPECT_REFUSED(try_with({.multi_projection_ratio = 0.5}), "no effect", "multi_output_tree");
  const hr::Forest scalar = fit(five.dataset(), {}, 1);
  EXPECT_REFUSED(hr::HistTrainer(context(), hr::SquaredError{}, as_vectors({})).refit(scalar, five.dataset()),
                 "a refit is not supported");
  EXPECT_REFUSED(
      hr::HistTrainer(context(), hr::SquaredError{}).refit(fit(five.dataset(), as_vectors({}), 1), five.dataset()),
      "vector leaves");
  using OwnSplits = hr::Stages<hr::TunedHistograms, hr::BestSplits>;
  EXPECT_REFUSED((hr::detail::check_choices<OwnSplits, hr::GradientAndHessian>(as_vectors({}))), "stage 'splits'");
  EXPECT_REFUSED((hr::detail::check_choices<hr::Stages<>, Outputs>(as_vectors({}))), "a statistic of your own");
}

}  // namespace vector_leaves_test
