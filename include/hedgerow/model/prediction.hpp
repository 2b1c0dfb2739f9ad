// What to ask of a predictor.
#pragma once

#include <concepts>
#include <functional>

#include <hedgerow/data/features.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1 {

/// What a prediction gives for each row.
enum class Output {
  value,         ///< A column for each output, after the objective's transform. For multi:softmax, one of classes.
  margin,        ///< A column for each output, before the transform.
  leaf,          ///< A column for each tree, with the number of the node that the row reached.
  contribs,      ///< For each output, the SHAP value of each feature and then the bias. They add up to the margin.
  interactions,  ///< For each output, a square of SHAP interaction values, each row of which adds up to one of those.
};

struct PredictOptions {
  Output output = Output::value;
  RoundRange rounds = {};            ///< Whose trees to use.
  Kept<InputView> base_margin = {};  ///< A column for each output, from which margins start instead of the base score.
  /// The lists that the features are coded by, if they may not be the forest's. They are matched by name, and a name
  /// that the forest lacks goes to the heavier child of each split.
  const Categories* categories = nullptr;

  /// Whether the predictor must have been built with `shap`.
  bool needs_shap() const { return output == Output::contribs || output == Output::interactions; }
};

struct PredictorOptions {
  bool shap = false;  ///< Builds the tables that `contribs` and `interactions` need, at hundreds of bytes a split.
};

/// Takes predictions that may be too large to hold at once.
struct BatchReceiver {
  /// Called in order of rows. The batch is row-major in host memory, and lasts for the call.
  std::function<void(Index first_row, MatrixView<const float> batch)> receive = {};
  Index most_rows = INT64_MAX;  ///< A batch also keeps to 64 MiB, or to one row if that is more.
};

/// A predictor.
///
///     // How many numbers each row gets.
///     Index columns(const PredictOptions& options) const;
///     // Fills out, which has that many columns and a row for each row of features.
///     void predict(const Features& features, const MatrixView<float>& out, const PredictOptions& options) const;
template <class PredictorT>
concept Predicts =
    requires(const PredictorT predictor, Features features, MatrixView<float> out, PredictOptions options) {
      { predictor.columns(options) } -> std::same_as<Index>;
      predictor.predict(features, out, options);
    };

}  // namespace hedgerow::inline v1
