// One hash for every compiler, flag and device that builds this file. A change to the arithmetic changes it on purpose.
#include "support/backend.hpp"
#include "support/tables.hpp"

namespace one_model_test {

class OneModel : public OnBackend {
 protected:
  void train(const hr::AnyObjective<Tested>& objective, int classes,
             const hr::Parameters& parameters = {.alpha = 0.1}) {
    const Table table = Table::random({.rows = 5000, .features = 11, .classes = classes, .weighted = true});
    const hr::Forest forest = hr::HistTrainer{context(), objective, parameters}.fit(table.dataset(), 8);
    for (const Tested::Options& options : lesser_options()) {
      Context lesser(options);
      EXPECT_EQ(bits_of(hr::HistTrainer(lesser, objective, parameters).fit(table.dataset(), 8)), bits_of(forest));
    }
    add(bits_of(forest));
    add(bits_of(hr::Predictor(context(), forest).predict(table.view())));
  }

  void add(const std::vector<std::uint32_t>& words) {
    for (const std::uint32_t word : words) hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15U, 29);
  }

  std::uint64_t hash = 0;
};

TEST_F(OneModel, HasThePinnedHash) {
  train(hr::SquaredError{}, 0);
  train(hr::Logistic{}, 2);
  train(hr::Softprob(3), 3);
  EXPECT_EQ(hash, 10098474044221952598U);
}

TEST_F(OneModel, HasThePinnedHashWithSamplesAndConstraints) {
  train(hr::SquaredError{}, 0, {.subsample = 0.5, .colsample_bytree = 0.8, .colsample_bylevel = 0.8, .seed = -7});
  train(hr::Logistic{}, 2,
        {.max_depth = 0,
         .grow_policy = hr::GrowPolicy::lossguide,
         .max_leaves = 40,
         .subsample = 0.3,
         .sampling_method = hr::SamplingMethod::gradient_based,
         .colsample_bynode = 0.5,
         .feature_weights = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
         .monotone_constraints = {1, -1}});
  EXPECT_EQ(hash, 3437632082568349310U);
}

}  // namespace one_model_test
