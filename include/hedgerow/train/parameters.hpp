// What a trainer is told, and what it reports.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/data/dataset.hpp>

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
  double max_delta_step = 0;
  int max_cat_to_onehot = 4;
  int max_cat_threshold = 64;
  std::optional<float> base_score = {};     ///< For every output. Without it, the objective fits one.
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
          join("max_delta_step=", p.max_delta_step),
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
  double value = 0;
};

struct Progress {
  Index rounds = 0;  ///< How many have finished.
  std::span<const Score> scores;
};

/// Every rank gives the same validation sets, each with its own rows, and the same `score_training`.
struct FitOptions {
  std::vector<Validation> validation = {};  ///< Binned with the training cuts, and scored after each round.
  bool score_training = false;              ///< Also score the training rows, under the name "train".
  std::function<void()> on_binned = {};     ///< From here on the training features are not read, and may be freed.
  std::function<void(const Progress&)> on_round = {};
};

}  // namespace hedgerow::inline v1
