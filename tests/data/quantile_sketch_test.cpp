#include <functional>
#include <map>

#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/ranks/ranks.hpp"
#include "support/tables.hpp"

namespace quantile_sketch_test {

hr::Cuts cuts_of(Context& context, const Table& table, const hr::SketchOptions& options = {},
                 const hr::AnyCollective& collective = {}, Index batch_rows = 1 << 30) {
  hr::QuantileSketch sketch(context, table.features, options, collective);
  while (sketch.needs_pass()) {
    for (Index first = 0; first < table.rows(); first += batch_rows) {
      const Index rows = std::min(batch_rows, table.rows() - first);
      sketch.push(table.view().slice(first, rows),
                  table.w.empty() ? hr::InputView{} : hr::InputView(table.w).slice(first, rows));
    }
  }
  return sketch.cuts();
}

Table column(const std::vector<float>& values, const std::vector<float>& weights = {}) {
  return {1, values, values, weights};
}

std::vector<float> inner_cuts(const hr::Cuts& cuts, Index feature = 0) {
  return {cuts[feature].begin() + 1, cuts[feature].end()};
}

/// The cut rule on a full sort, in which every cell is one value.
std::vector<float> cuts_by_sorting(const Table& table, Index feature, int bins) {
  hr::ExactSum total;
  double positive = 0, largest = 0;
  for (const float weight : table.w) {
    total.add(weight);
    positive += weight > 0 ? 1 : 0;
    largest = std::max<double>(largest, weight);
  }
  const auto scale =
      table.w.empty() ? hr::FixedPoint::fitting(1, 1) : hr::FixedPoint::fitting(total.value() / positive, largest);
  std::map<hr::detail::Key, std::int64_t> weights;
  for (Index row = 0; row < table.rows(); ++row) {
    const float value = table.view()(row, feature), weight = table.w.empty() ? 1 : table.w[row];
    if (!hr::is_nan(value) && weight > 0) weights[hr::detail::key_of(value)] += scale.round_weight(weight);
  }
  std::vector<hr::detail::KeyCell> cells;
  cells.reserve(weights.size());
  for (const auto& [key, weight] : weights) cells.push_back({weight, key, key});
  std::vector<hr::detail::CellScratch> scratch(cells.size() + 1);
  std::vector<hr::detail::ScaledWeight> marks(bins);
  std::vector<hr::detail::BinStart> found(bins);
  found.resize(
      hr::detail::CutRule(hr::SingleThread{}, cells, bins, scratch.data()).write_bins(found.data(), marks.data()));
  std::vector<float> cuts;
  for (std::size_t bin = 1; bin < found.size(); ++bin) cuts.push_back(found[bin].value);
  return cuts;
}

/// Smooth, long-tailed, narrow, extreme, tied, sorted and spiked.
Table awkward_columns(Index rows, bool weighted) {
  Random random(11);
  Table table{7};
  for (Index row = 0; row < rows; ++row) {
    const auto any = std::bit_cast<float>(static_cast<std::uint32_t>(random.bits()) & 0xfeffffffU);
    table.x.insert(
        table.x.end(),
        {random.bell().to_float(), hr::exp(12 * random.bell()).to_float(), (1e6 + 100 * random.bell()).to_float(), any,
         random.below(50) > 0 ? 0 : static_cast<float>(random.below(1000)), static_cast<float>(row),
         random.below(10) > 0 ? static_cast<float>(random.below(200)) : random.between(0, 200).to_float()});
    table.y.push_back(0);
    if (weighted) table.w.push_back(random.below(10) == 0 ? 0 : hr::exp(4 * random.bell()).to_float());
  }
  return table;
}

using Sketches = OnBackend;

TEST_F(Sketches, CountingGivesTheCutsOfAFullSort) {
  for (const bool weighted : {false, true}) {
    const Table table = awkward_columns(12000, weighted);
    for (const int max_bin : {3, 16, 256, 1024}) {
      const hr::Cuts cuts = cuts_of(context(), table, {.max_bin = max_bin});
      for (Index feature = 0; feature < table.features; ++feature) {
        EXPECT_EQ(inner_cuts(cuts, feature), cuts_by_sorting(table, feature, max_bin - 1)) << feature << " " << max_bin;
        EXPECT_LT(hr::detail::length(cuts[feature]), max_bin);
      }
    }
  }
}

TEST_F(Sketches, EachCutIsWithinAnEighthOfABinOfItsQuantile) {
  Random random(3);
  Table table = column({});
  for (int row = 0; row < 140000; ++row) {  // enough for the CPU's loop to divide the rows
    table.x.push_back(hr::exp(random.bell()).to_float());
    table.w.push_back(table.x.back() > 1 ? 3 : 1);
  }
  table.y = table.x;
  const std::vector<float> cuts = inner_cuts(cuts_of(context(), table, {.max_bin = 64}));
  ASSERT_EQ(cuts.size(), 62U);
  std::vector<double> below(63);
  for (Index row = 0; row < table.rows(); ++row)
    below[std::ranges::upper_bound(cuts, table.x[row]) - cuts.begin()] += table.w[row];
  std::partial_sum(below.begin(), below.end(), below.begin());
  for (int k = 0; k < 62; ++k) EXPECT_NEAR(63 * below[k] / below.back(), k + 1, 0.125);
}

/// Judged from a full sort alone, with none of the library's rule.
TEST_F(Sketches, NoBinOfSeveralValuesIsMuchHeavierThanItsShare) {
  for (const bool weighted : {false, true}) {
    const Table table = awkward_columns(20000, weighted);
    const hr::Cuts cuts = cuts_of(context(), table, {.max_bin = 33});
    for (Index feature = 0; feature < table.features; ++feature) {
      std::map<float, double> sorted;
      double total = 0;
      for (Index row = 0; row < table.rows(); ++row) {
        const float weight = weighted ? table.w[row] : 1;
        if (weight > 0) sorted[table.view()(row, feature)] += weight;
        total += weight;
      }
      // Heavy values and the gaps between them can take at most half of the bins from an equal share.
      const std::span<const float> bounds = cuts[feature];
      for (std::size_t bin = 0; bin < bounds.size(); ++bin) {
        ASSERT_TRUE(bin == 0 || sorted.contains(bounds[bin])) << "a cut is a value of the data";
        double weight = 0, heaviest = 0;
        for (auto at = sorted.lower_bound(bounds[bin]);
             at != sorted.end() && (bin + 1 == bounds.size() || at->first < bounds[bin + 1]); ++at) {
          weight += at->second;
          heaviest = std::max(heaviest, at->second);
        }
        EXPECT_LE(weight - heaviest, 2 * total / 32) << "feature " << feature << ", bin " << bin;
      }
    }
  }
}

TEST_F(Sketches, QuantilesAreExactForFewValuesAndWithinABinForMany) {
  const Table few = column({30, 10, missing, 20, 40}, {1, 2, 9, 5, 0});
  const Table many = Table::random({.rows = 20000, .features = 1});
  hr::QuantileSketch sketch(context(), 1), smooth(context(), 1), blank(context(), 1);
  while (sketch.needs_pass()) sketch.push(few.view(), few.w);
  while (smooth.needs_pass()) smooth.push(many.view());
  while (blank.needs_pass()) blank.push(std::vector{missing});

  std::vector<float> found;
  for (const double share : {0.0, 0.25, 0.26, 0.875, 0.88, 1.0}) found.push_back(sketch.quantile(0, share));
  EXPECT_EQ(found, (std::vector<float>{10, 10, 20, 20, 30, 30}));
  for (const double share : {0.0, 0.01, 0.5, 0.9, 1.0}) {
    const float quantile = smooth.quantile(0, share);
    const double below =
        static_cast<double>(std::ranges::count_if(many.x, [&](float value) { return value < quantile; })) / 20000;
    EXPECT_LE(below, share);
    EXPECT_GE(below, share - 1.25 / 255);
  }
  EXPECT_TRUE(hr::is_nan(blank.quantile(0, 0.5)));
  EXPECT_REFUSED(sketch.quantile(0, 1.5), "1.5");
  EXPECT_REFUSED(sketch.quantile(1, 0.5), "feature 1");
}

TEST_F(Sketches, SparseRowsGiveTheCutsOfTheirDenseTable) {
  Table table = thinned(Table::random({.rows = 6000, .features = 30, .weighted = true}), 5);
  for (Index row = 0; row < table.rows(); ++row) table.x[row * 30 + 7] = table.y[row];  // counted, among sorted ones
  hr::QuantileSketch sketch(context(), 30, {.counters_per_pass = 10000});
  while (sketch.needs_pass()) sketch.push(Compressed<>(table).view(), table.w);
  EXPECT_EQ(sketch.cuts(), cuts_of(context(), table));
}

TEST_F(Sketches, MemoryDoesNotGrowWithTheRows) {
  const Table batch = Table::random({.rows = 5000});
  const auto peak_after = [&](int batches) {
    hr::QuantileSketch sketch(context(), batch.features);
    while (sketch.needs_pass()) {
      for (int i = 0; i < batches; ++i) sketch.push(batch.view());
    }
    return context().backend().memory_use().peak;
  };
  const std::size_t peak = peak_after(2);
  EXPECT_EQ(peak_after(40), peak);
}

TEST_F(Sketches, FewValuesGetABinEach) {
  std::vector<float> values(5000, 7);
  values.insert(values.end(), {-0.0F, 0.0F, missing, 1e-40F, 3e38F, -3e38F});
  EXPECT_EQ(inner_cuts(cuts_of(context(), column(values), {.max_bin = 6})), (std::vector<float>{0, 1e-40F, 7, 3e38F}));
  EXPECT_EQ(inner_cuts(cuts_of(context(), column({1, 2, 3, 4}), {.max_bin = 2})), std::vector<float>{3});
  EXPECT_EQ(cuts_of(context(), column({missing, missing}))[0].size(), 1U);

  values.resize(65535);
  std::iota(values.begin(), values.end(), 0.0F);
  EXPECT_EQ(inner_cuts(cuts_of(context(), column(values), {.max_bin = 65536})),
            std::vector(values.begin() + 1, values.end()));
}

TEST_F(Sketches, AHeavyValueTakesOneBinAndLeavesTheRest) {
  std::vector<float> values(9000, 0);
  for (int value = 1; value <= 90; ++value) values.push_back(static_cast<float>(value));
  const std::vector<float> cuts = inner_cuts(cuts_of(context(), column(values), {.max_bin = 11}));
  ASSERT_EQ(cuts.size(), 9U);
  for (int k = 0; k < 9; ++k) EXPECT_NEAR(cuts[k], 1 + 10 * k, k == 0 ? 0 : 1.25);
}

TEST_F(Sketches, CutsDoNotDependOnBatchesRanksOrBudgets) {
  for (const bool weighted : {false, true}) {
    const Table table = awkward_columns(6000, weighted);
    const hr::Cuts expected = cuts_of(context(), table);
    EXPECT_EQ(cuts_of(context(), table, {.counters_per_bin = 1, .counters_per_pass = 800}, {}, 1700), expected);
    for (const int ranks : {1, 2, 5}) {
      const auto shards = table.shards(ranks);
      const auto found = on_ranks(ranks, [&](const hr::ThreadRank& rank) {
        Context own(test_options());
        return cuts_of(own, shards[rank.rank()], {}, rank);
      });
      EXPECT_EQ(found, std::vector(ranks, expected));
    }
  }
}

TEST_F(Sketches, WeightsOfOneAreNoWeightsAndRowsOfZeroAreNoRows) {
  Table table = awkward_columns(3000, false);
  const hr::Cuts expected = cuts_of(context(), table);
  table.w.assign(3000, 1);
  table.x.resize(table.x.size() + 700, 1234.5);
  table.y.resize(3100);
  table.w.resize(3100, 0);
  EXPECT_EQ(cuts_of(context(), table), expected);
}

TEST_F(Sketches, BadInputNamesItsPlace) {
  EXPECT_REFUSED(cuts_of(context(), column({1, 2, -infinite, infinite}), {.feature_names = {"speed"}}, {}, 2),
                 "'speed'", "row 2");
  EXPECT_REFUSED(cuts_of(context(), column({1, 2, 3}, {1, 1, -4}), {}, {}, 2), "row 2", "weight -4");
  EXPECT_REFUSED(cuts_of(context(), column({1, 2}, {1, missing})), "row 1", "weight");
  for (const int max_bin : {1, 65537}) EXPECT_REFUSED(cuts_of(context(), column({1}), {.max_bin = max_bin}), "max_bin");

  hr::QuantileSketch sketch(context(), 2);
  EXPECT_REFUSED(sketch.cuts(), "not ready");
  EXPECT_REFUSED(sketch.push(std::vector{1.0}), "outside a pass");
  ASSERT_TRUE(sketch.needs_pass());
  sketch.push(std::vector{1.0});
  EXPECT_REFUSED(sketch.needs_pass(), "1 features", "has 2");
}

TEST_F(Sketches, ASourceThatChangesIsAnError) {
  const Table first = Table::random({.features = 1}), shorter = Table::random({.rows = 1999, .features = 1});
  Table nudged = first;
  nudged.x[5] = std::nextafter(nudged.x[5], 0.0F);
  for (const Table& second : {Table::random({.features = 1, .seed = 2}), shorter, nudged}) {
    hr::QuantileSketch sketch(context(), 1);
    const Table* next = &first;
    EXPECT_REFUSED(while (sketch.needs_pass()) sketch.push(std::exchange(next, &second)->view()), "the same rows");
  }
}

TEST_F(Sketches, WithoutFingerprintsAChangedSourceStillEnds) {
  for (const bool weighted : {false, true}) {
    const Table first = awkward_columns(9000, weighted);
    Table second = first;
    std::ranges::rotate(second.x, second.x.begin() + 1);
    hr::QuantileSketch sketch(context(), first.features, {.verify = false});
    int passes = 0;
    EXPECT_REFUSED(while (sketch.needs_pass()) sketch.push((++passes <= 2 ? first : second).view(), first.w),
                   "feature 0 changed between passes");
  }
}

}  // namespace quantile_sketch_test
