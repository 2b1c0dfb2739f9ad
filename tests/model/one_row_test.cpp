// What predicting one row on a CPU must not do.
#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/heap.hpp"
#include "support/trees/random_forests.hpp"

namespace one_row_test {

struct NoOtherThreads {
  int size() const { return 4; }
  void run(int, const std::function<void(int)>&) const { ADD_FAILURE() << "the work went to the executor"; }
};

TEST(OneRow, TakesNoMemoryAndNoOtherThread) {
  Context context({.executor = NoOtherThreads{}});
  for (const int features : {5, 30'000}) {  // the second is too wide for the tuned walk
    for (const char* objective : {"reg:squarederror", "multi:softprob", "multi:softmax"}) {
      const ForestShape shape{.features = features, .outputs = 3, .rounds = 5, .depth = 10, .leaf_chance = 0};
      hr::Forest forest = random_forest(shape);
      forest.objective = objective;
      const hr::Predictor predictor(context, forest);
      const Table table = random_rows(shape, 1);
      const Compressed<> sparse(table);
      hr::ColumnarView columns{1};
      for (const float& cell : table.x) columns.columns.push_back(hr::column_of(&cell));
      const float start[] = {1, 2, 3};

      for (const hr::Features& row : {hr::Features(table.view()), hr::Features(sparse.view()), hr::Features(columns)}) {
        for (const hr::PredictOptions& options :
             {hr::PredictOptions{}, {hr::Output::leaf}, {hr::Output::margin, {1, 3}, hr::row_major(start, 1, 3)}}) {
          const std::vector<float> expected = predictor.predict(table.view(), options);
          std::vector<float> out(expected.size());
          const std::size_t before = bytes_from_new();
          predictor.predict(row, hr::row_major(out.data(), 1, std::ssize(out)), options);
          EXPECT_EQ(bytes_from_new(), before) << objective;
          EXPECT_EQ(out, expected);
        }
      }
    }
  }
}

}  // namespace one_row_test
