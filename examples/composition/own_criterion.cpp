// A split criterion with state: each feature has a price, which a split on it must earn.
#include <cstdio>
#include <vector>

#include "instances.hpp"
#include "table.hpp"

struct PricedGain : hr::NewtonGain {
  explicit PricedGain(const float* of_features) : prices(of_features) {}

  HEDGEROW_HOST_DEVICE hr::Real gain(const hr::Candidate<2>& candidate, const hr::NodeInfo& node) const {
    return NewtonGain::gain(candidate, node) - prices[candidate.feature];
  }

  const float* prices;  // in backend memory
};

int main() {
  const Table table(0, 5000);  // the first two features matter equally
  hr::DeviceContext<Backend> context;
  for (const float price : {0.0F, 1.0F, 1000.0F}) {
    const hr::Buffer prices(context, std::vector<float>{price, 0, 1000});
    hr::Trainer trainer{
        context, hr::SquaredError{}, {.max_depth = 4}, hr::Parts{.criterion = PricedGain(prices.data())}};
    auto used = hr::feature_importance(trainer.fit(table.dataset(), 10));
    std::printf("at a price of %g, the first feature has %ld splits and the second %ld\n", price, used[0].count,
                used[1].count);
  }
}

//> at a price of 0, the first feature has 67 splits and the second 83
//> at a price of 1, the first feature has 22 splits and the second 123
//> at a price of 1000, the first feature has 0 splits and the second 144
