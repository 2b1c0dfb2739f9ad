// One run of boosting: all that takes backend memory, and what a round does with it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/train/detail/categories/reliabilities.hpp>
#include <hedgerow/train/detail/run/continuation.hpp>
#include <hedgerow/train/detail/run/gradients.hpp>
#include <hedgerow/train/detail/run/monitor.hpp>
#include <hedgerow/train/detail/run/tree_source.hpp>
#include <hedgerow/train/detail/run/tree_weights.hpp>

namespace hedgerow::inline v1::detail {

/// Every call is collective unless it says otherwise. The forest is the caller's, so that it outlasts an error.
template <Backend BackendT>
class Run {
 public:
  /// Checks and bins the data, and starts the forest: as a copy of `options.from`, if that is given.
  Run(const TrainerConfig<BackendT>& config, const Dataset& data, FitOptions options, EarlierModel earlier,
      MakeTreeSource<BackendT> make_trees, Forest& forest);

  /// Not collective, nor are the next two.
  MatrixView<const float> margins() { return training_.rows().margins(); }
  bool stopped() const { return interrupted_ || out_of_patience_; }

  /// Whether a callback asked for the stop, so that the run may yet be resumed.
  bool interrupted() const { return interrupted_ && !out_of_patience_; }

  void compute_gradients(const Forest& forest);

  /// In place of that. Not collective. Blocks.
  void take_gradients(const InputView& first, const InputView& second);

  /// Grows `num_parallel_tree` trees for each output, or with vector leaves for all at once, from the same gradients.
  void grow_round(Forest& forest);

  /// Scores that round, tells the callbacks, and settles whether it is the last.
  void review_round(Forest& forest);

  /// In place of that, for cross-validation. The training rows last until the next call. Not collective.
  Evaluation end_round_of_fold();

  /// Takes out of the margins the trees that the next round drops. The constructor and `review_round` end with it.
  void drop_trees(const Forest& forest);

 private:
  const Team<BackendT>& team() const { return config_.team; }
  DeviceContext<BackendT>& context() const { return team().context(); }

  void begin_anew(Forest& forest) {
    if (!options_.validates_on_training_features) release_features();
    forest = config_.first_forest(training_.schema(), training_.rows().targets(), training_.rows().outputs());
    start_margins(forest);
    if (options_.derivatives && config_.parameters.base_score.empty() && !forest.needs_base_margin())
      gradients_.fit_intercept(options_.derivatives, forest);
    begin_monitor(forest);
    if (options_.validates_on_training_features) release_features();
  }

  void begin_from(const Forest& model, Forest& forest) {
    forest = continued_forest(config_, model, training_.schema(), training_.rows().outputs());
    start_margins(forest);
    begin_monitor(forest);
    add_earlier_trees(training_, team(), forest);
    release_features();
  }

  void release_features() {
    training_.rows().data().release();
    team().agree([&] {
      if (!options_.on_binned) return;
      context().synchronize();
      options_.on_binned();
    });
  }

  void start_margins(Forest& forest) {
    if (training_.rows().has_base_margin(team())) forest.attributes[base_margin_attribute] = "1";
    training_.rows().start(team(), forest);
  }

  void begin_monitor(Forest& forest) {
    if (config_.dropout || forest.attributes.contains(latest_weights_attribute))
      training_.rows().allow_reweighing(context());
    monitor_ = std::make_unique<Monitor<BackendT>>(config_, options_, training_, trees_->layout(), forest);
    options_.validation.clear();
  }

  bool reweighs() { return training_.rows().allows_reweighing(); }

  double learning_rate(Index round) {
    double eta = config_.parameters.eta;
    if (!options_.learning_rate) return eta;
    team().agree(
        [&] { check_amount(join("in round ", round, ", learning_rate"), eta = options_.learning_rate(round)); });
    team().agree_on({join(eta)}, "learning rates");
    return eta;
  }

  /// A binning policy may be a user's, and a tree on other columns would mean nothing to the model.
  void check_pages(const BinLayout<BackendT>& layout, Index rows) {
    const Index expected_rows = margins_rows_, columns = length(layout.features());
    require(rows == expected_rows, "the binning policy gave ", rows, " rows, but the data has ", expected_rows);
    if (checked_layout_ && checked_layout_->features().data() == layout.features().data()) return;
    const Schema& schema = training_.coding().schema();
    require(columns == schema.features, "the binning policy gave ", columns, " columns, but the data has ",
            schema.features);
    for (Index column = 0; column < columns; ++column) {
      const FeatureBins bins = layout.features()[column];
      const Index levels = schema.categories.empty() ? 0 : length(schema.categories[column]);
      const Index given = bins.categorical ? bins.codes - 1 : 0;
      if (given == levels) continue;
      throw InputError(join("the binning policy gave ", describe_feature(column, schema.feature_names), " ", given,
                            " categories, but the data has ", levels));
    }
    checked_layout_ = layout;
  }

  AnyPages<BackendT> begin_round(MatrixView<GradientPair> gradients, const Forest& forest) {
    const StageScope<BackendT> scope(&timer_, TimedStage::binning);
    AnyPages<BackendT> pages = trees_->begin_round(gradients);
    check_pages(pages.layout(), pages.rows());
    if (reliabilities_.size() == 0 && !pages.layout().view().categorical.empty())
      reliabilities_ = find_reliabilities(config_, training_.rows(), pages, forest.base_score);
    return pages;
  }

  int outputs_per_tree() {
    return config_.parameters.multi_strategy == MultiStrategy::multi_output_tree ? training_.rows().outputs() : 1;
  }

  /// The options of the round's trees for this output, or with vector leaves for all the outputs from it on.
  TreeOptions options_for(int output, Index round, double eta) {
    ScoredRows<BackendT>& rows = training_.rows();
    const Targets targets = rows.targets();
    const bool own_labels = targets.labels.columns == rows.outputs();
    const Index columns = reliabilities_.size() / rows.outputs();
    std::span<const float> margins = margins_of_output(output);
    if (config_.parameters.num_parallel_tree > 1) {  // then the first tree changes them before the second is grown
      margins_before_.reset(rows.outputs() * margins_rows_);
      const std::span<float> before = margins_before_.span().subspan(output * margins_rows_, margins.size());
      context().copy(margins.data(), length(margins), before.data());
      margins = before;
    }
    return TreeOptions{
        .weights = targets.weights,
        .row_ids = targets.row_ids,
        .round = round,
        .eta = eta / config_.parameters.num_parallel_tree,
        .labels = outputs_per_tree() > 1 ? targets.labels : column_of(targets.labels, own_labels ? output : 0),
        .margins = margins,
        .quantile = config_.quantile_of(output),
        .outputs = outputs_per_tree(),
        .quantiles = config_.quantiles,
        .reliabilities = columns > 0 ? reliabilities_.data() + output * columns : nullptr,
        .sources = sources_.size() > 0 ? sources_.data() : nullptr,
        .zero_features = zero_features_.size() > 0 ? zero_features_.data() : nullptr,
        .timer = &timer_};
  }

  std::span<float> margins_of_output(int output) {
    return {training_.rows().margins().data + output * margins_rows_,
            static_cast<std::size_t>(outputs_per_tree() * margins_rows_)};
  }

  TrainerConfig<BackendT> config_;
  FitOptions options_;
  TrainingSet<BackendT> training_;
  Index margins_rows_ = training_.rows().targets().rows();
  RoundGradients<BackendT> gradients_{config_, training_.rows()};
  std::unique_ptr<TreeSource<BackendT>> trees_;
  std::unique_ptr<Monitor<BackendT>> monitor_;
  StageTimer<BackendT> timer_{context()};
  Buffer<std::int32_t, BackendT> sources_{context()};
  Buffer<std::uint8_t, BackendT> zero_features_{context(), training_.columns()->zero_features};
  Buffer<Reliability, BackendT> reliabilities_{context()};  // found with the first round's bins
  Buffer<float, BackendT> margins_before_{context()};
  std::optional<BinLayout<BackendT>> checked_layout_;
  TreeWeights weights_;      // if they can change
  std::vector<Tree> grown_;  // the last round's trees, on the page's columns
  bool interrupted_ = false, out_of_patience_ = false;
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT>
Run<BackendT>::Run(const TrainerConfig<BackendT>& config, const Dataset& data, FitOptions options, EarlierModel earlier,
                   MakeTreeSource<BackendT> make_trees, Forest& forest)
    : config_(config), options_(std::move(options)), training_(config_, data, earlier) {
  training_.bin(
      [&](const TrainingRows<BackendT>& rows, const Parameters& parameters) { make_trees(rows, parameters, trees_); },
      RunExtras{options_.validation, options_.score_training || options_.folds > 1, options_.folds - 1 - options_.fold,
                options_.folds});
  team().agree_on({join("outputs=", training_.rows().outputs())}, "parameters");
  team().agree([&] {
    check_pages(trees_->layout(), margins_rows_);
    trees_->prepare();
  });
  sources_ = Buffer(context(), training_.coding().sources());
  if (const Forest* model = std::exchange(options_.from, nullptr)) {
    begin_from(*model, forest);
  } else {
    begin_anew(forest);
  }
  if (reweighs()) team().agree([&] { weights_ = TreeWeights(forest); });
  drop_trees(forest);
}

template <Backend BackendT>
void Run<BackendT>::drop_trees(const Forest& forest) {
  if (!reweighs()) return;
  weights_.choose_dropped(config_, forest);
  training_.rows().weigh(weights_.without_dropped(forest));
}

template <Backend BackendT>
void Run<BackendT>::compute_gradients(const Forest& forest) {
  const StageScope<BackendT> scope(&timer_, TimedStage::gradients);
  if (options_.derivatives) return gradients_.compute(options_.derivatives);
  gradients_.compute(forest.rounds());
}

template <Backend BackendT>
void Run<BackendT>::take_gradients(const InputView& first, const InputView& second) {
  gradients_.take(first, second);
}

template <Backend BackendT>
void Run<BackendT>::grow_round(Forest& forest) {
  const double eta = learning_rate(forest.rounds());
  const MatrixView<GradientPair> gradients = gradients_.view();
  const Reweighting reweighting = weights_.reweighting(config_, eta);
  const AnyPages<BackendT> pages = begin_round(gradients, forest);
  HostArray<TreeTask> to_grow;
  const int copies = config_.parameters.num_parallel_tree;
  for (int output = 0; output < gradients.columns; output += outputs_per_tree()) {
    TreeOptions options = options_for(output, forest.rounds(), eta);
    const std::span<const GradientPair> column(gradients.data + output * gradients.rows,
                                               options.outputs * gradients.rows);
    for (int copy = 0; copy < copies; ++copy) {
      options.tree = length(to_grow);
      to_grow.push_back(TreeTask{column, options, reweighs() ? std::span<float>() : margins_of_output(output)});
    }
  }
  grown_.clear();
  {
    const StageScope<BackendT> scope(&timer_, TimedStage::grower);
    trees_->add_trees({to_grow.data(), to_grow.size()}, grown_);
  }
  for (Index tree = 0; tree < length(grown_); ++tree) grown_[tree].output = static_cast<int>(tree / copies);
  if (reweighs()) {
    const StageScope<BackendT> scope(&timer_, TimedStage::leaves);
    training_.rows().keep_leaves(context(), pages, grown_, training_.coding().schema().categories);
  }
  for (Tree& tree : grown_)
    forest.trees.push_back(training_.coding().decoded(monitor_->needs_trees() ? Tree(tree) : std::move(tree)));
  forest.round_ends.push_back(length(forest.trees));
  if (reweighs()) weights_.add_round(reweighting, forest);
}

template <Backend BackendT>
void Run<BackendT>::review_round(Forest& forest) {
  std::vector<Score> scores;
  {
    const StageScope<BackendT> scope(&timer_, TimedStage::scoring);
    scores = monitor_->score_round(grown_, weights_.latest(), forest);
  }
  if (reweighs()) {
    const StageScope<BackendT> scope(&timer_, TimedStage::leaves);
    weights_.end_round(forest);
    drop_trees(forest);
  }
  timer_.end_round();
  StageTime times[timed_stages];
  for (int stage = 0; stage < timed_stages; ++stage)
    times[stage] = StageTime{timed_stage_names[stage], timer_.seconds(stage)};
  out_of_patience_ = monitor_->out_of_patience(forest);
  interrupted_ = report(
      team(), options_,
      Progress{forest.rounds(), scores, &forest, trees_->histogram_bytes(), times, training_.planner().report()});
}

template <Backend BackendT>
Evaluation Run<BackendT>::end_round_of_fold() {
  training_.rows().weigh(weights_.latest());
  timer_.end_round();
  return monitor_->evaluation(training_.rows());
}

}  // namespace hedgerow::inline v1::detail
