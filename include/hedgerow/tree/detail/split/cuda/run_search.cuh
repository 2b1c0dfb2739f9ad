// The search for a node's best threshold by the threads of a warp or a block, each of which takes a run of codes.
//
// Each thread finds the highest ceiling of its run. Only the runs whose ceiling is about the highest of all are judged
// exactly, and their best split nearly always clears every other ceiling. If it does not, as under constraints, all the
// runs that still may win are judged.
#pragma once

#include <cstdint>

#include <hedgerow/tree/detail/split/cuda/score_ceiling.cuh>
#include <hedgerow/tree/detail/split/cuda/split_key.cuh>
#include <hedgerow/tree/detail/split/float_ceiling.hpp>

namespace hedgerow::inline v1::detail {

/// The sum of a run's cells, and at least that of the magnitudes of their gradients.
template <int ChannelCount>
struct RunSums {
  Totals<ChannelCount> total = {};
  float magnitude = 0;
};

/// Some codes of one feature. `cells[k]` is the cell of code `first + k`, which for code 0 is zero, in whichever lane
/// of the warp it is called. `cells.for_each_rough(count, visit)` gives the RoughSums of each in turn.
template <class Cells, int ChannelCount>
struct CodeRun {
  std::int32_t feature;  ///< Negative if the thread has nothing to search.
  int first, count;
  Cells cells;
  Totals<ChannelCount> below, present;  ///< The feature's present values before the run, and in all.
};

/// Of the thresholds after the run's codes, with the missing values on either side.
template <class Cells, int ChannelCount>
__device__ float highest_ceiling(const CodeRun<Cells, ChannelCount>& run, const RunSums<ChannelCount>& sums,
                                 const Totals<ChannelCount>& whole, const RoughRules& rules) {
  const Totals<ChannelCount> missing = whole - run.present;
  const RoughSums size{sums.magnitude, RoughSums::of(sums.total[1])};
  Totals<ChannelCount> start = run.below;
  float highest = no_ceiling;
#pragma unroll 1
  for (int sides = missing == Totals<ChannelCount>{} ? 1 : 2; sides > 0; --sides, start = start + missing) {
    RoughChild left(rules, RoughSums::of(start), size, run.count);
    RoughChild right(rules, RoughSums::of(whole - start), size, run.count);
    run.cells.for_each_rough(run.count, [&](RoughSums cell) {
      cell.gradient -= rules.mean * cell.hessian;
      left.add(cell);
      right.subtract(cell);
      highest = fmaxf(highest, ceiling_of(left, right));
    });
  }
  return highest;
}

/// The place of a word's set bit that has so many lower ones, or any if there is none.
__device__ inline int nth_set_bit(unsigned word, int lower) {
  int place = 0;
#pragma unroll
  for (int half = warp_size / 2; half > 0; half /= 2) {
    if (__popc(word << (warp_size - place - half)) <= lower) place += half;
  }
  return place;
}

/// Judges the runs of the lanes that are `chosen`, a threshold to a lane, and as many runs at once as fit in the warp.
/// A lane that judges any also finds the node's score.
template <class StatisticT, class CriterionT, class Cells, int ChannelCount>
__device__ void judge_runs(const SplitSearch<StatisticT, CriterionT>& search, Index node,
                           const CodeRun<Cells, ChannelCount>& mine, bool chosen, Split<ChannelCount>& best,
                           Real& parent_score) {
  const unsigned owners = __ballot_sync(whole_warp, chosen);
  if (owners == 0) return;
  const int longest = WholeWarp::highest(chosen ? mine.count : 0), shift = min(32 - __clz(longest - 1), 5);
  const int lane = static_cast<int>(threadIdx.x % warp_size), width = 1 << shift, place = lane & (width - 1);
#pragma unroll 1
  for (int taken = 0; taken < __popc(owners); taken += warp_size >> shift) {
    const int turn = taken + (lane >> shift);
    CodeRun<Cells, ChannelCount> run = width == 1 ? mine : of_lane(mine, nth_set_bit(owners, turn));
    if (width == 1 ? !chosen : turn >= __popc(owners)) run.count = 0;
#pragma unroll 1
    for (int k = place; k - place < longest; k += width) {
      const Totals<ChannelCount> cell = k < run.count ? run.cells[k] : Totals<ChannelCount>{};
      Totals<ChannelCount> below = place == 0 ? run.below + cell : cell;
#pragma unroll 1
      for (int step = 1; step < width; step *= 2) {
        const Totals<ChannelCount> earlier = of_lane(below, lane - step);
        if (place >= step) below = below + earlier;
      }
      if (longest > width) run.below = of_lane(below, warp_size - 1);
      // After an empty cell, a threshold would divide the rows as the one before does.
      if (k >= run.count || (run.first + k > 0 && cell == Totals<ChannelCount>{})) continue;
      BestSplitTracker<StatisticT, CriterionT> tracker = search.tracker(node, run.feature);
      tracker.consider_threshold(run.first + k, below, run.present);
      if (better(tracker.best(), best)) best = tracker.best();
      parent_score = tracker.parent_score();
    }
  }
}

/// A split for each thread, among which is the best of all their runs, unless that cannot be the node's best. `bar` is
/// the same for all the threads, and no higher than the ceiling of the node's best split. It is raised by what they
/// find.
template <class Threads, class StatisticT, class CriterionT, class Cells, int ChannelCount>
__device__ Split<ChannelCount> search_runs(const SplitSearch<StatisticT, CriterionT>& search, Index node,
                                           const CodeRun<Cells, ChannelCount>& run,
                                           [[maybe_unused]] const RunSums<ChannelCount>& sums,
                                           [[maybe_unused]] float& bar) {
  constexpr int weight = StatisticT::weight;
  const bool has_thresholds = run.feature >= 0 && run.count > 0 && run.below[weight] < run.present[weight];
  Split<ChannelCount> best;
  Real parent_score = not_a_number;
  if constexpr (!HasFloatCeiling<StatisticT, CriterionT>) {
    judge_runs(search, node, run, has_thresholds, best, parent_score);
  } else {
    const Scales<ChannelCount>& scales = search.scales_of(node);
    const RoughRules rules = RoughRules::of(search.regularisation, scales, search.nodes[node].totals);
    // The thresholds of a run of empty cells only repeat an earlier one.
    const bool is_empty = ChannelCount == 2 && run.first > 0 && sums.total[weight] == 0 && sums.magnitude == 0;
    float mine =
        has_thresholds && !is_empty ? highest_ceiling(run, sums, search.nodes[node].totals, rules) : no_ceiling;
    const float highest = highest_float<Threads>(mine);
    if (highest < bar) return best;
#pragma unroll 1
    for (float least = fmaxf(highest * (1 - 0x1p-7F), bar);; least = bar) {
      judge_runs(search, node, run, mine >= least, best, parent_score);
      if (mine >= least) mine = no_ceiling;
      const bool has_judged = !is_nan(parent_score);
      bar = highest_float<Threads>(has_judged ? fmaxf(bar, rules.bar_for(best.gain, parent_score, search.regularisation,
                                                                         scales, search.nodes[node].totals))
                                              : bar);
      if (bar >= least) break;
    }
  }
  return best;
}

/// The bar of each node of a batch, which the warps or blocks that search its features share. They are zero between
/// batches.
struct NodeBars {
  float* bars;

  /// It may differ between threads, while others raise it.
  __device__ float read(Index node) const { return load_now(bars + node); }

  __device__ void raise(Index node, float bar) const {
    atomicMax(reinterpret_cast<int*>(bars + node), __float_as_int(bar));
  }
};

}  // namespace hedgerow::inline v1::detail
