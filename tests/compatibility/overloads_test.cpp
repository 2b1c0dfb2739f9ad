// The overloads, constructors and operators that the other programs leave out.
#include <hedgerow/core/device.hpp>
#include <hedgerow/train/booster.hpp>

#include "support.hpp"

namespace compatibility {

template <class... Types>
constexpr bool all_regular = (std::regular<Types> && ...);
template <class... Types>
constexpr bool all_semiregular = (std::semiregular<Types> && ...);

static_assert(all_regular<Cuts, Device, FixedPoint, Forest, Importance, Real, Scales<2>, Split<2>, Tree, TreeNode>);
static_assert(all_semiregular<AnyCollective, Features, IdView, IndexView, InputView, RoundRange>);
static_assert(std::convertible_to<MatrixView<float>, MatrixView<const float>> &&
              std::convertible_to<const std::vector<int>&, IdView> && std::constructible_from<Cpu, Cpu::Options>);

TEST(Overloads, Arithmetic) {
  const Real three = 3;
  EXPECT_TRUE((three + 1) / (three - 1) == 2 && three <= 3 && three >= 3);
  const Sums<2> sums = GradientAndHessian{}(0, {1, 2});
  EXPECT_TRUE(sums + sums - sums == sums && sums[1] == 2);
}

TEST(Overloads, Components) {
  DeviceContext<Cpu> context;
  const Buffer values(context, x);
  EXPECT_EQ(context.download(values.span()), x);
  QuantileSketch sketch(context, 1);
  while (sketch.needs_pass()) sketch.push(row_major(values.data(), 8, 1));
  EXPECT_EQ(EllpackPage(context, BinLayout(context, std::move(sketch).cuts()), x).rows(), 8);
}

TEST(Overloads, OwnDerivativesAndOwnOutput) {
  DeviceContext<Cpu> context;
  HistTrainer trainer(context, SquaredError{}, {.eta = 1, .lambda = 0, .base_score = {0}});
  trainer.start({x, y});
  trainer.step(y, Floats(8, 1));
  const Floats expected = {0, 0, 0, 0, -1, -1, -1, -1};

  Floats first(8), second(8);
  Predictor(context, trainer.forest()).predict(x, row_major(first.data(), 8, 1));
  const std::unique_ptr<const Booster> fixed = make_booster<Cpu>({});
  EXPECT_TRUE(!fixed->description().empty() && !fixed->stream() && fixed->memory_use().current == 0);
  make_booster<Cpu>({})->predictor(trainer.forest())->predict(x, row_major(second.data(), 8, 1));
  EXPECT_TRUE(first == expected && second == expected);
}

}  // namespace compatibility
