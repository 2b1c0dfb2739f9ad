// A loss that outliers cannot pull far: log cosh, which is squared for small errors and linear for large ones.
#include <cstdio>

#include "instances.hpp"
#include "table.hpp"

class LogCosh {
 public:
  explicit LogCosh(double width) : width_(width) {}

  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    const hr::Real error = (margin - label) / width_, slope = hr::tanh(error);
    // The secant, unlike the second derivative, never lets a step overshoot.
    return {(width_ * slope).to_float(), (error == 0 ? 1 : slope / error).to_float()};
  }

 private:
  hr::Real width_;
};

int main() {
  Table spoiled(0, 5000);
  for (int row = 0; row < 5000; row += 20) spoiled.y[row] = 100;
  const Table clean(5000, 1000);

  hr::DeviceContext<Backend> context;
  const auto error_with = [&](const hr::AnyObjective<Backend>& objective) {
    hr::HistTrainer trainer{context, objective, hr::Parameters{.max_depth = 4, .min_child_weight = 5}};
    const hr::Forest forest = trainer.fit(spoiled.dataset(), 50);
    return clean.mean_error(hr::Predictor(context, forest).predict(clean.features()));
  };
  std::printf("error with squares: %.2f\n", error_with(hr::SquaredError{}));
  std::printf("error with log cosh: %.2f\n", error_with(LogCosh(0.1)));
}

//> error with squares: 5.28
//> error with log cosh: 0.01
