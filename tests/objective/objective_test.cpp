#include <cmath>
#include <functional>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace objective_test {

using Margins = std::vector<double>;

class Objectives : public OnBackend {
 protected:
  /// Compares one row's derivatives with finite differences of its loss.
  void expect_derivatives(const hr::AnyObjective<Tested>& objective, const Margins& at, float label,
                          const std::function<double(const Margins&)>& loss, double hessian_factor = 1) {
    const auto margins = upload(std::vector<float>(at.begin(), at.end())), labels = upload<float>({label});
    hr::Buffer<hr::GradientPair, Tested> out(context(), margins.size());
    objective.gradients(hr::Team(context()),
                        {targets_of(labels), hr::row_major(margins.data(), 1, margins.size(), Tested::memory)},
                        hr::row_major(out.data(), 1, out.size(), Tested::memory));
    for (std::size_t k = 0; const hr::GradientPair& pair : download(out.span())) {
      constexpr double step = 1e-3;
      Margins above = at, below = at;
      above[k] += step;
      below[k++] -= step;
      EXPECT_NEAR(pair.gradient, (loss(above) - loss(below)) / (2 * step), 1e-6);
      EXPECT_NEAR(pair.hessian, hessian_factor * (loss(above) - 2 * loss(at) + loss(below)) / (step * step), 1e-6);
    }
  }

  std::vector<float> base_score(const hr::AnyObjective<Tested>& objective, const std::vector<float>& labels,
                                const std::vector<float>& weights = {}) {
    return objective.base_score(hr::Team(context()), targets_of(upload(labels), upload(weights).span()));
  }
};

TEST_F(Objectives, GradientsAreTheDerivativesOfTheLoss) {
  for (const double margin : {-4.0, 0.0, 0.75}) {
    for (const float y : {0.0F, 0.25F, 1.0F}) {
      expect_derivatives(hr::SquaredError{}, {margin}, y,
                         [&](const Margins& m) { return (m[0] - y) * (m[0] - y) / 2; });
      expect_derivatives(hr::Logistic{}, {margin}, y,
                         [&](const Margins& m) { return std::log1p(std::exp(m[0])) - y * m[0]; });
    }
    const auto cross_entropy = [](const Margins& m) {
      return std::log(std::exp(m[0]) + std::exp(m[1]) + std::exp(m[2])) - m[1];
    };
    expect_derivatives(hr::Softprob(3), {margin, 0.5, -1}, 1, cross_entropy, 2);
  }
}

TEST_F(Objectives, HugeMarginsStayFinite) {
  expect_derivatives(hr::Logistic{}, {-1024}, 1, [](const Margins& m) { return -m[0]; });
  expect_derivatives(hr::Softprob(2), {1024, -1024}, 1, [](const Margins& m) { return m[0] - m[1]; });
}

TEST_F(Objectives, TheBaseScoreIsTheBestConstant) {
  EXPECT_EQ(base_score(hr::SquaredError{}, {1, 5, 1e30F}, {3, 1, 0}), std::vector{2.0F});
  EXPECT_EQ(base_score(hr::SquaredError{}, {1e30F, 3, -1e30F}), std::vector{1.0F});
  EXPECT_EQ(base_score(hr::Logistic{}, {0, 0, 0, 1}), std::vector{0.25F});
  EXPECT_EQ(base_score(hr::Logistic{}, {0, 0}), std::vector{1e-6F});
  const std::vector<float> scores = base_score(hr::Softprob(3), {0, 1, 2}, {1, 2, 4});
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(scores[k], (k - 1) * std::log(2), 1e-5);
  EXPECT_TRUE(std::isfinite(base_score(hr::Softprob(3), {0, 1})[2]));
}

TEST_F(Objectives, ABadLabelIsNamedUnlessItsWeightIsZero) {
  const auto check = [&](const hr::AnyObjective<Tested>& objective, float label) {
    objective.check(context(), targets_of(upload<float>({7, 1, label}), upload<float>({0, 1, 1}).span()));
  };
  EXPECT_NO_THROW(check(hr::Logistic{}, 0.5));
  EXPECT_REFUSED(check(hr::Logistic{}, -1), "row 2", "label -1", "0 to 1");
  for (const float label : {-1.0F, 0.5F, 3.0F, 1e30F})
    EXPECT_REFUSED(check(hr::Softprob(3), label), "row 2", "num_class=3");
  EXPECT_REFUSED(hr::Softprob(1), "num_class=1");
}

}  // namespace objective_test
