// Stages and page sources written outside the library. None of them names `detail`.
#include <hedgerow/testing/level.hpp>

#include "support/levels.hpp"
#include "support/one_model.hpp"
#include "support/trees/growing.hpp"

namespace own_stages_test {

struct Calls {
  Index adds = 0, subtractions = 0, evaluations = 0, listed_rows = 0;
};

// These have only what their concepts require, so the grower must do without every fast path.

template <class BackendT>
struct BareBuilder {
  hr::HistogramBuilder<BackendT> inner;
  hr::DeviceContext<BackendT>* context;
  Calls* calls;

  void clear(std::span<hr::Totals<2>> histograms) { inner.clear(histograms); }
  void merge_ranks(std::span<hr::Totals<2>> histograms) { inner.merge_ranks(histograms); }
  void add(const hr::PageView& page, std::span<const hr::Quantised<2>> values, const hr::NodeRows& rows,
           std::span<hr::Totals<2>> histograms) {
    if (calls != nullptr && calls->adds++ == 0) calls->listed_rows = context->download(rows.segments.data()).count;
    inner.add(page, values, rows, histograms);
  }
  void subtract(std::span<const hr::Totals<2>> above, std::span<const std::int32_t> parents,
                std::span<const hr::Totals<2>> built, std::span<hr::Totals<2>> derived) {
    if (calls != nullptr) ++calls->subtractions;
    inner.subtract(above, parents, built, derived);
  }
};

struct BareHistograms {
  Calls* calls = nullptr;

  template <class BackendT>
  auto make(const hr::StageSetup<BackendT>& setup) const {
    return BareBuilder<BackendT>{hr::TunedHistograms{}.make(setup), &setup.context(), calls};
  }
};

/// It inherits a fast path that would bypass its `evaluate`.
template <class BackendT>
struct DerivedEvaluator : hr::SplitEvaluator<BackendT> {
  hr::DeviceContext<BackendT>* context;
  Calls* calls;
  std::optional<hr::Split<2>> forced;

  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, const hr::SplitLimits& limits) {
    if (calls != nullptr) ++calls->evaluations;
    hr::SplitEvaluator<BackendT>::evaluate(layout, scales, nodes, histograms, splits, sets, limits);
    if (forced) context->fill(splits, *forced);
  }
};

struct DerivedSplits {
  Calls* calls = nullptr;
  std::optional<hr::Split<2>> forced = {};

  template <class BackendT>
  auto make(const hr::StageSetup<BackendT>& setup) const {
    return DerivedEvaluator<BackendT>{hr::BestSplits{}.make(setup), &setup.context(), calls, forced};
  }
};

template <class BackendT>
struct BarePartitioner : hr::RowPartitioner<BackendT> {
  void reset(Index rows) { hr::RowPartitioner<BackendT>::reset(rows); }
};

/// Tries each single category, through the tracker. It can also spoil the sets.
struct OneCategory {
  hr::SplitSearch<hr::GradientAndHessian, hr::NewtonGain> search;
  std::span<hr::Split<2>> splits;
  std::span<std::uint32_t> sets;

  HEDGEROW_HOST_DEVICE void operator()(Index node) const {
    hr::Split<2> best;
    for (Index slot = 0; slot < search.slots(); ++slot) {
      const Index feature = search.feature_in(node, slot);
      if (feature < 0 || !search.layout.features[feature].categorical) continue;
      const hr::Totals<2>* cells = search.cells_of(node, slot);
      const int codes = search.layout.features[feature].codes;
      auto tracker = search.tracker(node, feature);
      for (int code = 1; code < codes; ++code)
        tracker.consider_category(code, cells[code], search.sum(cells, 0, codes));
      if (hr::better(tracker.best(), best)) best = tracker.best();
    }
    splits[node] = best;
    search.write_set(node, best, sets);
  }
};

struct OneCategorySplits {
  std::optional<std::uint32_t> every_word = {};
  std::optional<hr::StageSetup<Tested>> setup = {};

  OneCategorySplits make(const hr::StageSetup<Tested>& given) const { return OneCategorySplits{every_word, given}; }

  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, const hr::SplitLimits& limits) const {
    const OneCategory work{
        {hr::NewtonGain{}, setup->regularisation(), layout, scales, nodes, histograms, limits}, splits, sets};
    setup->context().for_each(std::ssize(nodes), work);
    if (every_word) setup->context().fill(sets, *every_word);
  }
};

struct AstrayPartitioner : hr::RowPartitioner<Tested> {
  hr::Buffer<std::uint32_t, Tested> ids;
  hr::Positions positions() { return hr::Positions::of(ids.span()); }
};

struct AstrayPartition {
  AstrayPartitioner make(const hr::StageSetup<Tested>& setup) const {
    return {hr::TunedPartition{}.make(setup), hr::Buffer(setup.context(), std::vector<std::uint32_t>(rows, 1000))};
  }
  Index rows;
};

struct BarePartition {
  template <class BackendT>
  auto make(const hr::StageSetup<BackendT>& setup) const {
    return BarePartitioner<BackendT>{hr::TunedPartition{}.make(setup)};
  }
};

struct RightmostFirst {
  hr::Real priority(const hr::WaitingSplit& split) const { return static_cast<double>(split.path); }
};

struct ConstantLeaves {
  double value;
  std::size_t surplus = 0;

  template <class BackendT>
  std::vector<double> leaf_values(const hr::Team<BackendT>&, const hr::Tree& tree, const hr::TreeRows&) const {
    return std::vector<double>(tree.nodes.size() + surplus, value);
  }
};

/// Gives the same tree whatever the rows are, and adds nothing.
struct FixedGrower {
  hr::Tree tree;
  hr::Tree grow(const hr::BinnedMatrix<Tested>&, std::span<const hr::GradientPair>, const hr::TreeOptions&) const {
    return tree;
  }
  void add_leaf_values(std::span<float>) const {}
};

class OwnStages : public Everywhere {
 protected:
  template <class StagesT>
  hr::Forest fit_with(const StagesT& stages, const hr::Parameters& parameters = {}, Index rounds = 1) {
    return hr::Trainer{context(), hr::SquaredError{}, parameters, hr::Parts{.stages = stages}}.fit(table.dataset(),
                                                                                                   rounds);
  }

  Table table = Table::random({.weighted = true});
};

TEST_F(OwnStages, KeepRanksSamplingConstraintsCategoriesAndEarlyStopping) {
  const LevelTable levels({.rows = 2500, .levels = 40, .missing_share = 0.1, .weighted = true});
  const LevelTable held_out({.rows = 500, .levels = 40, .seed = 2});
  const hr::Parameters parameters{.eta = 0.9,
                                  .grow_policy = hr::GrowPolicy::lossguide,
                                  .max_leaves = 12,
                                  .colsample_bynode = 0.5,
                                  .monotone_constraints = {0, 1}};
  const auto fit = [&](auto stages) {
    return fit_everywhere(levels.table, [&](auto& where, const Table& rows, const hr::AnyCollective& collective) {
      hr::Dataset data = rows.dataset(), validation;
      data.categories = levels.categories;
      if (collective.rank() == 0) validation = held_out.dataset();
      hr::Trainer trainer{where, hr::SquaredError{}, parameters, hr::Parts{.collective = collective, .stages = stages}};
      return trainer.fit(data, 30, hr::FitOptions{.validation = {{"valid", validation}}, .early_stopping_rounds = 2});
    });
  };
  const hr::Forest shipped = fit(hr::Stages{});
  EXPECT_LT(shipped.rounds(), 28);
  EXPECT_EQ(fit(hr::Stages{.histograms = BareHistograms{}, .splits = DerivedSplits{}, .partition = BarePartition{}}),
            shipped);
}

TEST_F(OwnStages, TheReferenceStagesGiveTheShippedModel) {
  const hr::Parameters parameters{.subsample = 0.7, .colsample_bylevel = 0.4};
  const hr::Stages reference{hr::ReferenceHistograms{}, hr::ReferenceSplits{}, hr::ReferencePartition{}};
  EXPECT_EQ(fit_with(reference, parameters, 3), fit_with(hr::Stages{}, parameters, 3));
}

TEST_F(OwnStages, AreNotBypassedByAFastPath) {
  Calls calls;
  fit_with(hr::Stages{.splits = DerivedSplits{&calls}}, {.max_depth = 4});
  EXPECT_EQ(calls.evaluations, 4);
  fit_with(hr::Stages{.histograms = BareHistograms{&calls}}, {.max_depth = 4});
  EXPECT_EQ(calls.adds, 4);
  EXPECT_EQ(calls.subtractions, 3);
}

TEST_F(OwnStages, AreNotGivenRowsOfWeightZero) {
  Calls calls;
  fit_with(hr::Stages{.histograms = BareHistograms{&calls}});
  EXPECT_EQ(calls.listed_rows, table.rows() - std::ranges::count(table.w, 0));
  EXPECT_LT(calls.listed_rows, table.rows());
}

TEST_F(OwnStages, AnOrderChoosesTheSplitsThatAreKept) {
  const hr::Tree tree = fit_with(hr::Stages{.order = RightmostFirst{}}, {.max_leaves = 4}).trees[0];
  ASSERT_EQ(leaves_of(tree), 4);
  for (const hr::TreeNode& node : tree.nodes) EXPECT_TRUE(node.is_leaf() || tree.nodes[node.left].is_leaf());
  EXPECT_EQ(fit_with(hr::Stages{.order = hr::ByGain{}}, {.max_leaves = 9}),
            fit_with(hr::Stages{}, {.grow_policy = hr::GrowPolicy::lossguide, .max_leaves = 9}));
}

TEST_F(OwnStages, LeavesAreScaledAndReachTheMargins) {
  hr::Trainer trainer{context(),
                      hr::SquaredError{},
                      {.eta = 0.5, .base_score = {1}},
                      hr::Parts{.stages = hr::Stages{.leaves = ConstantLeaves{3}}}};
  trainer.start(table.dataset());
  trainer.step();
  EXPECT_EQ(download(std::span(trainer.margins().data, table.y.size())), std::vector(table.y.size(), 2.5F));
  EXPECT_EQ(predict(trainer.forest(), table), std::vector(table.y.size(), 2.5F));
}

TEST_F(OwnStages, ThatBreakTheirContractsAreRefused) {
  const auto forcing = [&](hr::Split<2> split, int max_leaves = 0) {
    fit_with(hr::Stages{.splits = DerivedSplits{nullptr, split}}, {.max_depth = 2, .max_leaves = max_leaves});
  };
  for (const int max_leaves : {0, 3}) {
    EXPECT_REFUSED(forcing({{{0, 1}}, 1, {99, 1}}, max_leaves), "split evaluator");
    EXPECT_REFUSED(forcing({{{0, 1}}, 1, {-7, 1}}, max_leaves), "split evaluator");
    EXPECT_REFUSED(forcing({{{0, 1}}, 1, {0, 60000}}, max_leaves), "split evaluator");
    EXPECT_REFUSED(forcing({{{0, -1}}, 1, {0, 1}}, max_leaves), "split evaluator");
    EXPECT_REFUSED(forcing({{{0, 1}}, 1, {0, 1, false, hr::SplitKind::one}}, max_leaves), "split evaluator");
  }
  EXPECT_REFUSED(fit_with(hr::Stages{.leaves = ConstantLeaves{1, 1}}), "leaf estimator", "values for a tree");
  EXPECT_REFUSED(fit_with(hr::Stages{.leaves = ConstantLeaves{missing}}), "leaf estimator", "NaN");
  EXPECT_REFUSED(fit_with(hr::Stages{.partition = AstrayPartition{table.rows()}}), "row 0 an id beyond");
  const hr::Tree astray{.nodes = {{.left = 1, .right = 2, .feature = 6}, {}, {}}};
  EXPECT_REFUSED(fit_with(hr::Stages{.grower = FixedGrower{astray}}), "feature 6");
}

TEST_F(OwnStages, ThatSplitCategoriesSendWhatANodeLacksToTheHeavierChild) {
  hr::check_splits(context(), OneCategorySplits{});
  const std::vector<float> x = {0, 0, 0, 0, 0, 0, 1, 2}, asked = {0, 1, 2, 3, missing};
  const auto predictions = [&](const std::vector<float>& y, const OneCategorySplits& splits) {
    hr::Trainer trainer{context(),
                        hr::SquaredError{},
                        {.max_depth = 1, .eta = 1, .lambda = 0},
                        hr::Parts{.stages = hr::Stages{.splits = splits}}};
    const hr::Forest forest = trainer.fit({.features = x, .labels = y, .categories = {{"c", "b", "a", "d"}}}, 1);
    return hr::Predictor(context(), forest).predict(asked);
  };
  const std::vector<float> heavy_apart = {8, 8, 8, 8, 8, 8, 0, 0}, light_apart = {8, 8, 8, 8, 8, 8, 0, 8};
  EXPECT_EQ(predictions(heavy_apart, {}), (std::vector<float>{8, 0, 0, 8, 8}));
  EXPECT_EQ(predictions(light_apart, {}), (std::vector<float>{8, 0, 8, 8, 8}));
  for (const std::uint32_t word : {0U, ~0U})
    EXPECT_REFUSED(predictions(heavy_apart, OneCategorySplits{word}), "split evaluator", "`sets`");
}

TEST_F(OwnStages, CannotHideAParameterThatChoosesAStage) {
  EXPECT_REFUSED(fit_with(hr::Stages{.splits = DerivedSplits{}}, {.extra_trees = true}), "extra_trees", "'splits'");
  EXPECT_REFUSED(fit_with(hr::Stages{.order = RightmostFirst{}}, {.grow_policy = hr::GrowPolicy::lossguide}),
                 "'order'");
}

/// Keeps its rows in host memory, and lends each page from the same buffer.
class StreamedPages {
 public:
  StreamedPages(Context& context, const CodedTable& coded, Index rows_in_page)
      : context_(&context), layout_(context, coded.cuts), page_(context) {
    const Index row_bytes = layout_.view().row_bytes;
    for (Index row = 0; row < coded.table.rows(); ++row) {
      if (row % rows_in_page == 0) pages_.emplace_back();
      pages_.back().resize(pages_.back().size() + row_bytes);
      std::uint8_t* bytes = &pages_.back().back() + 1 - row_bytes;
      for (Index feature = 0; feature < coded.table.features; ++feature) {
        const hr::FeatureBins bins = layout_.features()[feature];
        bytes[bins.offset] = static_cast<std::uint8_t>(coded.code(row, feature));
        if (bins.wide()) bytes[bins.offset + 1] = static_cast<std::uint8_t>(coded.code(row, feature) >> 8);
      }
    }
    page_.reset(rows_in_page * row_bytes);
  }

  const hr::BinLayout<Tested>& layout() const { return layout_; }

  std::vector<Index> page_rows() const {
    std::vector<Index> rows;
    rows.reserve(pages_.size());
    for (const auto& bytes : pages_) rows.push_back(std::ssize(bytes) / layout_.view().row_bytes + claimed_surplus);
    return rows;
  }

  void for_each_page(hr::PageVisitor visit) const {
    for (const auto& bytes : pages_) {
      context_->copy(bytes.data(), std::ssize(bytes), page_.data());
      visit(hr::PageView(layout_.view(), std::ssize(bytes) / layout_.view().row_bytes, page_.data()));
    }
  }

  Index claimed_surplus = 0;

 private:
  Context* context_;
  hr::BinLayout<Tested> layout_;
  std::vector<std::vector<std::uint8_t>> pages_;
  mutable hr::Buffer<std::uint8_t, Tested> page_;
};
static_assert(hr::PageSource<StreamedPages, Tested> && !hr::PageSource<hr::Cuts, Tested>);

class PageSources : public Growing {};

TEST_F(PageSources, ThatHoldOnePageAtATimeGiveTheSameTrees) {
  StreamedPages pages(context(), coded, 1700);
  for (const hr::Parameters& parameters :
       {hr::Parameters{}, hr::Parameters{.subsample = 0.5, .colsample_bytree = 0.6},
        hr::Parameters{.colsample_bynode = 0.2},
        hr::Parameters{.grow_policy = hr::GrowPolicy::symmetric, .histogram_budget = 1}}) {
    hr::Grower grower(context(), parameters);
    EXPECT_EQ(grower.grow(pages, upload(gradients).span()), grow(parameters).tree);
  }
  pages.claimed_surplus = 1;
  gradients.resize(gradients.size() + 4);
  EXPECT_REFUSED(hr::Grower(context()).grow(pages, upload(gradients).span()), "page 0", "page_rows");
}

}  // namespace own_stages_test
