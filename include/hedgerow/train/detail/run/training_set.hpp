// A run's training rows, and the features and columns that the ranks have agreed on.
#pragma once

#include <memory>
#include <utility>

#include <hedgerow/data/detail/input/narrowing/verdict.hpp>
#include <hedgerow/train/binning.hpp>
#include <hedgerow/train/detail/categories/choose_coding.hpp>
#include <hedgerow/train/detail/run/binned_schema.hpp>
#include <hedgerow/train/detail/run/label_precision.hpp>
#include <hedgerow/train/detail/run/memory_plan.hpp>
#include <hedgerow/train/detail/run/statistics_fingerprint.hpp>
#include <hedgerow/train/detail/run/zero_features.hpp>

namespace hedgerow::inline v1::detail {

/// What a run takes from an earlier model.
struct EarlierModel {
  const Categories* categories = nullptr;  // whose lists begin the run's
  bool keeps_codes = false;                // whether the pages must have its codes, so that its trees can be applied
};

/// Everything here is collective.
template <Backend BackendT>
class TrainingSet {
 public:
  /// Checks the data, which must last until `rows().data().release()`.
  TrainingSet(const TrainerConfig<BackendT>& config, const Dataset& data, const EarlierModel& earlier = {})
      : config_(&config), rows_(config.team, "train", data, config.objective, &narrowing_) {
    const Team<BackendT>& team = config.team;
    team.agree_on({data.bins ? "bins" : "features"}, "forms of the training data");
    const Categories known = earlier.categories != nullptr ? *earlier.categories : Categories();
    if (data.bins) {
      take_bins(data, earlier);
      return;
    }
    Schema schema = agree_on_schema(team, rows_.data(), data, known);
    PageCoding coding =
        earlier.keeps_codes ? PageCoding(schema, {}) : CodingChooser<BackendT>(config, rows_, schema).choose();
    std::vector<std::uint8_t> zero_features;
    if (config.parameters.absent == Absent::zero)
      zero_features = find_zero_features(team, rows_.data(), schema, coding.schema().features);
    columns_ = std::make_shared<BinnedSchema>(
        BinnedSchema{std::move(schema), std::move(coding), config.parameters.cat_encoding, std::move(zero_features)});
  }

  ScoredRows<BackendT>& rows() { return rows_; }
  PagePlanner& planner() { return planner_; }
  const Schema& schema() const { return columns_->schema; }
  const PageCoding& coding() const { return columns_->coding; }
  const std::shared_ptr<const BinnedSchema>& columns() const { return columns_; }

  /// The parameters by the page's columns.
  Parameters page_parameters() const {
    Parameters parameters;
    config_->team.on_all([&] { parameters = coding().for_page(config_->parameters, schema()); });
    return parameters;
  }

  /// Calls `prepare(rows, parameters)`, which reads the features for the last time.
  void bin(FunctionRef<const TrainingRows<BackendT>&, const Parameters&> prepare, const RunExtras& extras,
           BinningMemo<BackendT>* memo = nullptr) {
    const Team<BackendT>& team = config_->team;
    Parameters parameters = page_parameters();
    const MemoryPlan<BackendT> plan(*config_, rows_.targets(), rows_.outputs(), extras);
    parameters.histogram_budget = plan.histogram_budget();
    planner_ = plan.planner(most_cells());
    recode(coding().recoding(false));
    prepare(TrainingRows<BackendT>(team, rows_.data(), coding().schema(), planner_, given_.matrix ? &given_ : memo),
            parameters);
    rows_.data().stop_recoding();
    verify_narrowing(team, std::exchange(narrowing_, NarrowingCheck()), parameters.max_bin, schema().feature_names);
    check_label_precision(team, rows_.targets());
  }

  /// Not collective.
  void recode(Recoding recoding) {
    rows_.data().recode(std::move(recoding), schema(), folds_of(rows_.targets(), config_->parameters));
  }

 private:
  /// Of one histogram. A sparse table has no more cells than values.
  Index most_cells() {
    const PageShape& shape = rows_.data().shape();
    Index cells = 0;
    for (const int levels : coding().schema().levels()) cells += levels > 0 ? levels + 1 : config_->parameters.max_bin;
    return shape.entries ? min(cells, *shape.entries * config_->team.collective().size() + 2 * schema().features)
                         : cells;
  }

  void take_bins(const Dataset& data, const EarlierModel& earlier) {
    const Team<BackendT>& team = config_->team;
    team.agree([&] {
      require(earlier.categories == nullptr, "a model's trees need the features' own values, which bins do not keep: ",
              "give the features to continue or refit a model");
      given_.matrix = std::make_unique<BinnedMatrix<BackendT>>(matrix_of(team.context(), data.bins).shared());
    });
    columns_ = data.bins.schema;
    team.agree_on({columns_ ? "a trainer's" : "a matrix"}, "kinds of the bins");
    if (!columns_) {
      Schema schema = agree_on_schema(team, rows_.data(), data, {});
      PageCoding coding(schema, {});
      columns_ = std::make_shared<BinnedSchema>(BinnedSchema{std::move(schema), std::move(coding)});
    }
    given_.sketched_bins = columns_->sketched_bins;
    team.agree([&] {
      check_names_match(data, schema());
      require(columns_->encoding == config_->parameters.cat_encoding || schema().categories.empty(),
              "the bins were made for another cat_encoding: bin the features with this trainer's");
      require(columns_->zero_features.empty() == (config_->parameters.absent == Absent::missing),
              "the bins were not made with this value of absent: bin the features with this trainer");
      require(statistics_fingerprint(coding(), *config_, rows_) == columns_->statistics,
              "with cat_encoding=target, bins hold statistics of the labels. They depend on the weights, base margins, "
              "groups, row ids, seed and objective too, and these are others: bin the features again");
    });
  }

  const TrainerConfig<BackendT>* config_;
  NarrowingCheck narrowing_;  // emptied once it has given its verdict
  ScoredRows<BackendT> rows_;
  std::shared_ptr<const BinnedSchema> columns_;
  BinningMemo<BackendT> given_;
  PagePlanner planner_;
};

}  // namespace hedgerow::inline v1::detail
