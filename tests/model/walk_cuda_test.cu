// Each of the GPU's walks against the CPU's reference, whichever of them a predictor would choose.
#include <bit>
#include <cmath>

#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/trees/random_forests.hpp"

namespace walk_cuda_test {

namespace detail = hr::detail;
using Floats = std::vector<float>;

/// What is asked of a walk.
struct Question {
  detail::TreeRange range;
  bool leaves = false;
  detail::Transform transform = detail::Transform::identity;
};

/// The bits of what `run(work)` writes.
template <class BackendT, class Run>
std::vector<std::uint32_t> answer_of(hr::DeviceContext<BackendT>& context, const hr::Forest& forest,
                                     const hr::Features& features, const Question& question, const Run& run) {
  const Index rows = features.rows();
  const Index columns = question.leaves ? question.range.end - question.range.begin : forest.outputs();
  const hr::Buffer base(context, forest.base_score);
  hr::Buffer cells(context, Floats(rows * columns, 12345));
  const auto out = hr::row_major(cells.data(), rows, columns, BackendT::memory);
  const hr::InputView start = detail::first_margins(base, {}, rows);
  detail::for_each_source(context, features, [&](Index first, const detail::RowSource& source) {
    const Index count = source.batch.rows;
    run(detail::WalkWork{source, question.range, out.slice(first, count), question.leaves, start.slice(first, count),
                         question.transform});
  });
  std::vector<std::uint32_t> bits;
  for (const float cell : context.download(cells.span())) bits.push_back(std::bit_cast<std::uint32_t>(cell));
  return bits;
}

/// A tree with a split on feature 0 at each of the thresholds, which ascend.
hr::Tree tree_of(const Floats& thresholds) {
  hr::Tree tree;
  const auto grow = [&](const auto& self, Index begin, Index end) -> int {
    const auto at = static_cast<int>(tree.nodes.size());
    hr::TreeNode node = tree.nodes.emplace_back();
    node.value = static_cast<float>(begin);
    if (const Index middle = (begin + end) / 2; begin < end) {
      node.threshold = thresholds[middle];
      node.missing_left = middle % 3 == 0;
      node.left = self(self, begin, middle);
      node.right = self(self, middle + 1, end);
    }
    tree.nodes[at] = node;
    return at;
  };
  grow(grow, 0, std::ssize(thresholds));
  return tree;
}

Floats by_column(const Table& table) {
  Floats cells;
  for (Index feature = 0; feature < table.features; ++feature) {
    for (Index row = 0; row < table.rows(); ++row) cells.push_back(table.view()(row, feature));
  }
  return cells;
}

class GpuWalks : public OnBackend {
 protected:
  /// `features` are the table in some form. Returns whether the walk by rows could take the forest.
  bool expect_reference(Context& gpu, const hr::Forest& forest, const Table& table, const hr::Features& features) {
    const detail::Packing packing(forest.trees, forest.categories);
    const detail::ReferenceWalk<hr::Cpu> reference(cpu_, packing);
    const detail::PackedTrees<Tested> packed(gpu, packing);
    const detail::RowWalk by_row(gpu, packing);
    const detail::TreeWalk by_tree(gpu, packing);
    const Index trees = std::ssize(forest.trees);
    const detail::TreeRange all{0, trees}, some{trees / 3, trees - trees / 4};
    for (const Question& question :
         {Question{all}, Question{some, false, detail::Transform::softmax}, Question{some, true}}) {
      if (!question.leaves && !packing.vectors.empty()) continue;  // a VectorWalk adds those up, from the leaves
      SCOPED_TRACE(hr::join(table.rows(), " by ", table.features, ", trees from ", question.range.begin, " of ", trees,
                            question.leaves ? ", leaves, " : ", ", gpu.backend().shared_bytes(), " shared bytes"));
      const auto expected =
          answer_of(cpu_, forest, table.view(), question, [&](const auto& work) { reference.run(work); });
      const auto agrees = [&](const auto& walk) {
        const auto run = [&](const detail::WalkWork& work) { walk.run(gpu.backend(), packed.view(), work); };
        return answer_of(gpu, forest, features, question, run) == expected;
      };
      EXPECT_TRUE(agrees(by_tree));
      EXPECT_TRUE(!by_row.fits() || agrees(by_row));
    }
    return by_row.fits();
  }

  bool expect_reference(const hr::Forest& forest, const Table& table) {
    return expect_reference(context(), forest, table, table.view());
  }

  bool expect_reference(const ForestShape& shape, Index rows) {
    return expect_reference(random_forest(shape), random_rows(shape, rows));
  }

  Index multiprocessors() { return context().backend().properties().multiProcessorCount; }

 private:
  hr::DeviceContext<hr::Cpu> cpu_{hr::Cpu::Options{}};
};

TEST_F(GpuWalks, OfRandomForestsEqualTheReference) {
  for (int seed = 0; seed < 12; ++seed) {
    const ForestShape shape{.features = 3 + seed,
                            .categorical = seed % 3,
                            .outputs = 1 + seed % 4,
                            .rounds = 1 + 2 * seed,
                            .depth = seed,
                            .leaf_chance = seed % 2 == 0 ? 0.3 : 0.1,
                            .vector_leaves = seed % 4 > 1,
                            .seed = static_cast<std::uint64_t>(seed)};
    EXPECT_TRUE(expect_reference(shape, 1 + 50 * seed));
  }
}

TEST_F(GpuWalks, TakeBlocksOfEverySize) {
  const ForestShape shape{.rounds = 18, .depth = 3};
  const hr::Forest forest = random_forest(shape);
  for (const Index each : {1, 2, 8, 64, 300, 1024})
    EXPECT_TRUE(expect_reference(forest, random_rows(shape, each * multiprocessors() + 1)));
}

TEST_F(GpuWalks, TakeAnyNumberOfTreesAndOutputs) {
  EXPECT_TRUE(expect_reference({.outputs = 3, .rounds = 1500, .depth = 2}, 5));  // several batches of leaves
  EXPECT_TRUE(expect_reference({.outputs = 800, .rounds = 1, .depth = 2}, 40));  // more outputs than threads
  hr::Forest forest = random_forest({.outputs = 5});
  const Table table = random_rows({}, 40);
  std::erase_if(forest.trees, [](const hr::Tree& tree) { return tree.output % 2 == 0; });
  EXPECT_TRUE(expect_reference(forest, table));
  forest.trees.clear();
  EXPECT_FALSE(expect_reference(forest, table));
}

TEST_F(GpuWalks, KeepTheSignOfAZeroMargin) {
  const hr::Tree tree{{hr::TreeNode{.value = -0.0F}}};
  const hr::Forest forest{.features = 5, .base_score = {-0.0F}, .trees = std::vector(7, tree)};
  EXPECT_TRUE(expect_reference(forest, random_rows({}, 3)));
}

TEST_F(GpuWalks, TellEveryThresholdFromItsNeighbours) {
  const float largest = detail::largest_float;
  for (const Index count : {7, 254, 255, 256, 510, 511, 1300}) {  // a column has 255
    Floats thresholds = {-largest, -1, -1e-45F, 0, 1e-45F, 3e-45F};
    while (std::ssize(thresholds) < count - 1) thresholds.push_back(static_cast<float>(thresholds.size()));
    thresholds.push_back(largest);
    Table table;
    table.features = 1;
    table.x = {missing, -missing, -0.0F};
    for (const float threshold : thresholds)
      table.x.insert(table.x.end(),
                     {std::nextafter(threshold, -infinite), threshold, std::nextafter(threshold, infinite)});
    table.y.resize(table.x.size());
    hr::Forest forest{.features = 1, .base_score = {0}, .trees = {tree_of(thresholds)}};
    for (const float threshold : {thresholds.front(), thresholds.back()}) {  // so that missing values meet these too
      for (const bool left : {false, true}) {
        forest.trees.push_back(tree_of({threshold}));
        forest.trees.back().nodes[0].missing_left = left;
      }
    }
    EXPECT_TRUE(expect_reference(forest, table));
  }
}

TEST_F(GpuWalks, TakeRowsOfEveryWidth) {
  const auto ranks = [&](int features, int categorical, int rounds) {
    const ForestShape shape{
        .features = features, .categorical = categorical, .rounds = rounds, .depth = 7, .leaf_chance = 0};
    return expect_reference(shape, 2 * multiprocessors() + 1);
  };
  // A node can name 256 slots.
  EXPECT_TRUE(ranks(128, 0, 20));
  EXPECT_FALSE(ranks(129, 0, 20));
  EXPECT_TRUE(ranks(64, 64, 20));
  EXPECT_FALSE(ranks(65, 65, 20));
  // The second of each pair is read in place: for so few trees, and for a tile.
  for (const int features : {63, 64}) EXPECT_TRUE(ranks(features, 2, 1));
  for (const int features : {8191, 8192}) EXPECT_FALSE(ranks(features, 2, 130));
}

TEST_F(GpuWalks, TakeWideRowsInTilesOfEitherSize) {
  std::vector<Tested::Options> devices = lesser_options();
  devices.push_back(test_options());
  for (const int features : {255, 256}) {  // 32 rows of the second need a doubled tile
    const ForestShape shape{.features = features, .rounds = 20, .leaf_chance = 0};
    const Table table = random_rows(shape, 128 * multiprocessors() + 1);
    for (const Tested::Options& options : devices) {
      Context device(options);
      EXPECT_FALSE(expect_reference(device, random_forest(shape), table, table.view()));
    }
  }
}

TEST_F(GpuWalks, TakeTreesOfEverySize) {
  for (const int depth : {10, 11, 12, 13, 14}) {  // a group holds four, three, one and then none
    const ForestShape shape{.categorical = 0, .rounds = 5, .depth = depth, .leaf_chance = 0};
    const bool ranked = expect_reference(shape, 200);
    if (context().backend().shared_bytes() > 64 << 10) {
      EXPECT_EQ(ranked, depth <= 12);
    }
  }
  // A node of 8 bytes has too few bits for both such a feature and such a distance.
  const ForestShape shape{.features = 1 << 19, .categorical = 0, .rounds = 1, .depth = 13, .leaf_chance = 0};
  const hr::Forest forest = random_forest(shape);
  EXPECT_TRUE(detail::FloatNodes(detail::Packing(forest.trees, {})).nodes.empty());
  EXPECT_FALSE(expect_reference(forest, random_rows(shape, 2)));
}

TEST_F(GpuWalks, ReadEveryForm) {
  for (const int categorical : {0, 2}) {  // without any, four adjacent features are one aligned load
    for (const int rounds : {1, 9}) {
      const ForestShape shape{
          .features = 72, .categorical = categorical, .rounds = rounds, .depth = 8, .leaf_chance = 0};
      const hr::Forest forest = random_forest(shape);
      const Index rows = 4 * multiprocessors() + 3;
      const Table table = thinned(random_rows(shape, rows), 2);
      const auto expect_of = [&](const hr::Features& form) {
        EXPECT_TRUE(expect_reference(context(), forest, table, form));
      };
      Floats shifted = {0};
      shifted.insert(shifted.end(), table.x.begin(), table.x.end());
      const auto misaligned = upload(shifted), transposed = upload(by_column(table));
      const auto doubles = upload(std::vector<double>(table.x.begin(), table.x.end()));
      hr::ColumnarView columns{rows, {}, Tested::memory};
      for (Index feature = 0; feature < shape.features; ++feature)
        columns.columns.push_back(hr::column_of(transposed.data(), nullptr, rows * feature));

      expect_of(table.view());
      expect_of(hr::row_major(misaligned.data() + 1, rows, shape.features, Tested::memory));
      expect_of(hr::row_major(doubles.data(), rows, shape.features, Tested::memory));
      expect_of(hr::column_major(transposed.data(), rows, shape.features, Tested::memory));
      expect_of(columns);
      Compressed<>(table).on(context(), expect_of);
    }
  }
}

TEST_F(GpuWalks, ReadWideTablesThatAreStoredByColumn) {
  for (const int features : {1023, 1024}) {  // the second is read in place
    const ForestShape shape{.features = features, .rounds = 20, .leaf_chance = 0};
    const Table table = random_rows(shape, 64 * multiprocessors() + 1);
    const auto cells = upload(by_column(table));
    const auto view = hr::column_major(cells.data(), table.rows(), features, Tested::memory);
    EXPECT_FALSE(expect_reference(context(), random_forest(shape), table, view));
  }
}

TEST_F(GpuWalks, FitTheSharedMemoryOfLesserDevices) {
  for (const Tested::Options& options : lesser_options()) {
    Context lesser(options);
    const auto ranks = [&](const ForestShape& shape, Index rows) {
      const Table table = random_rows(shape, rows);
      return expect_reference(lesser, random_forest(shape), table, table.view());
    };
    EXPECT_TRUE(ranks({.features = 28, .rounds = 6, .depth = 8, .leaf_chance = 0}, 700 * multiprocessors()));
    EXPECT_TRUE(ranks({.features = 128, .categorical = 0, .rounds = 6, .depth = 10, .leaf_chance = 0}, 300));
    EXPECT_FALSE(ranks({.features = 128, .categorical = 0, .rounds = 2, .depth = 12, .leaf_chance = 0}, 300));
    EXPECT_FALSE(ranks({.features = 8191, .rounds = 4100, .depth = 1, .leaf_chance = 0}, 3));
  }
}

TEST_F(GpuWalks, GiveARowTheSameValueInAnyBatch) {
  const Index many = detail::Tuning::least_ranked_rows * multiprocessors();
  for (const int features : {8, 60}) {  // so few trees do not repay ranking the second
    const ForestShape shape{.features = features, .outputs = 3, .rounds = 2, .depth = 7, .leaf_chance = 0};
    hr::Forest forest = random_forest(shape);
    forest.objective = "multi:softprob";
    const Table table = random_rows(shape, many);
    const hr::Predictor predictor(context(), forest);
    Floats pieces = predictor.predict(table.view().slice(0, many - 1));
    for (const float cell : predictor.predict(table.view().slice(many - 1, 1))) pieces.push_back(cell);
    EXPECT_TRUE(predictor.predict(table.view()) == pieces);
  }
}

}  // namespace walk_cuda_test
