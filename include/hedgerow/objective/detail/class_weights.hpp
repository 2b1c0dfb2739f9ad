// The total weight of each class, from one pass over the rows.
#pragma once

#include <cstdint>
#include <vector>

#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

template <class BackendT>
struct AddToClass {
  Targets targets;
  Index first_class;
  SumCells<BackendT> cells;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    std::int64_t* const copy = cells.of(0, share);
    for (Index row = share.begin; row < share.end; row += share.step) {
      if (targets.weight(row) == 0) continue;  // its label has not been checked
      const Index place = static_cast<Index>(targets.labels(row, 0)) - first_class;
      if (place >= 0 && place < cells.sums) cells.add_term(copy + place * ExactSum::cell_count, targets.weight(row));
    }
  }
};

/// Each is an exact sum over all ranks. The labels have been checked. Collective. Blocks.
template <Backend BackendT>
std::vector<Real> class_weights(const Team<BackendT>& team, const Targets& targets, Index classes) {
  constexpr Index classes_per_pass = 1024;  // whose cells take 4 MB
  std::vector<Real> weights;
  for (Index first = 0; first < classes; first += classes_per_pass) {
    const auto add_rows = [&](SumCells<BackendT> cells) {
      team.context().for_each_share(targets.rows(), AddToClass<BackendT>{targets, first, cells});
    };
    for (ExactSum& sum : collect_sums(team.context(), min(classes_per_pass, classes - first), add_rows)) {
      team.all_reduce(sum.cells(), Reduction::sum, Memory::host);
      weights.push_back(sum.value());
    }
  }
  return weights;
}

}  // namespace hedgerow::inline v1::detail
