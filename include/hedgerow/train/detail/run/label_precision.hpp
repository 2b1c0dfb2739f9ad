// Labels and margins are floats, in which labels far from zero can lose all that tells them apart.
#pragma once

#include <hedgerow/core/detail/keys.hpp>
#include <hedgerow/data/targets.hpp>

namespace hedgerow::inline v1::detail {

/// The keys of the highest label of one target and of minus the lowest, and how many rows count.
struct LabelExtent {
  Index highest = 0, minus_lowest = 0, rows = 0;

  HEDGEROW_HOST_DEVICE LabelExtent operator+(const LabelExtent& other) const {
    return {max(highest, other.highest), max(minus_lowest, other.minus_lowest), rows + other.rows};
  }
};

struct ExtentOfLabel {
  Targets targets;
  Index target;

  HEDGEROW_HOST_DEVICE LabelExtent operator()(Index row) const {
    const float label = targets.labels(row, target);
    return targets.weight(row) > 0 ? LabelExtent{key_of(label), key_of(-label), 1} : LabelExtent{};
  }
};

/// Raises an InputError if a target's labels are too large for floats to count by ones, and lie within four floats of
/// one another. Collective. Blocks.
template <Backend BackendT>
void check_label_precision(const Team<BackendT>& team, const Targets& targets) {
  for (Index target = 0; target < targets.labels.columns; ++target) {
    const LabelExtent mine =
        team.context().reduce(targets.rows(), ExtentOfLabel{targets, target}, Plus{}, LabelExtent{});
    const float highest = value_of(static_cast<Key>(team.all_reduce(mine.highest, Reduction::max)));
    const float lowest = -value_of(static_cast<Key>(team.all_reduce(mine.minus_lowest, Reduction::max)));
    const Index rows = team.all_reduce(mine.rows, Reduction::sum);
    team.on_all([&] {
      require(rows < 2 || abs(highest) < 0x1p24 || Index{key_of(highest)} - Index{key_of(lowest)} > 3,
              "as 32-bit floats, the labels", targets.labels.columns > 1 ? join(" of target ", target) : "",
              " run only from ", lowest, " to ", highest,
              ", which leaves too little precision to learn them: subtract an origin, such as their mean");
    });
  }
}

}  // namespace hedgerow::inline v1::detail
