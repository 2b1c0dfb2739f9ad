// One predictor, called from several threads. It is also built alone, under ThreadSanitizer.
#include <thread>

#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/trees/random_forests.hpp"

namespace predicting_threads_test {

using ConcurrentPredictions = OnBackend;

TEST_F(ConcurrentPredictions, EqualThoseOfOneThread) {
  const ForestShape shape{.outputs = 3, .rounds = 10};
  hr::Forest forest = random_forest(shape);
  forest.objective = "multi:softmax";
  const hr::Predictor predictor(context(), forest, {.shap = true});
  const Table table = random_rows(shape, 1500);
  const Compressed<> sparse(table), untidy(rows_of(table, 0, 40), {.untidy = true});
  const auto predict_all = [&] {
    std::vector<std::vector<float>> results;
    for (const hr::Output output :
         {hr::Output::value, hr::Output::leaf, hr::Output::contribs, hr::Output::interactions}) {
      for (const Index rows : {1, 200}) results.push_back(predictor.predict(table.view().slice(0, rows), {output}));
    }
    results.push_back(predictor.predict(sparse.view()));
    results.push_back(predictor.predict(untidy.view()));
    return results;
  };
  const auto expected = predict_all();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int repeat = 0; repeat < 3; ++repeat) EXPECT_TRUE(predict_all() == expected);
    });
  }
}

}  // namespace predicting_threads_test
