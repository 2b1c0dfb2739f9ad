// The skeletons of docs/components.md. Each is the plainest policy of its kind, so the shipped ones must agree with it.
#include "compatibility/manual/skeletons.hpp"

#include <vector>

#include <gmock/gmock.h>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace skeletons_test {

using namespace skeletons;

class Skeletons : public OnBackend {};

TEST_F(Skeletons, TrainAsTheShippedPoliciesDo) {
  Context& context = this->context();
  const Table table = Table::random({});
  const hr::Parameters parameters{.max_depth = 3, .base_score = {0}};
  const hr::Forest expected = hr::HistTrainer{context, hr::SquaredError{}, parameters}.fit(table.dataset(), 3);

  hr::Trainer trainer{
      context, MyLoss{}, parameters,
      hr::Parts{
          .binning = MyBinning{}, .statistic = MyStatistic{}, .criterion = MyGain{}, .collective = MyCollective{}}};
  trainer.set_metrics({MyMetric{}, hr::MeanAbsoluteError{}});

  std::vector<hr::Score> scores;
  const auto keep = [&](const hr::Progress& progress) {
    scores.assign(progress.scores.begin(), progress.scores.end());
  };
  const hr::Forest forest = trainer.fit(table.dataset(), 3, {.score_training = true, .on_round = keep});
  EXPECT_THAT(hr::Predictor(context, forest).predict(table.view()),
              testing::Pointwise(testing::FloatNear(1e-5F), hr::Predictor(context, expected).predict(table.view())));
  EXPECT_DOUBLE_EQ(scores.at(0).value / static_cast<double>(table.rows()), scores.at(1).value);
  EXPECT_EQ(hr::HistTrainer(context, MyObjective{}, parameters).fit(table.dataset(), 3), expected);
}

TEST_F(Skeletons, DropTheOnlyEarlierRoundAsDartDoes) {
  const Table table = Table::random({});
  hr::Trainer trainer{context(), hr::SquaredError{}, {}, hr::Parts{.dropout = MyDropout{}}};
  hr::HistTrainer dart{context(), hr::SquaredError{}, {.rate_drop = 1}};
  EXPECT_EQ(trainer.fit(table.dataset(), 2), dart.fit(table.dataset(), 2));
}

/// The gain of the best split of all the rows.
hr::Real by_hand(Context& context, const hr::Features& features,
                 const hr::Buffer<hr::GradientPair, Tested>& gradients) {
  using Backend = Tested;

  hr::QuantileSketch sketch(context, features.columns());
  while (sketch.needs_pass()) sketch.push(features);
  const hr::EllpackPage page(context, hr::BinLayout(context, sketch.cuts()), features);
  const hr::LayoutView layout = page.view().layout;

  hr::Quantiser quantiser(context);
  quantiser.quantise(gradients.span());

  hr::RowPartitioner partitioner(context);
  partitioner.reset(page.rows());

  hr::Buffer<hr::Totals<2>, Backend> histogram(context, layout.cells);
  hr::HistogramBuilder(context).build(page.view(), quantiser.rows(), partitioner.rows(), histogram.span());

  const hr::Buffer root(context, std::vector{hr::Node<2>{context.download(quantiser.total())}});
  hr::Buffer<hr::Split<2>, Backend> split(context, 1);
  hr::SplitEvaluator(context).evaluate(layout, quantiser.scales(), root.span(), histogram.span(), split.span());

  return context.download(split.span())[0].gain;
}

TEST_F(Skeletons, TheComponentsFindTheGrowersFirstSplit) {
  const Table table = Table::random({});
  std::vector<hr::GradientPair> pairs(table.y.size());
  for (std::size_t row = 0; row < pairs.size(); ++row) pairs[row] = {-table.y[row], 1};
  hr::HistTrainer trainer{context(), hr::SquaredError{}, {.base_score = {0}}};
  EXPECT_EQ(by_hand(context(), table.view(), upload(pairs)).to_float(),
            trainer.fit(table.dataset(), 1).trees[0].nodes[0].gain);
}

}  // namespace skeletons_test
