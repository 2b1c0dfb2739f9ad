#include <cmath>

#include "support/ranks/ranks.hpp"
#include "support/trees/growing.hpp"

namespace sampling_test {

using hr::SamplingMethod;

class Sampling : public Growing {
 protected:
  std::vector<float> sample(const hr::Parameters& parameters, const hr::TreeOptions& rows = {}, Index round = 0) {
    hr::detail::RowSampler<Tested> sampler{hr::Team(context()), parameters};
    return download(sampler.draw(rows.weights, rows.row_ids, upload(gradients).span(),
                                 hr::RandomKey(parameters.seed)[round][1][0]));
  }

  /// How often each feature is a stump's, where any would make a split and the lower ones a better.
  std::vector<int> count_roots(hr::Parameters parameters, int trees) {
    coded = CodedTable(0, {2, 2, 2, 2});
    gradients.clear();
    for (int row = 0; row < 16; ++row) {
      for (const int bit : {8, 4, 2, 1}) coded.table.x.push_back((row & bit) != 0 ? 2 : 1);
      coded.table.y.push_back(0);
      gradients.push_back({static_cast<float>(row) - 7.5F, 1});
    }
    parameters.max_depth = 1;
    const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view());
    const auto pairs = upload(gradients);
    hr::Grower grower(context(), parameters);
    std::vector<int> counts(4);
    for (Index round = 0; round < trees; ++round) {
      ++counts[grower.grow(bins, pairs.span(), hr::TreeOptions{.round = round}).nodes[0].feature];
    }
    return counts;
  }
};

TEST_F(Sampling, ASampledTreeIsThatOfTheSampleAlone) {
  for (const SamplingMethod method : {SamplingMethod::uniform, SamplingMethod::gradient_based}) {
    const hr::Parameters parameters{.max_depth = 9, .subsample = 0.3, .sampling_method = method, .seed = 5};
    const auto weights = upload(sample(parameters));
    const Grown expected = grow({.max_depth = 9}, {.weights = weights.span()});
    EXPECT_TRUE(grow(parameters) == expected);
    EXPECT_TRUE(grow(parameters, {}, 1777) == expected);
    EXPECT_FALSE(grow(parameters, {.round = 1}) == expected);
    EXPECT_FALSE(grow(parameters, {.tree = 1}) == expected);
  }
}

TEST_F(Sampling, ByGradientsOfAnySpreadIsTheSameOnEveryBackend) {
  hr::DeviceContext<hr::Cpu> cpu;
  const hr::Parameters parameters{.subsample = 0.6, .sampling_method = SamplingMethod::gradient_based};
  hr::detail::RowSampler<hr::Cpu> reference{hr::Team(cpu), parameters};
  hr::detail::RowSampler<Tested> tested{hr::Team(context()), parameters};
  Random random(4);
  for (const int octaves : {1, 100, 8, 40}) {  // the wider, the more steps the threshold takes
    gradients.resize(300'001 / octaves);
    for (hr::GradientPair& pair : gradients) pair = {std::ldexp(1.0F, -random.below(octaves)), 0};
    const std::span<const float> expected = reference.draw({}, {}, gradients, hr::RandomKey(octaves));
    EXPECT_TRUE(
        std::ranges::equal(download(tested.draw({}, {}, upload(gradients).span(), hr::RandomKey(octaves))), expected));
    EXPECT_NEAR(static_cast<double>(std::ranges::count(expected, 0)) / static_cast<double>(expected.size()), 0.4, 0.03);
  }
}

TEST_F(Sampling, AGrowerCountsTheRowsThroughTheRanks) {
  const hr::Parameters parameters{.subsample = 0.3};
  const auto trees = on_ranks(3, [&](const hr::ThreadRank& rank) {
    const Index ends[] = {0, 1000, 1000, 6000}, first = ends[rank.rank()], rows = ends[rank.rank() + 1] - first;
    Context own;
    const hr::BinnedMatrix bins(own, coded.cuts, coded.table.view().slice(first, rows));
    const hr::Buffer mine(own, std::span<const hr::GradientPair>(gradients).subspan(first, rows));
    return hr::Grower<Tested>(own, parameters, {}, {}, rank).grow(bins, mine.span());
  });
  EXPECT_TRUE(trees == std::vector(3, grow(parameters).tree));
}

TEST_F(Sampling, UniformDrawsAreIndependentAndKeepTheWeights) {
  const auto weights = upload(std::vector<float>(gradients.size(), 3));
  const hr::TreeOptions rows{.weights = weights.span()};
  const std::vector<float> first = sample({.subsample = 0.25}, rows);
  EXPECT_EQ(std::set<float>(first.begin(), first.end()), (std::set<float>{0, 3}));
  EXPECT_NEAR(std::accumulate(first.begin(), first.end(), 0.0) / 3, 1500, 120);
  std::vector<Index> later(gradients.size());
  std::iota(later.begin(), later.end(), 1);
  const auto ids = upload(later);
  const hr::TreeOptions shifted{.weights = weights.span(), .row_ids = ids.span()};
  for (const auto& other : {sample({.subsample = 0.25}, rows, 1), sample({.subsample = 0.25, .seed = 1}, rows),
                            sample({.subsample = 0.25}, shifted)}) {
    EXPECT_NEAR(std::inner_product(first.begin(), first.end(), other.begin(), 0.0) / 9, 375, 75);
  }
}

TEST_F(Sampling, ByGradientKeepsLargeOnesAndIsUnbiased) {
  Random random(2);
  double total = 0;
  for (hr::GradientPair& pair : gradients) {
    pair = {hr::exp(3 * random.bell()).to_float(), 0.01F};
    total += pair.gradient;
  }
  gradients[7].gradient += 1e12F;
  double taken = 0, estimate = 0;
  constexpr int rounds = 20;
  for (int round = 0; round < rounds; ++round) {
    const auto weights = sample({.subsample = 0.2, .sampling_method = SamplingMethod::gradient_based}, {}, round);
    for (std::size_t row = 0; row < weights.size(); ++row) {
      ASSERT_TRUE(gradients[row].gradient < 100 || weights[row] == 1);
      taken += weights[row] > 0 ? 1 : 0;
      estimate += row == 7 ? 0 : weights[row] * gradients[row].gradient;
    }
  }
  EXPECT_NEAR(taken / rounds, 1200, 15);
  EXPECT_NEAR(estimate / rounds / total, 1, 0.002);
}

TEST_F(Sampling, AnEmptySampleOrNoGradientGivesALeafOfZero) {
  EXPECT_EQ(grow({.subsample = 1e-12}).tree.nodes, std::vector<hr::TreeNode>(1));
  const hr::Parameters parameters{.subsample = 0.5, .sampling_method = SamplingMethod::gradient_based};
  std::ranges::fill(gradients, hr::GradientPair{});
  EXPECT_EQ(grow(parameters).tree.nodes, std::vector<hr::TreeNode>(1));
  gradients[3].gradient = missing;
  EXPECT_REFUSED(grow(parameters), "gradient is nan");
}

TEST_F(Sampling, ATreeOfSomeFeaturesIsThatOfATableWithTheOthersBlank) {
  std::vector<int> bins(70, 30);
  bins[3] = bins[8] = bins[44] = 400;
  for (const bool thin : {false, true}) {
    sparse = thin;
    for (const double share : {0.1, 0.4, 0.9}) {
      use(CodedTable(2000, bins, {5, 6, 20, 50, 69}));
      if (sparse) coded.table = thinned(coded.table, 9);
      const hr::Parameters parameters{.colsample_bytree = share};
      const Grown sampled = grow(parameters, {}, 1500);
      hr::detail::FeatureSampler<Tested> sampler(context(), parameters, 70);
      const auto chosen = sampler.begin_trees({hr::RandomKey(0)[0][1][1]});
      EXPECT_EQ(std::ssize(chosen), std::lround(70 * share));
      for (Index cell = 0; cell < std::ssize(coded.table.x); ++cell) {
        if (!std::ranges::binary_search(chosen, cell % 70)) coded.table.x[cell] = missing;
      }
      const hr::BinnedMatrix blanked(context(), coded.cuts, coded.table.view());
      EXPECT_TRUE(hr::Grower(context()).grow(blanked, upload(gradients).span()) == sampled.tree) << share;
    }
  }
}

TEST_F(Sampling, HistogramsHaveCellsOnlyForTheTreesFeatures) {
  use(CodedTable(100, {255, 20, 300, 7}, {2, 3}));
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view());
  hr::detail::ColumnSubset<Tested> subset(context());
  subset.select(bins.layout(), std::vector<std::int32_t>{1, 3});
  EXPECT_EQ(subset.layout().cells, 21 + 8);
  EXPECT_EQ(subset.layout().categorical.size(), 1U);
  EXPECT_EQ(subset.layout().stored.size(), 2U);
}

TEST_F(Sampling, HistogramsHaveCellsOnlyForALevelsOrANodesSmallSample) {
  use(CodedTable(4000, std::vector(512, 63)));
  const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view());
  const std::vector<hr::Parameters> settings = {hr::Parameters{.max_depth = 3, .colsample_bylevel = 1. / 256},
                                                hr::Parameters{.max_depth = 3, .colsample_bynode = 1. / 256}};
  for (const hr::Parameters& parameters : settings) {
    hr::Grower grower(context(), parameters);
    grower.grow(bins, upload(gradients).span());
    EXPECT_EQ(grower.histogram_bytes(), (2 + 4) * 2 * 64 * 16) << "two levels of nodes with two features each";
  }
}

TEST_F(Sampling, ATreeDoesNotDependOnTheLevelFromWhichFeaturesAreLeftOut) {
  for (const bool thin : {false, true}) {
    use(CodedTable(6000, std::vector(70, 30), {5, 6, 20}));
    sparse = thin;
    if (sparse) coded.table = thinned(coded.table, 9);
    const Grown expected = grow({.max_depth = 10, .colsample_bynode = 0.4});  // it begins by subtracting
    EXPECT_TRUE(grow({.max_depth = 10, .colsample_bynode = 0.4, .histogram_budget = 1}) == expected);
  }
}

TEST_F(Sampling, LevelsDrawFromTheirTreeAndNodesFromTheirLevel) {
  use(CodedTable(4000, std::vector(24, 30)));
  for (Index round = 0; round < 3; ++round) {
    const hr::TreeOptions options{.round = round};
    hr::detail::FeatureSampler<Tested> sampler(context(), {.colsample_bytree = 0.5}, 24);
    const auto of_tree = sampler.begin_trees({hr::RandomKey(0)[round][1][1]});
    const auto of_levels =
        features_by_depth(grow({.max_depth = 10, .colsample_bytree = 0.5, .colsample_bylevel = 0.25}, options).tree);
    const auto of_nodes = features_by_depth(
        grow({.max_depth = 10, .colsample_bytree = 0.5, .colsample_bylevel = 0.25, .colsample_bynode = 0.1}, options)
            .tree);
    ASSERT_EQ(of_nodes.size(), 10U);
    EXPECT_NE(of_levels[8], of_levels[9]);
    for (int depth = 7; depth < 10; ++depth) {
      EXPECT_EQ(of_levels[depth].size(), 3U);
      EXPECT_TRUE(std::ranges::includes(of_tree, of_levels[depth]));
      EXPECT_EQ(of_nodes[depth], of_levels[depth]) << "each node has one feature, and not all the same";
    }
  }
}

struct TicketAt {
  const std::uint64_t* tickets;
  Index drawn;
  HEDGEROW_HOST_DEVICE std::uint64_t operator()(Index node, Index slot) const { return tickets[node * drawn + slot]; }
};

TEST_F(Sampling, ANodesFeaturesAreThoseWithTheLowestTickets) {
  Random random(3);
  const std::pair<Index, Index> sizes[] = {{2, 1}, {33, 32}, {1000, 1}, {1000, 400}};
  for (const auto& [drawn, kept] : sizes) {
    std::vector<std::uint64_t> tickets(3 * drawn);  // the last node's differ only in the feature
    for (Index at = 0; at < 3 * drawn; ++at) tickets[at] = (at < 2 * drawn ? random.bits() << 32 : 0) | at % drawn;
    const auto near_tickets = upload(tickets);
    hr::Buffer<std::uint64_t, Tested> room(context(), 3 * drawn);
    hr::Buffer<std::int32_t, Tested> lists(context(), 3 * kept);
    const hr::detail::ListLowestKeys<TicketAt> work{
        {near_tickets.data(), drawn}, room.data(), drawn, kept, lists.data()};
    hr::detail::LowestKeysLoop<Tested>::run(context(), work, 3, false);
    for (Index node = 0; node < 3; ++node) {
      const auto own = tickets.begin() + node * drawn;
      std::sort(own, own + drawn);
      const auto found = download(lists.span().subspan(node * kept, kept));
      EXPECT_EQ(std::set(found.begin(), found.end()), std::set<std::int32_t>(own, own + kept));
    }
  }
}

TEST_F(Sampling, FeaturesAreDrawnEvenlyOrByTheirWeights) {
  for (const auto share :
       {&hr::Parameters::colsample_bytree, &hr::Parameters::colsample_bylevel, &hr::Parameters::colsample_bynode}) {
    hr::Parameters parameters;
    parameters.*share = 0.5;  // the better of two: feature 0 is in three of the six pairs, and feature 3 never wins
    std::vector<int> counts = count_roots(parameters, 600);
    for (int feature = 0; feature < 4; ++feature) EXPECT_NEAR(counts[feature], 100 * (3 - feature), 45);
    parameters.*share = 0.01;
    parameters.feature_weights = {0, 1e-60, 2e-60, 3e-60};
    counts = count_roots(parameters, 600);
    EXPECT_EQ(counts[0], 0);
    for (int feature = 1; feature < 4; ++feature) EXPECT_NEAR(counts[feature], 100 * feature, 45);
  }
}

}  // namespace sampling_test
