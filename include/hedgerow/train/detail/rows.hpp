// A set of rows during training: its targets, and its margins under the trees so far.
#pragma once

#include <span>
#include <string>
#include <utility>

#include <hedgerow/metric/mean_losses.hpp>
#include <hedgerow/model/detail/packed_trees.hpp>
#include <hedgerow/objective/objective.hpp>
#include <hedgerow/train/parameters.hpp>

namespace hedgerow::inline v1::detail {

template <Backend B>
AnyMetric<B> metric_named(std::string_view name) {
  for (const AnyMetric<B>& metric : std::initializer_list<AnyMetric<B>>{Rmse{}, LogLoss{}, MulticlassLogLoss{}}) {
    if (metric.name() == name) return metric;
  }
  throw InputError(join("the metric '", name, "' is not supported: use one of rmse, logloss, mlogloss"));
}

template <Backend B>
class ScoredRows {
 public:
  /// Collective: a fault in any rank's rows is raised on all.
  ScoredRows(const Team<B>& team, std::string name, const Dataset& data, Index features,
             const AnyObjective<B>& objective)
      : name_(std::move(name)), targets_(team.context()), margins_(team.context()), outputs_(objective.outputs()) {
    team.agree([&] {
      try {
        require(data.features.rows() == 0 || data.features.columns() == features, "there are ", data.features.columns(),
                " features where ", features, " are expected");
        targets_ = OwnedTargets<B>(team.context(), data);
        objective.check(team.context(), targets());
      } catch (const InputError& error) {
        throw InputError(join("in the '", name_, "' data, ", error.what()));
      }
    });
    const Real weight = total_weight(team, targets());
    team.agree([&] { require(weight > 0, "the '", name_, "' data has no row of positive weight"); });
  }

  const std::string& name() const { return name_; }
  Targets targets() const { return targets_.view(); }

  /// An output's margins are contiguous, since each tree updates one.
  MatrixView<float> margins() { return column_major(margins_.data(), targets().rows(), outputs_, B::memory); }

  void start(DeviceContext<B>& context, const Buffer<float, B>& base_margins) {
    margins_.resize(targets().rows() * outputs_);
    context.for_each(targets().rows(), SetMargins{base_margins.data(), margins()});
  }

  /// Collective. Blocks.
  double score(const Team<B>& team, const AnyMetric<B>& metric, Transform transform, Buffer<float, B>& scratch) {
    scratch.resize(margins_.size());
    const auto predictions = column_major(scratch.data(), targets().rows(), outputs_, B::memory);
    team.context().for_each(predictions.rows, TransformRow{transform, margins(), predictions});
    return metric.evaluate(team, targets(), predictions).to_double();
  }

 private:
  std::string name_;
  OwnedTargets<B> targets_;
  Buffer<float, B> margins_;
  Index outputs_;
};

/// Rows that no tree is grown on, and that therefore walk each new tree as a prediction would.
template <Backend B>
class ValidationRows : public ScoredRows<B> {
 public:
  ValidationRows(const Team<B>& team, const Validation& set, Index features, const AnyObjective<B>& objective)
      : ScoredRows<B>(team, set.name, set.data, features, objective),
        storage_(team.context()),
        features_(resident(team.context(), set.data.features, storage_)) {}

  void add(DeviceContext<B>& context, const PackedTrees<B>& trees) {
    context.for_each(features_.rows(), AddLeaves{trees.view(), features_, this->margins()});
  }

 private:
  Buffer<float, B> storage_;
  InputView features_;
};

}  // namespace hedgerow::inline v1::detail
