// One hash for every compiler, flag and device that builds this file. A change to the arithmetic changes it on purpose.
#include "support/backend.hpp"
#include "support/levels.hpp"

namespace one_model_test {

class Hash {
 public:
  template <class BackendT>
  void add(hr::DeviceContext<BackendT>& context, const hr::Forest& forest, const Table& table) {
    add(bits_of(forest));
    add(bits_of(hr::Predictor(context, forest).predict(table.view())));
  }

  std::uint64_t value = 0;

 private:
  void add(const std::vector<std::uint32_t>& words) {
    for (const std::uint32_t word : words) value = std::rotl((value ^ word) * 0x9e3779b97f4a7c15U, 29);
  }
};

inline Table table_of(int classes) {
  return Table::random({.rows = 5000, .features = 11, .classes = classes, .weighted = true});
}

class OneModel : public OnBackend {
 protected:
  void train(const hr::AnyObjective<Tested>& objective, int classes,
             const hr::Parameters& parameters = {.alpha = 0.1}) {
    const Table table = table_of(classes);
    const hr::Forest forest = hr::HistTrainer{context(), objective, parameters}.fit(table.dataset(), 8);
    for (const Tested::Options& options : lesser_options()) {
      Context lesser(options);
      EXPECT_EQ(bits_of(hr::HistTrainer(lesser, objective, parameters).fit(table.dataset(), 8)), bits_of(forest));
    }
    hash.add(context(), forest, table);
  }

  Hash hash;
};

constexpr std::uint64_t pinned = 5555519306306455629U;

TEST_F(OneModel, HasThePinnedHash) {
  train(hr::SquaredError{}, 0);
  train(hr::Logistic{}, 2);
  train(hr::Softprob(3), 3);
  EXPECT_EQ(hash.value, pinned);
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
  Hash hash;
  const hr::AnyObjective<BackendT> objectives[] = {OwnLoss(0), hr::Logistic{}, hr::Softprob(3)};
  const hr::Parts<hr::Hist, OwnStatistic, OwnGain> parts{hr::Hist{}, OwnStatistic(0), OwnGain(0)};
  for (int at = 0; at < 3; ++at) {
    const Table table = table_of(at == 0 ? 0 : at + 1);
    hr::Trainer trainer{context, objectives[at], hr::Parameters{.alpha = 0.1}, parts};
    hash.add(context, trainer.fit(table.dataset(), 8), table);
  }
  return hash.value;
}

TEST_F(OneModel, HasThePinnedHashWithOwnPolicies) { EXPECT_EQ(hash_with_own_policies(context()), pinned); }

#ifdef __CUDACC__
TEST(OneModelOnTheHost, HasThePinnedHashThroughNvcc) {
  hr::DeviceContext<hr::Cpu> cpu;
  EXPECT_EQ(hash_with_own_policies(cpu), pinned);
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
