// What a trainer is told, and what it reports.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/data/dataset.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1 {

/// XGBoost's names, defaults and meanings.
struct Parameters {
  int max_depth = 6;  ///< 0 is no limit.
  int max_bin = 256;
  double eta = 0.3;
  double gamma = 0;
  double lambda = 1;
  double alpha = 0;
  double min_child_weight = 1;
  std::optional<double> max_delta_step = {};  ///< Without it, no limit; or 0.7 for count:poisson.
  int max_cat_to_onehot = 4;
  int max_cat_threshold = 64;
  std::optional<float> base_score = {};  ///< For every output. Without it, the objective fits one.
  Index seed = 0;
  Index histogram_budget = Index{2} << 30;  ///< In bytes. It changes speed and never the model.
};

namespace detail {

/// As name=value.
inline std::vector<std::string> describe(const Parameters& p) {
  return {join("max_depth=", p.max_depth),
          join("max_bin=", p.max_bin),
          join("eta=", p.eta),
          join("gamma=", p.gamma),
          join("lambda=", p.lambda),
          join("alpha=", p.alpha),
          join("min_child_weight=", p.min_child_weight),
          join("max_delta_step=", p.max_delta_step.value_or(-1)),
          join("max_cat_to_onehot=", p.max_cat_to_onehot),
          join("max_cat_threshold=", p.max_cat_threshold),
          join("base_score=", p.base_score ? join(*p.base_score) : "fitted"),
          join("histogram_budget=", p.histogram_budget)};
}

}  // namespace detail

struct Validation {
  std::string name = "valid";
  Dataset data = {};
};

struct Score {
  std::string dataset;
  std::string metric;
  double value = 0;      ///< In cross-validation, the mean over the folds.
  double deviation = 0;  ///< There, their standard deviation.
};

/// What a callback is told after a round. It lasts for the call.
struct Progress {
  Index rounds = 0;  ///< How many the forest has, counting those of a model that it continues.
  std::span<const Score> scores = {};
  const Forest* forest = nullptr;  ///< Whole, so saving it makes a checkpoint. Null in cross-validation.
};

/// Every rank gives the same options, with its own rows in each validation set.
struct FitOptions {
  std::vector<Validation> validation = {};  ///< Binned with the training cuts, and scored after each round.
  bool score_training = false;              ///< Also score the training rows, under the name "train".

  /// Stop after so many rounds in which the last metric of the last validation set did not improve; 0 is never. All
  /// trees are kept, and the forest's attributes best_iteration and best_score tell of the best round.
  Index early_stopping_rounds = 0;

  /// A model to add rounds to, which need last only until the features are binned. With the same data and parameters,
  /// the result is that of one longer run.
  const Forest* from = nullptr;

  std::function<void()> on_binned = {};  ///< From here on the training features are not read, and may be freed.
  std::function<double(Index round)> learning_rate = {};  ///< Replaces eta. Rounds count from 0.
  std::function<void(const Progress&)> on_round = {};
  std::function<bool(const Progress&)> should_stop = {};  ///< Asked after `on_round`. One rank's word stops all.
};

struct FoldOptions {
  int folds = 5;
  Index early_stopping_rounds = 0;  ///< As in FitOptions, by the mean over the folds.
  std::function<void(const Progress&)> on_round = {};
  std::function<bool(const Progress&)> should_stop = {};
};

/// How the rows were dealt into folds: whole groups if there are any, else evenly for each class of a classifier.
enum class Folding { random, stratified, by_group };

struct CrossValidation {
  Folding folding = Folding::random;
  std::vector<std::vector<Score>> rounds = {};  ///< For each round, each metric on the held-out rows, named "valid".
  Index best_round = 0;                         ///< By the last metric, counting from 0.
};

}  // namespace hedgerow::inline v1
