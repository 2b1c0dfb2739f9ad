// One hash for every compiler, flag and device that builds this file. A change to the arithmetic changes it on purpose.
#include "support/backend.hpp"
#include "support/tables.hpp"

namespace one_model_test {

using OneModel = OnBackend;

TEST_F(OneModel, HasThePinnedHash) {
  std::uint64_t hash = 0;
  const auto add = [&](const std::vector<std::uint32_t>& words) {
    for (const std::uint32_t word : words) hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15U, 29);
  };
  const auto train = [&](const hr::AnyObjective<Tested>& objective, int classes) {
    const Table table = Table::random({.rows = 5000, .features = 11, .classes = classes, .weighted = true});
    const hr::Forest forest = hr::HistTrainer{context(), objective, {.alpha = 0.1}}.fit(table.dataset(), 8);
    add(bits_of(forest));
    add(bits_of(hr::Predictor(context(), forest).predict(table.view())));
  };
  train(hr::SquaredError{}, 0);
  train(hr::Logistic{}, 2);
  train(hr::Softprob(3), 3);
  EXPECT_EQ(hash, 10098474044221952598U);
}

}  // namespace one_model_test
