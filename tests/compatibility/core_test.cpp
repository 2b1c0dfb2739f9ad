#include <hedgerow/core/device.hpp>

#include "support.hpp"

namespace compatibility {

TEST(Core, DevicesAndErrors) {
  const Device gpu{.kind = Device::Kind::cuda, .ordinal = 1};
  EXPECT_EQ(Device::parse(gpu.name()), gpu);
  EXPECT_EQ(Device{}.kind, Device::Kind::cpu);
  EXPECT_THROW(Device::parse("tpu"), InputError);
  static_assert(std::derived_from<DeviceError, Error> && std::derived_from<CollectiveError, Error>);
  static_assert(std::is_class_v<RaisedOnAll> && !version.empty());
}

TEST(Core, Arithmetic) {
  Real half = 3;
  ((half += 1) *= 2) /= 8;
  half -= 0.5;
  const std::pair<Real, double> cases[] = {{abs(-half), 0.5},
                                           {min(half, 1), 0.5},
                                           {max(half, 1), 1},
                                           {clamp(2, 0, half), 0.5},
                                           {sqrt(half), std::sqrt(0.5)},
                                           {exp(half), std::exp(0.5)},
                                           {expm1(half), std::expm1(0.5)},
                                           {log(half), std::log(0.5)},
                                           {log1p(half), std::log1p(0.5)},
                                           {tanh(half), std::tanh(0.5)},
                                           {sigmoid(half), 1 / (1 + std::exp(-0.5))},
                                           {softplus(half), std::log1p(std::exp(0.5))},
                                           {scaled_erfc(half), std::exp(0.25) * std::erfc(0.5)},
                                           {log_gamma(half), std::lgamma(0.5)}};
  for (const auto& [found, expected] : cases) EXPECT_NEAR(found.to_double(), expected, 1e-12);
  EXPECT_TRUE(is_finite(half) && !is_nan(half) && half.to_float() == 0.5F);

  ExactSum sum;
  for (const double term : {1e100, 1.0, -1e100}) sum.add(term);
  EXPECT_EQ((sum += sum).value(), 2);
  EXPECT_EQ(sum.cells().size(), std::size_t{ExactSum::cell_count});

  const FixedPoint scale = FixedPoint::fitting(1, 4);
  EXPECT_EQ(scale.to_real(scale.round(half)), half);
  EXPECT_EQ(scale.to_real(scale.round_weight(1e-30)), scale.unit());
  EXPECT_LE(scale.round(4), FixedPoint::limit);

  const RandomKey key = RandomKey(7)[1];
  EXPECT_TRUE(key.bits() != RandomKey(7)[2].bits() && key.uniform() < 1 && key.below(5) < 5);
}

TEST(Core, Views) {
  const MatrixView<const float> matrix{
      .data = x.data(), .rows = 4, .columns = 2, .row_stride = 2, .column_stride = 1, .memory = Memory::host};
  EXPECT_EQ(matrix.slice(1, 2)(1, 1), row_major(x.data(), 4, 2)(2, 1));
  const InputView view = InputView(column_major(x.data(), 4, 2)).slice(1, 3);
  EXPECT_TRUE(view.rows() == 3 && view.columns() == 2 && !view.empty() && view.memory() != Memory::device);
  EXPECT_EQ(view(0, 1), 5);
}

}  // namespace compatibility
