// A round's gradients: the objective's, or the caller's own.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <hedgerow/objective/detail/intercept.hpp>
#include <hedgerow/train/detail/run/scored_rows.hpp>
#include <hedgerow/train/detail/trainer_config.hpp>

namespace hedgerow::inline v1::detail {

/// Row by row from the caller's two matrices.
struct PairUp {
  InputView gradients, hessians;
  MatrixView<GradientPair> pairs;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index k = 0; k < pairs.columns; ++k) pairs(row, k) = {gradients(row, k), hessians(row, k)};
  }
};

struct IsBadPair {
  Targets targets;
  const GradientPair* pairs;
  HEDGEROW_HOST_DEVICE bool operator()(Index cell) const {
    const GradientPair pair = pairs[cell];
    const bool sound = is_finite(pair.gradient) && is_finite(pair.hessian) && pair.hessian >= 0;
    return targets.weight(cell % targets.rows()) > 0 && !sound;
  }
};

using Derive = std::function<Derivatives(MatrixView<const float> margins)>;

template <Backend BackendT>
class RoundGradients {
 public:
  RoundGradients(const TrainerConfig<BackendT>& config, ScoredRows<BackendT>& rows)
      : config_(&config), rows_(&rows), pairs_(config.team.context()) {}

  /// A contiguous column for each output.
  MatrixView<GradientPair> view() {
    pairs_.reset(rows_->targets().rows() * rows_->outputs());
    return column_major(pairs_.data(), rows_->targets().rows(), rows_->outputs(), BackendT::memory);
  }

  /// Collective.
  void compute(Index round) {
    const RandomKey random = RandomKey(config_->parameters.seed)[round][0];
    config_->objective.gradients(config_->team, {rows_->targets(), rows_->margins(), random}, view());
  }

  /// Collective.
  void compute(const Derive& derive) {
    context().synchronize();
    config_->team.agree([&] {
      const Derivatives given = derive(rows_->margins());
      take(given.gradients, given.hessians);
    });
  }

  /// Checks and copies the caller's. Not collective. Blocks.
  void take(const InputView& first, const InputView& second) {
    const MatrixView<GradientPair> pairs = copy(first, second);
    const auto cell = find_first(context(), pairs_.size(), IsBadPair{rows_->targets(), pairs.data});
    if (!cell) return;
    const float hessian = context().download(pairs.data + *cell).hessian;
    const std::string place =
        join(" of row ", *cell % pairs.rows, " and output ", *cell / pairs.rows, " (counting from 0) is ");
    require(!(hessian < 0), "the Hessian", place, hessian,
            ", and a negative one would make a step go uphill: give its magnitude, or a positive bound on it");
    throw InputError(join("the gradient or Hessian", place, "not a finite number"));
  }

  /// Collective. The objective's intercept may be far from right for the caller's loss: a mean count, say, where that
  /// takes exp(margin). So it is a safe start only where the objective's name gives the margin a link.
  void fit_intercept(const Derive& derive, Forest& forest) {
    const Team<BackendT>& team = config_->team;
    const Task& task = *config_->task;
    if (task.link == Link::gaps) return;  // its outputs are not free to move alone
    const std::vector<float> usual = margins_of(forest.base_score, task);
    const bool linked = task.link != Link::identity || task.multiclass();
    const auto derive_at = [&](const std::vector<float>& margins) {
      rows_->set_margins(context(), Buffer(context(), margins));
      context().synchronize();
      team.agree([&] {
        const Derivatives given = derive(rows_->margins());
        copy(given.gradients, given.hessians);
      });
      return view();
    };
    const std::vector<float> own =
        solve_intercepts(team, rows_->targets(), linked ? usual : std::vector<float>(usual.size()), derive_at);
    for (std::size_t k = 0; k < own.size(); ++k) {
      // Where the two agree but for rounding, the model is the one that the objective would give.
      if (abs(own[k] - usual[k]) <= abs(usual[k]) * 0x1p-12) continue;
      forest.base_score[k] = base_score_of(task.link == Link::identity ? own[k] : clamp(own[k], -16, 80), task.link);
    }
    rows_->start(team, forest);
  }

 private:
  DeviceContext<BackendT>& context() const { return config_->team.context(); }

  MatrixView<GradientPair> copy(const InputView& first, const InputView& second) {
    const MatrixView<GradientPair> pairs = view();
    check_view(context(), first, "gradients");
    check_view(context(), second, "Hessians");
    for (const InputView& given : {first, second}) {
      require(given.rows() == pairs.rows && (pairs.rows == 0 || given.columns() == pairs.columns), "the margins are ",
              pairs.rows, " by ", pairs.columns, ", but the gradients or Hessians ", given.rows(), " by ",
              given.columns());
    }
    if (pairs.rows == 0) return pairs;
    Buffer<float, BackendT> first_copy(context()), second_copy(context());
    context().for_each(pairs.rows,
                       PairUp{resident(context(), first, first_copy), resident(context(), second, second_copy), pairs});
    context().synchronize();
    return pairs;
  }

  const TrainerConfig<BackendT>* config_;
  ScoredRows<BackendT>* rows_;
  Buffer<GradientPair, BackendT> pairs_;
};

}  // namespace hedgerow::inline v1::detail
