// Which columns the narrowing rule refuses.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/data/detail/input/narrowing/verdict.hpp>

#include "support/expect.hpp"
#include "support/ranks/ranks.hpp"

namespace narrowing_rule_test {

using hedgerow::NarrowingCheck;
using Column = std::vector<double>;

template <class ValueT = double>
void verify(const std::vector<ValueT>& values, int max_bin = 256) {
  NarrowingCheck check;
  for (const ValueT value : values) check.add(1, value);
  check.verify(max_bin, std::vector<std::string>{"other", "time"});
}

/// The levels take turns. By default each row has its own.
Column steps(double first, double step, int rows, int levels = INT32_MAX) {
  Column values(rows);
  for (int row = 0; row < rows; ++row) values[row] = first + step * (row % levels);
  return values;
}

Column uniform(double first, double width, int rows, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  Column values(rows);
  for (double& value : values) value = first + width * (static_cast<double>(random() >> 11) * 0x1p-53);
  return values;
}

Column operator+(Column first, const Column& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST(NarrowingRule, NamesTheFeatureTheLossAndTheRemedy) {
  EXPECT_REFUSED(verify({1700000000, 1700000060}), "feature 'time'", "about 2 bins, but only 1", "32-bit float",
                 "Subtract an origin", "rescale", "categorical");
  EXPECT_REFUSED(verify({1e-50, 2e-50}), "precision");
  EXPECT_REFUSED(verify({-1e9 - 0.5, -1e9 - 0.25}), "precision");
  EXPECT_REFUSED(verify({1e15 + 1, 1e15 + 2}), "precision");
  EXPECT_REFUSED(verify(steps(1.7e9, 1, 3600)), "only 29");
}

TEST(NarrowingRule, TellsApartIntegersThatADoubleCannot) {
  EXPECT_REFUSED(verify<std::int64_t>({INT64_MAX - 1, INT64_MAX}), "precision");
  EXPECT_REFUSED(verify<std::int64_t>({INT64_MIN + 1, INT64_MIN}), "precision");
  EXPECT_REFUSED(verify<std::uint64_t>({UINT64_MAX, UINT64_MAX - 1}), "precision");
}

TEST(NarrowingRule, IsNotEvadedByOutliers) {
  EXPECT_REFUSED(verify(uniform(1.7e9, 60, 9000) + uniform(1.7e9, -3e7, 200)), "precision");
  EXPECT_REFUSED(verify(uniform(1.7e9, 60, 9000) + uniform(1.7e9, -3e7, 3000)), "precision");
  EXPECT_REFUSED(verify(steps(1e8, 1, 800, 4) + Column{0, 1, 2}), "precision");
  EXPECT_REFUSED(verify(steps(1e8, 1, 800, 2) + steps(0, 1, 50)), "precision");
  EXPECT_REFUSED(verify(steps(1e8, 1, 100000, 4) + uniform(0, 1e8, 5000)), "precision");
}

TEST(NarrowingRule, IsNotEvadedByAHeavyExactValue) {
  for (const int zeros : {4000, 200000})
    EXPECT_REFUSED(verify(Column(zeros) + uniform(1.7e9, 60, 1000) + uniform(1.7e9, -3e7, 20)), "precision");
}

TEST(NarrowingRule, PassesOrdinaryColumns) {
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_NO_THROW(verify(steps(1.7e9, 60, 130000)));  // three months, by the minute
  EXPECT_NO_THROW(verify(steps(1.7e9, 60, 130000), 65536));
  EXPECT_NO_THROW(verify(steps(1.7e9, 86400, 7)));
  EXPECT_NO_THROW(verify(uniform(1.7e9, 1e7, 9000) + uniform(1.7e9, 60, 3000)));  // with a burst
  EXPECT_NO_THROW(verify(Column(8000) + uniform(0, 1, 2000)));
  EXPECT_NO_THROW(verify(Column(8000) + uniform(1.7e9, 1e7, 2000)));
  EXPECT_NO_THROW(verify({0.0, -0.0, std::nan(""), infinity, -infinity, 1e300, 2e300}));
  EXPECT_NO_THROW(verify({1, 2, 1700000000, 1700000060}));
}

TEST(NarrowingRule, PassesNoiseAndStrays) {
  EXPECT_NO_THROW(verify({0.3, 0.1 + 0.2, 1000.3 - 1000}));
  EXPECT_NO_THROW(verify({3, std::nextafter(3.0, 4.0), std::nextafter(3.0, 2.0)}));
  EXPECT_NO_THROW(verify(Column(100) + steps(-2e-60, 1e-60, 5)));
  EXPECT_NO_THROW(verify(Column(8000) + steps(1e-60, 1e-60, 300) + uniform(0, 1, 10)));
  EXPECT_NO_THROW(verify(Column(1000, 1e8) + Column{1e8 + 1, 1e8 + 2, 1e8 - 1}));
  EXPECT_NO_THROW(verify(steps(1, 1, 3000, 3) + steps(1, 1e-9, 20) + steps(2, 1e-9, 20) + steps(3, 1e-9, 20)));
}

TEST(NarrowingRule, CountsOnlyTheBinsThatThereAre) {
  EXPECT_NO_THROW(verify(steps(1.7e9, 1, 3600), 32));
  EXPECT_NO_THROW(verify(uniform(1.7e9, 5 * 3600, 50000)));
  EXPECT_REFUSED(verify(uniform(1.7e9, 4 * 3600, 50000)), "precision");
}

TEST(NarrowingRule, DoesNotTakeFloatsThatShareACellForALoss) {
  const Column values = uniform(-3, 6, 100000);
  NarrowingCheck check;
  for (std::size_t at = 0; at < values.size(); ++at) check.add(static_cast<hedgerow::Index>(at / 2), values[at]);
  EXPECT_NO_THROW(check.verify());
}

/// The rule on exact counts, at every size of bin. A slack above 1 makes it stricter, and one below 1 more lenient.
bool oracle_refuses(const Column& column, int max_bin, double slack) {
  std::map<double, double> values, floats;
  for (const double value : column) ++values[value], ++floats[static_cast<float>(value)];
  const auto bins = [](const std::map<double, double>& counts, double bin) {
    double sum = 0;
    for (const auto& count : counts) sum += std::min(1.0, count.second / bin);
    return sum;
  };
  double top_value = 0, top_float = 0;
  for (const auto& count : values) top_value = std::max(top_value, count.second);
  for (const auto& count : floats) top_float = std::max(top_float, count.second);
  const auto rows = static_cast<double>(column.size());
  const double strays = (rows - top_float) / 16 + std::min(top_float - top_value, top_float / 16);
  for (int whole = 1; whole < top_float; whole += (whole + 15) / 16) {
    const double bin = whole;
    const double wide = bins(values, bin), narrow = bins(floats, bin);
    if (wide > (max_bin - 1) * slack) continue;
    if (2 * (narrow - 1) < (wide - 1) * slack && (wide - narrow) * bin * slack > strays) return true;
  }
  return false;
}

/// A mixture of clusters of any size, spacing and number of levels. Whole numbers have no noise.
Column random_column(std::mt19937_64& random) {
  Column column;
  for (auto clusters = 1 + random() % 4; clusters > 0; --clusters) {
    const auto origin = static_cast<double>(random() % 4 == 0 ? 0 : random() % 2'000'000'000);
    const std::uint64_t step = 1U << random() % 10, levels = 1U << random() % 12, most_rows = 4U << random() % 12;
    for (auto rows = 1 + random() % most_rows; rows > 0; --rows)
      column.push_back(origin + static_cast<double>(random() % levels * step));
  }
  return column;
}

/// Each rank's error, or nothing, where the ranks have consecutive parts of the column.
std::vector<std::string> verdicts(const Column& column, int max_bin, int ranks) {
  return on_ranks(ranks, [&](const hedgerow::ThreadRank& rank) -> std::string {
    const auto edge = [&](std::size_t part) { return column.size() * part * part / ranks / ranks; };
    NarrowingCheck mine, other_thread;
    for (std::size_t row = edge(rank.rank()); row < edge(rank.rank() + 1); ++row)
      (row % 3 == 0 ? mine : other_thread).add(2, column[row]);
    mine.merge(other_thread);
    hedgerow::DeviceContext<hedgerow::Cpu> context({.threads = 1});
    try {
      hedgerow::detail::verify_narrowing(hedgerow::Team(context, rank), mine, max_bin, {});
    } catch (const hedgerow::InputError& error) {
      return error.what();
    }
    return "";
  });
}

TEST(NarrowingRule, IsTheOraclesVerdictInAnyOrderAndOnAnyRanks) {
  constexpr int trials = 400;
  std::mt19937_64 random(1);
  int refusals = 0, passes = 0;
  for (int trial = 0; trial < trials; ++trial) {
    SCOPED_TRACE(trial);
    const int max_bin = trial % 2 == 0 ? 256 : 8 + static_cast<int>(random() % 100), ranks = 2 + trial % 3;
    Column column = random_column(random);
    const std::string verdict = verdicts(column, max_bin, 1)[0];
    EXPECT_EQ(verdicts(column, max_bin, ranks), std::vector(ranks, verdict));
    std::shuffle(column.begin(), column.end(), random);
    EXPECT_EQ(verdicts(column, max_bin, ranks), std::vector(ranks, verdict));

    // Hashed counts blur the threshold, so a column that is close to it may go either way.
    if (oracle_refuses(column, max_bin, 0.85)) {
      EXPECT_NE(verdict, "");
      ++refusals;
    } else if (!oracle_refuses(column, max_bin, 1.15)) {
      EXPECT_EQ(verdict, "");
      ++passes;
    }
  }
  EXPECT_GT(std::min(refusals, passes), trials / 5);
  EXPECT_GT(refusals + passes, trials * 9 / 10);
}

}  // namespace narrowing_rule_test
