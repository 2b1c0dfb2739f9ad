// What the manual shows of stages, refitting and binning once.
#include <gmock/gmock.h>

#include <hedgerow/testing/level.hpp>
#include <hedgerow/testing/model.hpp>

#include "stage_skeletons.hpp"
#include "support/backend.hpp"
#include "support/tables.hpp"

namespace manual_stages_test {

using namespace skeletons;

class StageSkeletons : public OnBackend {};

TEST_F(StageSkeletons, TrainAsTheShippedStagesDo) {
  Context& context = this->context();
  const Table table = Table::random({});
  const hr::Parameters parameters{.max_depth = 3};

  const hr::Stages stages{.histograms = MyHistograms{},
                          .splits = MySplits{},
                          .partition = MyPartition{},
                          .order = HeaviestFirst{},
                          .leaves = MyLeaves{}};
  hr::Trainer trainer{context, hr::AbsoluteError{}, parameters, hr::Parts{.stages = stages}};

  hr::check_histograms(context, MyHistograms{});
  hr::check_splits(context, MySplits{}, hr::SplitPromise::best);
  hr::check_partition(context, MyPartition{});
  hr::check_stages(context, stages);

  const hr::Parameters exact{.max_depth = 3, .leaf_estimation_method = hr::LeafEstimation::exact};
  const hr::Forest expected = hr::HistTrainer{context, hr::AbsoluteError{}, exact}.fit(table.dataset(), 3);
  EXPECT_EQ(trainer.fit(table.dataset(), 3), expected);
  hr::Trainer whole{context, hr::AbsoluteError{}, exact, hr::Parts{.stages = hr::Stages{.grower = MyGrowth{}}}};
  EXPECT_EQ(whole.fit(table.dataset(), 3), expected);
}

TEST_F(StageSkeletons, BinsAndRefitsGiveTheModelOfAFitOnTheSameRows) {
  const Table table = Table::random({});
  const hr::Dataset data = table.dataset();
  const hr::Dataset &first_half = data, &second_half = data, &held_out = data;
  hr::HistTrainer trainer{context(), hr::SquaredError{}};

  hr::Forest honest = trainer.refit(trainer.fit(first_half, 100), second_half);

  const hr::BinnedFeatures bins = trainer.bin(data);
  const hr::Dataset training{.labels = data.labels, .weights = data.weights, .bins = bins};
  const hr::Dataset validation{.labels = held_out.labels, .bins = trainer.bin(held_out, bins)};
  hr::Forest forest = trainer.fit(training, 100, {.validation = {{"valid", validation}}});

  EXPECT_EQ(forest, trainer.fit(data, 100));
  EXPECT_EQ(hr::Predictor(context(), honest).predict(table.view()),
            hr::Predictor(context(), forest).predict(table.view()));
}

}  // namespace manual_stages_test
