// Trees take more bits where the usual scale would erase rows.
#include <gmock/gmock.h>

#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/ranks/ranks.hpp"

namespace low_words_test {

/// The first rows are loud and cannot be fitted. The last two are quiet, and have the labels 0 and 1.
Table loud_and_quiet(int loud_pairs, float label, float weight, int quiet_pairs) {
  Table table{1};
  for (int row = 0; row < 2 * (loud_pairs + quiet_pairs); ++row) {
    const bool loud = row < 2 * loud_pairs;
    table.x.push_back(loud ? 0 : static_cast<float>(1 + row % 2));
    table.y.push_back(static_cast<float>(row % 2) * (loud ? label : 1));
    table.w.push_back(loud ? weight : 1);
  }
  return table;
}

class LowWords : public OnBackend {
 protected:
  std::size_t words_for(const std::vector<hr::GradientPair>& gradients) {
    const auto there = upload(gradients);
    hr::Quantiser quantiser(context());
    quantiser.quantise(there.span());
    quantiser.refine(there.span(), {}, 1);
    return quantiser.low_words().size();
  }
};

TEST_F(LowWords, LetQuietRowsBeLearntBesideLoudOnes) {
  for (const Table& table :
       {loud_and_quiet(1, 20, 1e5, 1), loud_and_quiet(50, 1, 1e6, 50), loud_and_quiet(1, 1e9, 1, 50),
        loud_and_quiet(20'000, 10, 1e4, 2), loud_and_quiet(1000, 1e7, 1, 5), loud_and_quiet(50, 1, 1e11F, 50)}) {
    const hr::Forest forest = hr::HistTrainer{context(), hr::SquaredError{}}.fit(table.dataset(), 100);
    const std::vector<float> found = hr::Predictor(context(), forest).predict(std::vector<float>{1, 2});
    EXPECT_THAT(found, testing::Pointwise(testing::FloatNear(0.02F), {0, 1})) << table.rows() << " rows";
  }
}

TEST_F(LowWords, AreNotTakenForOrdinaryGradientsOrForRowsThatAClassifierIsSureOf) {
  Random random(1);
  std::vector<hr::GradientPair> residuals(200'000), classes(200'000);
  for (hr::GradientPair& pair : residuals) pair = hr::GradientPair{random.bell().to_float(), 1};
  for (hr::GradientPair& pair : classes) pair = hr::Logistic{}.gradient(random.between(-30, 0), 0);
  EXPECT_EQ(words_for(residuals), 0U);
  EXPECT_EQ(words_for(classes), 0U);
  residuals[0].gradient = 1e9;
  EXPECT_EQ(words_for(residuals), 1U);
  residuals[0].gradient = 1e15F;
  EXPECT_EQ(words_for(residuals), 2U);
}

TEST_F(LowWords, KeepTheOneModel) {
  Table table = Table::random({.rows = 3000, .weighted = true});
  for (Index row = 0; row < table.rows(); ++row) table.w[row] *= table.x[row * table.features] > 0 ? 1e11F : 1;
  for (const hr::Parameters& parameters :
       {hr::Parameters{}, hr::Parameters{.colsample_bynode = 0.2, .histogram_budget = 1}}) {
    const auto fit = [&](Context& on, const hr::Dataset& data, hr::AnyCollective collective = {}) {
      return bits_of(hr::HistTrainer{on, hr::SquaredError{}, parameters, std::move(collective)}.fit(data, 4));
    };
    const auto expected = fit(context(), table.dataset());
    hr::DeviceContext<hr::Cpu> cpu;
    EXPECT_EQ(bits_of(hr::HistTrainer{cpu, hr::SquaredError{}, parameters}.fit(table.dataset(), 4)), expected);
    for (const Tested::Options& options : lesser_options()) {
      Context lesser(options);
      EXPECT_EQ(fit(lesser, table.dataset()), expected);
    }
    const Compressed<> sparse(table);
    EXPECT_EQ(fit(context(), {sparse.view(), table.y, table.w}), expected);
    const std::vector<Table> shards = table.shards(3);
    on_ranks(3, [&](const hr::ThreadRank& rank) {
      Context own(test_options());
      EXPECT_EQ(fit(own, shards[rank.rank()].dataset(), rank), expected);
      return 0;
    });
  }
}

}  // namespace low_words_test
