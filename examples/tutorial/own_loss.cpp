// A loss under which a flight that is later than predicted costs more than one that is earlier.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include <hedgerow/hedgerow.hpp>

namespace hr = hedgerow;

std::vector<float> read_numbers(const char* path) {
  std::ifstream file(path);
  return {std::istream_iterator<float>(file), {}};
}

// The loss is cost * (margin - label)^2 / 2, where the cost is 1 unless the flight is later than predicted.
struct CautiousLoss {
  double cost_of_late = 1;

  HEDGEROW_HOST_DEVICE hr::GradientPair gradient(hr::Real margin, hr::Real label) const {
    const hr::Real cost = label > margin ? cost_of_late : 1;
    return {(cost * (margin - label)).to_float(), cost.to_float()};
  }
};

int main() {
  const std::vector<float> x = read_numbers("train_x.txt"), y = read_numbers("train_y.txt");
  const hr::Dataset training{.features = hr::row_major(x.data(), std::ssize(y), 6), .labels = y};
  const std::vector<float> valid_x = read_numbers("valid_x.txt"), valid_y = read_numbers("valid_y.txt");
  const hr::Dataset held_out{.features = hr::row_major(valid_x.data(), std::ssize(valid_y), 6), .labels = valid_y};

  hr::DeviceContext<hr::Cpu> context;
  for (const double cost : {1.0, 10.0}) {
    hr::HistTrainer trainer{context, CautiousLoss{cost}};
    const std::vector<float> predicted = hr::Predictor(context, trainer.fit(training, 50)).predict(held_out.features);
    double later = 0;
    for (std::size_t row = 0; row < predicted.size(); ++row) later += valid_y[row] > predicted[row] ? 1 : 0;
    const double share = later / static_cast<double>(predicted.size());
    std::printf("at a cost of %.0f, %.0f%% of flights are later than predicted\n", cost, 100 * share);
  }
}

//> at a cost of 1, 45% of flights are later than predicted
//> at a cost of 10, 15% of flights are later than predicted
