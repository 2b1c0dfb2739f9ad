// Every way through the trees, against the format's rules.
#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/trees/random_forests.hpp"

namespace walk_test {

using Floats = std::vector<float>;

struct Expected {
  Floats margins, leaves;
};

Expected by_the_rules(const hr::Forest& forest, const Table& table, Index first_tree, Index end_tree) {
  Expected expected;
  for (Index row = 0; row < table.rows(); ++row) {
    Floats margins = forest.base_score;
    for (Index t = first_tree; t < end_tree; ++t) {
      const hr::Tree& tree = forest.trees[t];
      int at = 0;
      while (!tree.nodes[at].is_leaf()) at = child_for(tree, tree.nodes[at], table.view()(row, tree.nodes[at].feature));
      for (int k = 0; k < forest.outputs(); ++k) margins[k] += leaf_value(forest, tree, at, k);
      expected.leaves.push_back(static_cast<float>(at));
    }
    expected.margins.insert(expected.margins.end(), margins.begin(), margins.end());
  }
  return expected;
}

class Walks : public OnBackend {
 protected:
  void expect_the_rules(const ForestShape& shape, std::initializer_list<Index> row_counts) {
    const hr::Forest forest = random_forest(shape);
    const hr::Predictor predictor(context(), forest);
    for (const Index rows : row_counts) {
      const Table table = random_rows(shape, rows);
      for (const Index skipped : {0, shape.rounds / 3}) {
        SCOPED_TRACE(hr::join("seed ", shape.seed, ", ", rows, " rows, skipping ", skipped));
        const hr::RoundRange rounds{skipped, shape.rounds - skipped};
        const Expected expected = by_the_rules(forest, table, skipped == 0 ? 0 : forest.round_ends[skipped - 1],
                                               forest.round_ends[shape.rounds - skipped - 1]);
        EXPECT_TRUE(predictor.predict(table.view(), {hr::Output::margin, rounds}) == expected.margins);
        EXPECT_TRUE(predictor.predict(table.view(), {hr::Output::leaf, rounds}) == expected.leaves);
      }
    }
  }
};

TEST_F(Walks, OfRandomForestsFollowTheRules) {
  for (int seed = 0; seed < 12; ++seed) {
    expect_the_rules({.categorical = seed % 3,
                      .outputs = 1 + seed % 4,
                      .rounds = 1 + 2 * seed,
                      .depth = seed,
                      .vector_leaves = seed % 4 > 1,
                      .seed = static_cast<std::uint64_t>(seed)},
                     {1, 7, 8, 301});
  }
}

TEST_F(Walks, OfManyRowsFollowTheRules) {
  expect_the_rules({.rounds = 3}, {Tested::memory == hr::Memory::device ? 300'001 : 10'001});
}

TEST_F(Walks, OfLongVectorsFollowTheRules) {
  for (const int outputs : {16, 37}) expect_the_rules({.outputs = outputs, .vector_leaves = true}, {1, 13});
  for (const int outputs : {13, 32, 70}) {
    expect_the_rules({.outputs = outputs, .rounds = 21, .depth = 7, .vector_leaves = true, .scalar_leaves = false},
                     {Tested::memory == hr::Memory::device ? 36'001 : 50});
  }
  expect_the_rules({.outputs = 2, .rounds = 300, .depth = 2, .vector_leaves = true},
                   {Tested::memory == hr::Memory::device ? 80'001 : 1100});
}

// Each shape is too much for one more of the tuned forms.
TEST_F(Walks, OfWideRowsFollowTheRules) {
  for (const int features : {150, 450, 2500, 9000, 60'000})
    expect_the_rules({.features = features, .rounds = 1 + features / 800, .depth = 10, .leaf_chance = 0}, {19});
}

TEST_F(Walks, OfLargeTreesFollowTheRules) {
  for (const int depth : {14, 15, 16})
    expect_the_rules({.categorical = 0, .rounds = 3, .depth = depth, .leaf_chance = 0}, {50});
}

TEST_F(Walks, AreTheSameInEveryFormAndMemory) {
  for (const int features : {6, 450}) {
    const ForestShape shape{.features = features, .outputs = 2, .rounds = 6, .depth = 8};
    const hr::Predictor predictor(context(), random_forest(shape), {.shap = true});
    const Table table = thinned(random_rows(shape, 70), 2);
    const std::vector<double> doubles(table.x.begin(), table.x.end());
    Floats transposed;
    for (Index cell = 0; cell < std::ssize(table.x); ++cell) transposed.push_back(table.view()(cell % 70, cell / 70));
    const auto near_cells = upload(transposed);
    hr::ColumnarView far_columns{70}, near_columns{70, {}, Tested::memory};
    for (Index feature = 0; feature < features; ++feature) {
      far_columns.columns.push_back(hr::column_of(transposed.data(), nullptr, 70 * feature));
      near_columns.columns.push_back(hr::column_of(near_cells.data(), nullptr, 70 * feature));
    }

    for (const hr::Output output : {hr::Output::margin, hr::Output::contribs}) {
      const Floats expected = predictor.predict(table.view(), {output});
      const auto agrees = [&](const hr::Features& form) {
        Floats cells;
        const auto append = [&](Index first, hr::MatrixView<const float> batch) {
          EXPECT_EQ(first * batch.columns, std::ssize(cells));
          EXPECT_LE(batch.rows, 30);
          cells.insert(cells.end(), batch.data, batch.data + batch.rows * batch.columns);
        };
        predictor.predict_in_batches(form, {append, 30}, {output});
        return cells == expected && predictor.predict(form, {output}) == expected;
      };
      EXPECT_TRUE(agrees(hr::row_major(doubles.data(), 70, features)));
      EXPECT_TRUE(agrees(hr::column_major(near_cells.data(), 70, features, Tested::memory)));
      EXPECT_TRUE(agrees(far_columns));
      EXPECT_TRUE(agrees(near_columns));
      for (const CompressOptions options :
           {CompressOptions{}, CompressOptions{.by_column = true}, CompressOptions{.untidy = true}}) {
        const Compressed<> compressed(table, options);
        EXPECT_TRUE(agrees(compressed.view()));
        EXPECT_TRUE(compressed.on(context(), agrees));
      }
      EXPECT_TRUE(Compressed<>(table).on(context(), [&](hr::SparseView view) {
        view.trusted = true;
        return agrees(view);
      }));
    }
  }
}

TEST_F(Walks, OfALoneSparseRowAreChecked) {
  const hr::Predictor predictor(context(), random_forest({}));
  const int offsets[] = {0, 2}, indices[] = {3, 3, 9};
  const float values[] = {1, 2};
  EXPECT_REFUSED(predictor.predict(hr::csr(1, 5, offsets, indices, values, 2)), "two entries");
  EXPECT_REFUSED(predictor.predict(hr::csr(1, 5, offsets, indices + 1, values, 2)), "outside");
}

}  // namespace walk_test
