// Checking row weights, and finding the scale at which they are integers.
#pragma once

#include <bit>
#include <cstdint>

#include <hedgerow/collective/team.hpp>
#include <hedgerow/core/fixed_point.hpp>

namespace hedgerow::inline v1::detail {

struct WeightOf {
  InputView weights;
  HEDGEROW_HOST_DEVICE float operator()(Index row) const { return weights(row); }
};

struct IsBadWeight {
  InputView weights;
  HEDGEROW_HOST_DEVICE bool operator()(Index row) const { return !is_finite(weights(row)) || weights(row) < 0; }
};

/// The weights are one column in backend memory. Blocks.
template <Backend BackendT>
void check_weights(DeviceContext<BackendT>& context, const InputView& weights, Index first_row = 0) {
  const auto row = find_first(context, weights.rows(), IsBadWeight{weights});
  if (!row) return;
  const float weight = context.reduce(1, WeightOf{weights.slice(*row, 1)}, Plus{}, 0.0F);
  throw InputError(join("row ", first_row + *row, " (counting from 0) has the weight ", weight,
                        ": a weight must be finite and not negative"));
}

/// The statistics of positive weights, gathered in any order over batches and ranks.
class WeightSummary {
 public:
  void add_ones(Index rows) {
    if (rows == 0) return;
    total_.add(static_cast<double>(rows));
    extent_ = Extent::Merge{}(extent_, {rows, 1});
  }

  /// The weights are checked, and in backend memory. Blocks.
  template <Backend BackendT>
  void add(DeviceContext<BackendT>& context, const InputView& weights) {
    total_ += exact_sum(context, weights.rows(), WeightOf{weights});
    extent_ = Extent::Merge{}(extent_, context.reduce(weights.rows(), ExtentOf{weights}, Extent::Merge{}, Extent{}));
  }

  /// Collective.
  template <Backend BackendT>
  FixedPoint scale(const Team<BackendT>& team) {
    team.all_reduce(total_.cells(), Reduction::sum, Memory::host);
    const Index rows = team.all_reduce(extent_.rows, Reduction::sum);
    const auto largest = team.all_reduce(std::bit_cast<std::int32_t>(extent_.largest), Reduction::max);
    if (rows == 0) return {};
    return FixedPoint::fitting(total_.value() / static_cast<double>(rows),
                               std::bit_cast<float>(static_cast<std::int32_t>(largest)));
  }

  // Public only because nvcc requires it of a kernel's template arguments.
  struct Extent {
    Index rows = 0;
    float largest = 0;
    struct Merge {
      HEDGEROW_HOST_DEVICE Extent operator()(Extent a, Extent b) const {
        return {a.rows + b.rows, Maximum{}(a.largest, b.largest)};
      }
    };
  };
  struct ExtentOf {
    InputView weights;
    HEDGEROW_HOST_DEVICE Extent operator()(Index row) const {
      return weights(row) > 0 ? Extent{1, weights(row)} : Extent{};
    }
  };

 private:
  ExactSum total_;
  Extent extent_;
};

}  // namespace hedgerow::inline v1::detail
