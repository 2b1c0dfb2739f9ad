// What a trainer is told for one run, and what it reports.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/data/dataset.hpp>
#include <hedgerow/data/paging.hpp>
#include <hedgerow/model/forest.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1 {

/// Rows to score after each round.
struct Validation {
  std::string name = "valid";  ///< In scores and messages.
  Dataset data = {};           ///< This rank's share.
};

/// One metric of one set of rows.
struct Score {
  std::string dataset;
  std::string metric;
  double value = 0;      ///< In cross-validation, the mean over the folds.
  double deviation = 0;  ///< In cross-validation, the folds' standard deviation.
};

/// The time that one stage has taken in all of a run's rounds. On a GPU it is estimated from a sample of them.
struct StageTime {
  std::string_view stage = {};
  double seconds = 0;
};

/// What a callback is told after a round. It lasts for the call.
struct Progress {
  Index rounds = 0;  ///< How many the forest has, counting those of a model that it continues.
  std::span<const Score> scores = {};
  const Forest* forest = nullptr;  ///< Whole, so saving it makes a checkpoint. Null in cross-validation.
  Index histogram_bytes = 0;       ///< The most memory that histograms have taken so far. 0 in cross-validation.
  std::span<const StageTime> stage_times = {};  ///< Empty in cross-validation.
  PagingReport paging = {};  ///< Of this rank's training and validation rows. Zeros in cross-validation.
};

/// Of the loss by each margin, from either memory, with a column for each output.
struct Derivatives {
  Kept<InputView> gradients = {};  ///< The loss's derivatives by the margins, for each row and output.
  Kept<InputView> hessians = {};
};

/// Every rank gives the same options, with its own rows in each validation set.
struct FitOptions {
  std::vector<Validation> validation = {};  ///< Binned with the training cuts, and scored after each round.
  bool score_training = false;              ///< Also score the training rows, under the name "train".

  /// Stop after so many rounds in which the last metric of the last validation set did not improve; 0 is never. The
  /// forest then ends at the best round, which its attributes best_iteration and best_score tell of.
  Index early_stopping_rounds = 0;

  /// A model to add rounds to, which need last only until the features are binned. With the same data and parameters,
  /// the result is that of one longer run.
  const Forest* from = nullptr;

  /// Replaces the objective's gradients. The margins are ready, in backend memory, with a contiguous column for each
  /// output. The result must last until the next call, and the rows' weights are applied to it. No Hessian may be
  /// negative. Unless there is a base score or base margins, it is first called on constant margins, to find the
  /// intercept.
  std::function<Derivatives(MatrixView<const float> margins)> derivatives = {};

  std::function<void()> on_binned = {};  ///< From here on the training features are not read, and may be freed.
  std::function<double(Index round)> learning_rate = {};  ///< Replaces eta. Rounds count from 0.
  std::function<void(const Progress&)> on_round = {};     ///< The place to log and to save checkpoints.
  std::function<bool(const Progress&)> should_stop = {};  ///< Asked after `on_round`. One rank's word stops all.

  /// For early stopping, a round counts as an improvement only if it beats the best so far by more than this.
  double early_stopping_tolerance = 0;

  /// @cond the library's own
  bool validates_on_training_features = false;  ///< Then `on_binned` must wait for the validation sets.
  int fold = 0, folds = 1;                      ///< The runs of a cross-validation share the memory.
  /// @endcond
};

/// For cross-validation. Every rank gives the same. The fields after `folds` are as in FitOptions.
struct FoldOptions {
  int folds = 5;                    ///< At least 2.
  Index early_stopping_rounds = 0;  ///< It watches the mean over the folds.
  std::function<void(const Progress&)> on_round = {};
  std::function<bool(const Progress&)> should_stop = {};
  double early_stopping_tolerance = 0;
  /// Is called for each fold, on the margins of all the rows.
  std::function<Derivatives(MatrixView<const float> margins)> derivatives = {};
};

/// How the rows were dealt into folds.
enum class Folding {
  random,      ///< At random, into folds of equal size.
  stratified,  ///< Evenly for each class of a classifier.
  by_group,    ///< As whole groups, if there are any.
};

struct CrossValidation {
  Folding folding = Folding::random;
  std::vector<std::vector<Score>> rounds = {};  ///< For each round, each metric on the held-out rows, named "valid".
  Index best_round = 0;                         ///< By the last metric, counting from 0.
};

}  // namespace hedgerow::inline v1
