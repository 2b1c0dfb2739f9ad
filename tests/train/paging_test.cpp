// Training on pages that are streamed: the same model, within the budget, for few bytes moved.
#include <gmock/gmock.h>

#include "support/forms.hpp"
#include "support/levels.hpp"
#include "support/one_model.hpp"

namespace paging_test {

constexpr Index plenty = Index{1} << 30;

hr::Parameters paged(hr::Parameters parameters, Index budget, Index pinned_budget) {
  parameters.page_budget = budget;
  parameters.pinned_budget = pinned_budget;
  return parameters;
}

struct Outcome {
  hr::Forest forest;
  std::vector<double> scores = {};
  hr::PagingReport paging = {};
};

template <class TrainerT>
Outcome outcome_of(TrainerT trainer, const hr::Dataset& data, Index rounds,
                   const std::vector<hr::Validation>& validation = {}) {
  Outcome outcome;
  const auto note = [&](const hr::Progress& progress) {
    for (const hr::Score& score : progress.scores) outcome.scores.push_back(score.value);
    outcome.paging = progress.paging;
  };
  outcome.forest = trainer.fit(data, rounds, {.validation = validation, .on_round = note});
  return outcome;
}

class Paging : public Everywhere {
 protected:
  /// `fit(parameters)` must give one outcome wherever the pages are.
  template <class Fit>
  void expect_the_same(const hr::Parameters& parameters, Fit fit) {
    const Outcome whole = fit(parameters);
    EXPECT_EQ(whole.paging.streamed_pages + whole.paging.moved_bytes, 0);
    const Index bytes = whole.paging.resident_bytes;
    // In a file; pinned with their columns; and some of each, without those.
    for (const Index pinned_budget : {Index{0}, plenty, bytes / 4}) {
      SCOPED_TRACE(pinned_budget);
      const Outcome found = fit(paged(parameters, bytes / 2, pinned_budget));
      EXPECT_EQ(bits_of(found.forest), bits_of(whole.forest));
      EXPECT_EQ(found.scores, whole.scores);
      EXPECT_GT(found.paging.streamed_pages, 0);
      EXPECT_LE(found.paging.resident_bytes, bytes / 2);
      EXPECT_LE(found.paging.pinned_bytes, pinned_budget);
      EXPECT_EQ(found.paging.file_bytes == 0, pinned_budget == plenty);
    }
  }

  template <class Objective>
  void expect_the_same(const hr::Dataset& data, Objective objective, const hr::Parameters& parameters) {
    const std::vector<hr::Validation> valid = {{"valid", data}};
    expect_the_same(parameters, [&](const hr::Parameters& given) {
      return outcome_of(hr::HistTrainer(context(), objective, given), data, 2, valid);
    });
  }
};

TEST_F(Paging, ChangesNoModelUnderAnySetting) {
  const Table table = Table::random({.rows = 1500, .features = 40, .weighted = true});
  const hr::Parameters settings[] = {
      {.max_bin = 32},
      {.max_depth = 3, .max_bin = 600},
      {.max_depth = 0, .max_bin = 32, .grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 12},
      {.max_depth = 4, .max_bin = 32, .grow_policy = hr::GrowPolicy::symmetric, .histogram_budget = 100000},
      {.max_depth = 4, .max_bin = 32, .subsample = 0.5, .colsample_bytree = 0.5, .num_parallel_tree = 2},
      {.max_depth = 4,
       .max_bin = 32,
       .subsample = 0.3,
       .sampling_method = hr::SamplingMethod::gradient_based,
       .colsample_bynode = 0.1},
      {.max_depth = 4, .max_bin = 32, .histogram_budget = 100000},
      {.max_depth = 4, .max_bin = 32, .rate_drop = 0.5, .min_data_in_leaf = 40},
      {.max_bin = 32, .gamma = 1e9}};
  for (const hr::Parameters& parameters : settings) {
    SCOPED_TRACE(&parameters - settings);
    expect_the_same(table.dataset(), hr::SquaredError{}, parameters);
  }
}

TEST_F(Paging, ChangesNoModelOfAnyForm) {
  const Table classes = Table::random({.rows = 900, .classes = 3});
  const hr::Parameters shallow{.max_depth = 3, .max_bin = 16};
  hr::Parameters vectors = shallow;
  vectors.multi_strategy = hr::MultiStrategy::multi_output_tree;
  for (const hr::Parameters& parameters : {shallow, vectors})
    expect_the_same(in_batches(classes), hr::Softmax{3}, parameters);

  expect_the_same(LevelTable({.rows = 2000, .levels = 300, .missing_share = 0.1}).dataset(), hr::SquaredError{},
                  {.max_depth = 4});

  Table thin = Table::random({.rows = 900, .features = 200});
  Random random(1);
  for (float& value : thin.x) value = random.below(20) == 0 ? value : missing;
  const Compressed<> sparse(thin);
  hr::Parameters sampled = shallow;
  sampled.colsample_bytree = 0.5;
  for (const hr::Parameters& parameters : {shallow, sampled})
    expect_the_same({sparse.view(), thin.y}, hr::SquaredError{}, parameters);
}

TEST_F(Paging, ChangesNoModelOfApprox) {
  const Table table = Table::random({.rows = 1200, .features = 20, .classes = 2});
  expect_the_same({.max_depth = 3, .max_bin = 32}, [&](const hr::Parameters& given) {
    return outcome_of(hr::ApproxTrainer(context(), hr::Logistic{}, given), table.dataset(), 3,
                      {{"valid", table.dataset()}});
  });
}

TEST_F(Paging, ServesKeptBinsRefitsAndFolds) {
  const Table table = Table::random({.rows = 800});
  const hr::Parameters whole{.max_depth = 3}, tight = paged(whole, 6000, 0);
  hr::HistTrainer usual(context(), hr::SquaredError{}, whole), paging(context(), hr::SquaredError{}, tight);
  const hr::Forest forest = usual.fit(table.dataset(), 2);
  const hr::Dataset binned{.labels = table.y, .bins = paging.bin(table.dataset())};
  for (int fit = 0; fit < 2; ++fit) EXPECT_EQ(bits_of(usual.fit(binned, 2)), bits_of(forest));
  EXPECT_EQ(bits_of(paging.refit(forest, table.dataset())), bits_of(usual.refit(forest, table.dataset())));
  EXPECT_EQ(paging.cross_validate(table.dataset(), 2, {.folds = 2}).rounds[1][0].value,
            usual.cross_validate(table.dataset(), 2, {.folds = 2}).rounds[1][0].value);
}

TEST_F(Paging, MayDifferFromRankToRank) {
  const Table table = Table::random({.rows = 1500, .weighted = true});
  const hr::Parameters whole{.max_depth = 4, .colsample_bytree = 0.7};
  const hr::Forest forest = fit_everywhere(table, [&](auto& where, const Table& rows, const hr::AnyCollective& ranks) {
    const hr::Parameters own[] = {paged(whole, 4000, 0), whole, paged(whole, 4000, plenty)};
    return hr::HistTrainer(where, hr::SquaredError{}, own[ranks.rank()], ranks).fit(rows.dataset(), 2);
  });
  EXPECT_EQ(bits_of(forest), bits_of(hr::HistTrainer(context(), hr::SquaredError{}, whole).fit(table.dataset(), 2)));
}

TEST_F(Paging, MovesAPageOnceALevelAndFromHostMemoryOnlyTheLighterChildren) {
  const Table table = Table::random({.rows = 1280, .features = 256});
  const auto sweeps = [&](Index pinned_budget) {
    const hr::Parameters parameters = paged({.max_depth = 4, .max_bin = 16}, 0, pinned_budget);
    const hr::PagingReport paging =
        outcome_of(hr::HistTrainer(context(), hr::SquaredError{}, parameters), table.dataset(), 1).paging;
    EXPECT_EQ(paging.streamed_pages, paging.pages);
    return static_cast<double>(paging.moved_bytes) / static_cast<double>(table.x.size());
  };
  EXPECT_EQ(sweeps(0), 5) << "four levels, and the way to the leaves";
  EXPECT_THAT(sweeps(plenty), testing::AllOf(testing::Gt(1), testing::Le(1 + 3 / 2.0 + 15 / 256.0)));
}

/// The backend's own memory, up to a limit.
struct Limited {
  Tested* backend;
  std::size_t limit;

  template <class... Stream>
  void* allocate(std::size_t bytes, Stream...) {
    return bytes <= free_bytes() ? backend->allocate(bytes) : nullptr;
  }

  template <class... Stream>
  void deallocate(void* pointer, std::size_t bytes, Stream...) {
    backend->deallocate(pointer, bytes);
  }

  std::size_t free_bytes() const { return limit - backend->memory_use().current; }
};

Tested::Options limited_to(std::size_t limit, Context& lender) {
  Tested::Options options = test_options();
  options.allocator = Limited{&lender.backend(), limit};
#ifdef __CUDACC__
  options.stream = lender.backend().stream();
#elif defined(SYCL_LANGUAGE_VERSION)
  options.queue = lender.backend().queue();
#endif
  return options;
}

TEST_F(Paging, FollowsTheMemoryThatIsFree) {
  const Table part = Table::random({.rows = 2000, .features = 128});
  const hr::Dataset data{.batches = [&](const auto& visit) {
    for (int copy = 0; copy < 100; ++copy) visit(hr::Batch{part.view(), part.y});
  }};
  const auto fit = [&](Context& where) {
    return outcome_of(hr::HistTrainer(where, hr::SquaredError{}, {.max_depth = 3}), data, 1);
  };
  {
    Context small(limited_to(24 << 20, context()));  // the bins take 25.6 MB
    const Outcome found = fit(small);
    EXPECT_GT(found.paging.streamed_pages, 0);
    EXPECT_GT(found.paging.resident_bytes, 0);
    Context large(test_options());
    EXPECT_EQ(bits_of(found.forest), bits_of(fit(large).forest));
  }
  Context tiny(limited_to(4 << 20, context()));
  EXPECT_TRUE(raises<hr::DeviceError>({"the state of 200000 rows needs about 5800000 bytes"}, [&] { fit(tiny); }));
}

TEST_F(Paging, LeavesAboutThirtyTwoBytesForEachRow) {
  const Table part = Table::random({.rows = 5000, .features = 20});
  const auto peak_of = [&](int copies) {
    Context own(test_options());
    const hr::Dataset data{.batches = [&](const auto& visit) {
      for (int copy = 0; copy < copies; ++copy) visit(hr::Batch{part.view(), part.y});
    }};
    hr::HistTrainer(own, hr::SquaredError{}, paged({.max_depth = 3, .max_bin = 16}, 4 << 20, 0)).fit(data, 1);
    return static_cast<double>(own.backend().memory_use().peak);
  };
  EXPECT_THAT((peak_of(120) - peak_of(60)) / (60 * 5000), testing::AllOf(testing::Gt(28), testing::Lt(34)));
}

TEST_F(Paging, RefusesWhatItCannotUse) {
  const Table table = Table::random({.rows = 300});
  const auto fit = [&](const hr::Parameters& parameters) {
    hr::HistTrainer(context(), hr::SquaredError{}, parameters).fit(table.dataset(), 1);
  };
  EXPECT_REFUSED(fit({.page_budget = -1}), "page_budget=-1");
  EXPECT_REFUSED(fit({.pinned_budget = -1}), "pinned_budget=-1");
  EXPECT_REFUSED(fit({.page_folder = testing::TempDir() + "no/such"}), "no/such", "page_folder");
}

}  // namespace paging_test
