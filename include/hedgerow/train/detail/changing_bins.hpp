// Cutting fine bins again for each round.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include <hedgerow/train/binning.hpp>
#include <hedgerow/train/detail/whole_histogram.hpp>
#include <hedgerow/tree/quantiser.hpp>

namespace hedgerow::inline v1::detail {

struct HessianAlone {
  static constexpr int channels = 1;
  static constexpr int weight = 0;
  HEDGEROW_HOST_DEVICE Sums<1> operator()(Index, GradientPair pair) const {
    return {{pick(pair.hessian < 0, 0, pair.hessian)}};
  }
};

/// Stores each row's Hessian, summed over the outputs, and counts the rows where that is a change.
struct UpdateHessian {
  MatrixView<const GradientPair> gradients;
  GradientPair* summed;

  HEDGEROW_HOST_DEVICE Index operator()(Index row) const {
    Real sum = 0;
    for (Index k = 0; k < gradients.columns; ++k) sum += gradients(row, k).hessian;
    const float hessian = max(sum, 0).to_float();
    if (std::bit_cast<Key>(summed[row].hessian) == std::bit_cast<Key>(hessian)) return 0;
    summed[row].hessian = hessian;
    return 1;
  }
};

/// Each fine bin that has weight counts as one value.
struct FineBins {
  static constexpr Edges edges = Edges::of_cells;

  LayoutView layout;
  const Totals<1>* weights;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE Index operator()(const ThreadGroup& group, Index feature, KeyCell* out) const {
    const FeatureBins bins = layout.features[feature];
    const Index first = bins.first_cell + 1;
    const auto has_weight = [&](Index bin) { return weights[first + bin][0] > 0; };
    const auto cell_of = [&](Index bin) {
      return KeyCell{weights[first + bin][0], layout.cuts[first + bin], layout.cuts[first + bin]};
    };
    return write_kept(group, bins.categorical ? 0 : bins.codes - 1, has_weight, cell_of, out);
  }
};

template <Backend BackendT>
class ChangingBins {
 public:
  ChangingBins(const TrainingRows<BackendT>& rows, const Cuts& fine_cuts, int max_bin)
      : team_(rows.team()),
        bins_(value_bins(max_bin)),
        levels_(rows.schema().levels()),
        weights_(rows.targets().weights),
        coarse_paging_(plan_coarse(rows, fine_cuts, bins_)),
        fine_(rows.bin(fine_cuts, /*for_growing=*/false)),
        coarse_(team_.context(), fine_.layout(), PageShape{}, coarse_paging_),
        hessians_(team_.context(), fine_.rows()),
        quantiser_(team_.context(), {}, team_.collective()),
        fine_weights_(team_) {
    for (Index f = 0; f < fine_cuts.features(); ++f) fine_bins_.push_back(levels_[f] > 0 ? 0 : length(fine_cuts[f]));
    rows.planner().watch(coarse_);
    team_.context().fill(hessians_.span(), GradientPair{0, -1});  // no sum is negative, so the first round is a change
  }

  /// Does nothing more than look at the Hessians if they are the last round's. Once they have changed in a few rounds
  /// running, they are taken to change always, which spares that pass and a wait for its result.
  const BinnedMatrix<BackendT>& for_round(const MatrixView<const GradientPair>& gradients) {
    const UpdateHessian update{gradients, hessians_.data()};
    if (changes_running_ < Tuning::most_checked_changes) {
      const Index changed = team_.context().reduce(gradients.rows, update, Plus{}, Index{0});
      changes_running_ = team_.all_reduce(changed, Reduction::max) > 0 ? changes_running_ + 1 : 0;
      if (changes_running_ > 0) cut_again(hessians_.span());
    } else if (gradients.columns > 1) {
      team_.context().for_each(gradients.rows, update);
      cut_again(hessians_.span());
    } else {
      cut_again(std::span<const GradientPair>(gradients.data, gradients.rows));
    }
    return coarse_;
  }

  const BinLayout<BackendT>& layout() const { return fine_.layout(); }

 private:
  /// The coarse pages are read most, so they come first. The Hessians and their integers take 12 bytes a row.
  static Paging plan_coarse(const TrainingRows<BackendT>& rows, const Cuts& fine_cuts, int bins) {
    const std::vector<int> levels = rows.schema().levels();
    HostArray<FeatureBins> features(fine_cuts.features());
    for (Index f = 0; f < min(length(features), length(levels)); ++f) {
      const int values = levels[f] > 0 ? levels[f] : static_cast<int>(min<Index>(length(fine_cuts[f]), bins));
      features[f].codes = 1 + static_cast<std::uint16_t>(values);
    }
    LayoutView layout;
    const HostArray<FeatureBins> stored = arrange(features, layout);
    layout.stored = stored;
    rows.planner().set_aside(12 * rows.shape().rows);
    return rows.planner().for_growing(layout, rows.shape(), 0.75);
  }

  void cut_again(std::span<const GradientPair> hessians) {
    quantiser_.quantise(hessians, weights_);
    const FineBins values{fine_.layout().view(), fine_weights_.build(fine_, quantiser_.rows()).data()};
    Cuts chosen;
    const BinLists bins = choose_cuts(team_.context(), fine_bins_, bins_, values);
    for (Index feature = 0; feature < bins.features(); ++feature) add_feature(chosen, levels_[feature], bins[feature]);
    coarse_.coarsen(fine_, chosen);
  }

  Team<BackendT> team_;
  int bins_;
  Index changes_running_ = 0;
  std::vector<int> levels_;
  std::vector<Index> fine_bins_;
  std::span<const float> weights_;
  Paging coarse_paging_;
  BinnedMatrix<BackendT> fine_, coarse_;
  Buffer<GradientPair, BackendT> hessians_;
  Quantiser<BackendT, HessianAlone> quantiser_;
  WholeHistogram<BackendT, 1> fine_weights_;
};

}  // namespace hedgerow::inline v1::detail
