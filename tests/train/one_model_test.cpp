// Hashes that every compiler, flag and device must give. A change to the arithmetic changes them on purpose.
#include "support/backend.hpp"
#include "support/levels.hpp"
#include "train/pinned_model.hpp"

namespace one_model_test {

class OneModel : public OnBackend {
 protected:
  void train(const hr::AnyObjective<Tested>& objective, int classes,
             const hr::Parameters& parameters = {.alpha = 0.1}) {
    const Table table = pinned_table(classes);
    const hr::Forest forest = hr::HistTrainer{context(), objective, parameters}.fit(table.dataset(), 8);
    for (const Tested::Options& options : lesser_options()) {
      Context lesser(options);
      EXPECT_EQ(bits_of(hr::HistTrainer(lesser, objective, parameters).fit(table.dataset(), 8)), bits_of(forest));
    }
    hash.add(context(), forest, table);
  }

  ModelHash hash;
};

TEST_F(OneModel, HasThePinnedHash) {
  train(hr::SquaredError{}, 0);
  train(hr::Logistic{}, 2);
  train(hr::Softprob(3), 3);
  EXPECT_EQ(hash.value, pinned_hash);
}

/// The usual policies, in types with constructors, which a kernel cannot keep in shared memory as they are.
struct OwnLoss : hr::SquaredError {
  explicit OwnLoss(int) {}
};
struct OwnStatistic : hr::GradientAndHessian {
  explicit OwnStatistic(int) {}
};
struct OwnGain : hr::NewtonGain {
  explicit OwnGain(int) {}
};

template <class BackendT>
std::uint64_t hash_with_own_policies(hr::DeviceContext<BackendT>& context) {
  ModelHash hash;
  const hr::AnyObjective<BackendT> objectives[] = {OwnLoss(0), hr::Logistic{}, hr::Softprob(3)};
  const hr::Parts<hr::Hist, OwnStatistic, OwnGain> parts{hr::Hist{}, OwnStatistic(0), OwnGain(0)};
  for (int at = 0; at < 3; ++at) {
    const Table table = pinned_table(at == 0 ? 0 : at + 1);
    hr::Trainer trainer{context, objectives[at], hr::Parameters{.alpha = 0.1}, parts};
    hash.add(context, trainer.fit(table.dataset(), 8), table);
  }
  return hash.value;
}

TEST_F(OneModel, HasThePinnedHashWithOwnPolicies) { EXPECT_EQ(hash_with_own_policies(context()), pinned_hash); }

#ifdef TESTED_ON_DEVICE
TEST(OneModelOnTheHost, HasThePinnedHashThroughTheDevicesCompiler) {
  hr::DeviceContext<hr::Cpu> cpu;
  EXPECT_EQ(hash_with_own_policies(cpu), pinned_hash);
}
#endif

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
  EXPECT_EQ(hash.value, 12828898099104715914U);
}

TEST_F(OneModel, HasThePinnedHashWithManyCategories) {
  const LevelTable levels({.rows = 5000, .levels = 400, .missing_share = 0.1, .weighted = true, .skewed = true});
  const hr::AnyObjective<Tested> objective = hr::SquaredError{};
  for (const hr::CatEncoding encoding : {hr::CatEncoding::native, hr::CatEncoding::target}) {
    hr::HistTrainer trainer{context(), objective, {.cat_encoding = encoding}};
    hash.add(context(), trainer.fit(levels.dataset(), 8), levels.table);
  }
  EXPECT_EQ(hash.value, 5212771078922245683U);
}

}  // namespace one_model_test
