// What ranks send, and what they make of schemas that differ.
#include <hedgerow/train/booster.hpp>
#include <hedgerow/tree/nodes.hpp>

#include "support/expect.hpp"
#include "support/ranks/counting.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace traffic_test {

using namespace hedgerow;
using Floats = std::vector<float>;

TEST(Traffic, IsOneCallForEachLevelWithOneChildOfEachSplit) {
  Table table = Table::random({.rows = 4000, .features = 3});
  Random random(1);
  for (float& value : table.x) value = static_cast<float>(random.below(20));
  const auto shards = table.shards(3);
  constexpr std::size_t histogram = std::size_t{3} * 21 * 16;
  std::vector<std::size_t> other_calls;
  for (const int depth : {2, 9}) {
    const auto calls = std::make_shared<std::vector<std::size_t>>();
    const Tree tree =
        on_ranks(3,
                 [&](const ThreadRank& rank) {
                   const auto mine = rank.rank() == 0 ? calls : std::make_shared<std::vector<std::size_t>>();
                   const Settings settings{.parameters = {.max_depth = depth}, .num_round = 2, .nthread = 1};
                   const auto forget_the_first = [&](const Progress& progress) {
                     mine->resize(progress.rounds == 1 ? 0 : mine->size());
                   };
                   return make_booster<Cpu>(settings, {Counting{rank, mine}})
                       ->fit(shards[rank.rank()].dataset(), {.on_round = forget_the_first});
                 })[0]
            .trees[1];

    std::vector<std::size_t> expected(depth), depth_of(tree.nodes.size());
    expected[0] = histogram;
    for (std::size_t at = 0; at < tree.nodes.size(); ++at) {
      if (tree.nodes[at].is_leaf()) continue;
      const std::size_t below = depth_of[tree.nodes[at].left] = depth_of[tree.nodes[at].right] = depth_of[at] + 1;
      if (below < expected.size()) expected[below] += histogram;
    }
    other_calls.push_back(std::erase_if(*calls, [](std::size_t bytes) { return bytes <= 64; }));
    EXPECT_EQ(*calls, expected);
  }
  EXPECT_EQ(other_calls[0], other_calls[1]);
  EXPECT_LE(other_calls[0], 8U);
}

TEST(Traffic, CpusDivideTheSearchOfLargeLevelsWithOneMoreCall) {
  Table table = Table::random({.rows = 6000, .features = 30});
  for (Index row = 0; row < table.rows(); ++row) table.x[row * 30 + 2] += 2;
  const auto fit = [](const Table& rows, const AnyCollective& group) {
    Dataset data = rows.dataset();
    data.categories.resize(30);
    data.categories[2] = {"a", "b", "c", "d", "e"};
    const Settings settings{.parameters = {.max_depth = 8, .colsample_bynode = 0.5}, .num_round = 1, .nthread = 1};
    return make_booster<Cpu>(settings, {group})->fit(data);
  };
  const Forest expected = fit(table, {});
  const auto shards = table.shards(5);
  on_ranks(5, [&](const ThreadRank& rank) {
    const auto calls = std::make_shared<std::vector<std::size_t>>();
    EXPECT_TRUE(fit(shards[rank.rank()], Counting{rank, calls}) == expected);
    EXPECT_EQ(std::ranges::count(*calls, 16 * sizeof(Split<2>)), 1) << "the splits of the fifth level";
    return 0;
  });
}

/// Rank r trains on the codes 0 and 1 of `lists[r]`, labelled r and 10 + r.
Forest fit_with_lists(const std::vector<std::vector<std::string>>& lists) {
  return on_ranks(static_cast<int>(lists.size()), [&](const ThreadRank& rank) {
    const auto r = static_cast<float>(rank.rank());
    const Floats codes = {0, 1}, labels = {r, 10 + r};
    const Settings settings{.parameters = {.eta = 1, .lambda = 0}, .num_round = 1, .nthread = 1};
    return make_booster<Cpu>(settings, {rank})
        ->fit({.features = codes, .labels = labels, .categories = {lists[rank.rank()]}});
  })[0];
}

TEST(Schemas, ListsThatAgreeKeepTheirOrderAndOthersAreMergedInByteOrder) {
  EXPECT_EQ(fit_with_lists({{"z", "a"}, {"z", "a"}}).categories, (Categories{{"z", "a"}}));
  const Forest merged = fit_with_lists({{"z", "a"}, {"\xc3\x85", "B"}});
  EXPECT_EQ(merged.categories, (Categories{{"B", "a", "z", "\xc3\x85"}}));
  EXPECT_EQ(make_booster<Cpu>({})->predictor(merged)->predict(Floats{0, 1, 2, 3}), (Floats{11, 10, 0, 1}));
}

TEST(Schemas, AValueOutsideARanksOwnListIsRefused) {
  EXPECT_REFUSED(fit_with_lists({{"a", "b"}, {"c"}}), "rank 1", "row 1", "0 to 0");
  EXPECT_REFUSED(fit_with_lists({{}, {"a", "b"}}), "rank 0", "row 0", "is a number");
}

TEST(Schemas, ValidationCategoriesAreMatchedByNameAndOthersGoWithMostRows) {
  const Floats codes = {0, 1, 1, 1, missing}, labels = {1, 2, 2, 2, 4}, other_codes = {2, 0, 1, 1, missing};
  const Dataset data{.features = codes, .labels = labels, .categories = {{"a", "b"}}};
  FitOptions options{
      .validation = {{.data = {.features = other_codes, .labels = labels, .categories = {{"b", "new", "a"}}}}}};
  double error = -1;
  options.on_round = [&](const Progress& progress) { error = progress.scores[0].value; };
  const auto booster = make_booster<Cpu>({.parameters = {.eta = 1, .lambda = 0}, .num_round = 1});
  booster->fit(data, options);
  EXPECT_NEAR(error, 0, 1e-4);
  EXPECT_REFUSED(booster->fit({codes, labels}, options), "'valid'", "numeric in the training data");
}

}  // namespace traffic_test
