// One run of boosting: all that takes backend memory, and what a round does with it.
#pragma once

#include <span>
#include <utility>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/detail/input/narrowing/verdict.hpp>
#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/train/binning.hpp>
#include <hedgerow/train/detail/categories/choose_coding.hpp>
#include <hedgerow/train/detail/categories/reliabilities.hpp>
#include <hedgerow/train/detail/label_precision.hpp>
#include <hedgerow/train/detail/rows.hpp>
#include <hedgerow/train/detail/trainer_config.hpp>
#include <hedgerow/tree/grower.hpp>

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

/// What a trainer asks of a run. It is no template, so a file that only holds one compiles none of its kernels.
class AnyRun {
 public:
  virtual ~AnyRun() = default;

  virtual MatrixView<const float> margins() = 0;
  virtual bool stopped() const = 0;

  /// Whether a callback asked for the stop, so that the run may yet be resumed.
  virtual bool interrupted() const = 0;
  virtual void compute_gradients(const Forest& forest) = 0;

  /// Not collective. Blocks.
  virtual void take_gradients(const InputView& first, const InputView& second) = 0;

  /// Grows a round from the gradients, and settles whether it is the last.
  virtual void finish_round(Forest& forest) = 0;
};

/// A run without FitOptions. It calls the collective as a GuidedRun with none of them does, so ranks may have either.
/// Every call is collective unless it says otherwise. The forest is the caller's, so that it outlasts an error.
template <Backend B, class P, class S, class C>
class Run : public AnyRun {
 public:
  /// Checks and bins the data. `known` are the categories of a model to be continued.
  Run(const TrainerConfig<B>& config, const P& binning, S statistic, C criterion, const Dataset& data,
      const Categories& known = {})
      : config_(config),
        training_(team(), "train", data, config.objective, &narrowing_),
        schema_(agree_on_schema(team(), training_.data(), data, known)),
        coding_(CodingChooser<B>(config_, training_, schema_).choose()),
        grower_(context(), page_parameters(), statistic, criterion, team().collective()),
        bins_(binning.prepare(recoded_rows(), page_parameters())) {
    training_.data().stop_recoding();
    verify_narrowing(team(), std::exchange(narrowing_, NarrowingCheck()), config.parameters.max_bin,
                     schema_.feature_names);
    team().agree_on({join("outputs=", training_.outputs()), join("channels=", S::channels)}, "parameters");
    check_label_precision(team(), training_.targets());
    team().agree([&] { grower_.prepare(bins_.layout()); });
    grower_.set_sources(coding_.sources());
  }

  MatrixView<const float> margins() final { return training_.margins(); }
  bool stopped() const final { return interrupted_ || out_of_patience_; }
  bool interrupted() const final { return interrupted_ && !out_of_patience_; }

  /// Starts the forest and the margins. The dataset must last until then.
  virtual void begin(Forest& forest) {
    release_features(do_nothing);
    begin_anew(forest);
  }

  void compute_gradients(const Forest& forest) override {
    const RandomKey random = RandomKey(config_.parameters.seed)[forest.rounds()][0];
    config_.objective.gradients(team(), {training_.targets(), training_.margins(), random}, gradients());
  }

  void take_gradients(const InputView& first, const InputView& second) final {
    const MatrixView<GradientPair> pairs = copy_gradients(first, second);
    const auto cell = find_first(context(), gradients_.size(), IsBadPair{training_.targets(), pairs.data});
    if (!cell) return;
    const float hessian = context().download(pairs.data + *cell).hessian;
    const std::string place =
        join(" of row ", *cell % pairs.rows, " and output ", *cell / pairs.rows, " (counting from 0) is ");
    require(!(hessian < 0), "the Hessian", place, hessian,
            ", and a negative one would make a step go uphill: give its magnitude, or a positive bound on it");
    throw InputError(join("the gradient or Hessian", place, "not a finite number"));
  }

  void finish_round(Forest& forest) override {
    grow_round(forest, config_.parameters.eta);
    team().agree(do_nothing);  // as in `report`, since another rank may have callbacks
    interrupted_ = on_any_rank(team(), false);
  }

  /// `num_parallel_tree` trees for each output, all from the same gradients.
  void grow_round(Forest& forest, double eta) {
    const int parallel = config_.parameters.num_parallel_tree;
    const BinnedMatrix<B>& bins = bins_.for_round(gradients());
    const Targets targets = training_.targets();
    TreeOptions options{targets.weights, targets.row_ids, forest.rounds(), 0, eta / parallel};
    if (reliabilities_.size() == 0 && !bins.layout().view().categorical.empty())
      reliabilities_ = find_reliabilities(config_, training_, bins, forest.base_score);
    grown_.clear();
    for (int output = 0; output < training_.outputs(); ++output) {
      const Index rows = bins.rows(), columns = reliabilities_.size() / training_.outputs();
      if (columns > 0) options.reliabilities = reliabilities_.data() + output * columns;
      for (int copy = 0; copy < parallel; ++copy, ++options.tree) {
        grown_.push_back(grower_.grow(bins, gradients_.span().subspan(output * rows, rows), options));
        grown_.back().output = output;
        grower_.add_leaf_values(std::span<float>(training_.margins().data + output * rows, rows));
      }
    }
    for (const Tree& tree : grown_) forest.trees.push_back(coding_.decoded(tree));
    forest.round_ends.push_back(length(forest.trees));
  }

  /// Not collective. It lasts until the next call.
  Evaluation training_rows() { return evaluation(training_); }

 protected:
  using Bins = BinsOf<P, B>;

  const Team<B>& team() const { return config_.team; }
  DeviceContext<B>& context() const { return team().context(); }
  Evaluation evaluation(ScoredRows<B>& rows) { return rows.evaluation(context(), *config_.task, predictions_); }

  /// Not collective. Blocks.
  MatrixView<GradientPair> copy_gradients(const InputView& first, const InputView& second) {
    const MatrixView<GradientPair> pairs = gradients();
    for (const InputView& view : {first, second}) {
      check_view(context(), view, "gradients");
      require(view.rows() == pairs.rows && (pairs.rows == 0 || view.columns() == pairs.columns), "the margins are ",
              pairs.rows, " by ", pairs.columns, ", but the gradients or Hessians ", view.rows(), " by ",
              view.columns());
    }
    if (pairs.rows == 0) return pairs;
    Buffer<float, B> first_copy(context()), second_copy(context());
    context().for_each(pairs.rows,
                       PairUp{resident(context(), first, first_copy), resident(context(), second, second_copy), pairs});
    context().synchronize();
    return pairs;
  }

  void release_features(FunctionRef<> then) {
    training_.data().release();
    team().agree(then);
  }

  void begin_anew(Forest& forest) {
    forest = first_forest();
    start_training_rows(forest);
  }

  void start_training_rows(Forest& forest) {
    if (training_.has_base_margin(team())) forest.attributes[base_margin_attribute] = "1";
    training_.start(team(), forest);
  }

  TrainerConfig<B> config_;
  NarrowingCheck narrowing_;  // emptied once it has given its verdict
  ScoredRows<B> training_;
  Schema schema_;
  PageCoding coding_;
  Grower<B, S, C> grower_;
  Bins bins_;
  HostArray<Tree> grown_;  // the last round's trees, on the page's columns
  bool interrupted_ = false, out_of_patience_ = false;

 private:
  Parameters page_parameters() const {
    Parameters parameters;
    team().on_all([&] { parameters = coding_.for_page(config_.parameters, schema_); });
    return parameters;
  }

  TrainingRows<B> recoded_rows() {
    training_.data().recode(coding_.recoding(false), schema_, folds_of(training_.targets(), config_.parameters));
    return TrainingRows<B>(team(), training_.data(), coding_.schema());
  }

  MatrixView<GradientPair> gradients() {
    gradients_.reset(training_.targets().rows() * training_.outputs());
    return column_major(gradients_.data(), training_.targets().rows(), training_.outputs(), B::memory);
  }

  Forest first_forest() {
    Forest forest{.objective = std::string(config_.task->objective),
                  .features = schema_.features,
                  .feature_names = schema_.feature_names,
                  .categories = schema_.categories,
                  .objective_parameters = config_.objective.parameters()};
    team().on_all([&] { forest.base_score = config_.given_base_score(training_.outputs()); });
    if (forest.base_score.empty())
      forest.base_score = config_.fitted_base_score(training_.targets(), training_.outputs());
    team().agree([&] { check_forest(forest); });
    return forest;
  }

  Buffer<GradientPair, B> gradients_{context()};
  Buffer<float, B> predictions_{context()};
  Buffer<Reliability, B> reliabilities_{context()};  // found with the first round's bins
};

}  // namespace hedgerow::inline v1::detail
