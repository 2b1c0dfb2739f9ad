// Predictions from a forest, with the same bits on every backend. It includes nothing of training.
#pragma once

#include <concepts>
#include <optional>
#include <vector>

#include <hedgerow/data/detail/row_batch.hpp>
#include <hedgerow/model/detail/packed_trees.hpp>

namespace hedgerow::inline v1 {

enum class Output {
  value,   ///< A column for each output, after the objective's transform. For multi:softmax, one of classes.
  margin,  ///< A column for each output, before the transform.
  leaf,    ///< A column for each tree, with the number of the node that the row reached.
};

struct PredictOptions {
  Output output = Output::value;
  std::optional<Index> rounds = {};  ///< Use only the first rounds.
  InputView base_margin = {};        ///< A column for each output, from which margins start instead of the base score.
};

/// Fills `out`, which has a row for each row of `features` and `columns(options)` columns.
template <class P>
concept Predicts = requires(const P predictor, Features features, MatrixView<float> out, PredictOptions options) {
  { predictor.columns(options) } -> std::same_as<Index>;
  predictor.predict(features, out, options);
};

template <Backend B>
class Predictor {
 public:
  /// Checks the forest and copies it to the backend. Blocks.
  Predictor(DeviceContext<B>& context, const Forest& forest)
      : context_(&context),
        transform_(checked(forest).transform),
        features_(forest.features),
        round_ends_(forest.round_ends),
        base_margins_(detail::base_margins(context, forest)),
        trees_(context, forest.trees) {}

  Index columns(const PredictOptions& options = {}) const {
    const Index trees = tree_count(options);
    return options.output == Output::leaf ? trees : gives_classes(options) ? 1 : base_margins_.size();
  }

  /// Each view may be in either memory. Blocks unless the features are dense and all are in the backend's.
  void predict(const Features& features, const MatrixView<float>& out, const PredictOptions& options = {}) const {
    detail::check_view(*context_, out, "predictions");
    detail::require(features.rows() == 0 || features.columns() == features_, "the data has ", features.columns(),
                    " features but the model has ", features_);
    detail::require(out.rows == features.rows() && out.columns == columns(options), "the predictions need ",
                    features.rows(), " by ", columns(options), " cells, not ", out.rows, " by ", out.columns);
    Buffer<float, B> storage(*context_);
    PredictOptions resident = options;
    if (!options.base_margin.empty()) resident.base_margin = checked_base_margin(options, out.rows, storage);
    detail::for_each_batch(*context_, features, [&](Index first, const detail::RowBatch& batch) {
      const MatrixView<float> part = out.slice(first, batch.rows);
      if (out.memory == B::memory) return predict_in_place(batch, part, from_row(first, resident));
      predict_to_host(batch, part, from_row(first, resident));
    });
    if (features.memory() != B::memory || !features.dense()) context_->synchronize();
  }

  /// Row-major predictions in host memory. Blocks.
  std::vector<float> predict(const Features& features, const PredictOptions& options = {}) const {
    std::vector<float> out(detail::greater<Index>(features.rows(), 0) * columns(options));
    predict(features, row_major(out.data(), features.rows(), columns(options)), options);
    return out;
  }

 private:
  static const detail::Task& checked(const Forest& forest) {
    detail::check_forest(forest);
    return detail::task_of(forest.objective);
  }

  InputView checked_base_margin(const PredictOptions& options, Index rows, Buffer<float, B>& storage) const {
    const InputView& given = options.base_margin;
    detail::check_view(*context_, given, "base_margin");
    detail::require(options.output != Output::leaf,
                    "base_margin has no effect on which leaf a row reaches: leave it out");
    detail::require(given.rows() == rows && given.columns() == base_margins_.size(), "base_margin needs ", rows, " by ",
                    base_margins_.size(), " cells, not ", given.rows(), " by ", given.columns());
    return detail::resident(*context_, given, storage);
  }

  static PredictOptions from_row(Index first, PredictOptions options) {
    InputView& given = options.base_margin;
    if (!given.empty()) given = given.slice(first, given.rows() - first);
    return options;
  }

  Index tree_count(const PredictOptions& options) const {
    const Index all = detail::length(round_ends_), rounds = options.rounds.value_or(all);
    detail::require(rounds >= 0 && rounds <= all, "cannot predict with ", rounds, " rounds: the model has ", all);
    return rounds == 0 ? 0 : round_ends_[rounds - 1];
  }

  bool gives_classes(const PredictOptions& options) const {
    return options.output == Output::value && transform_ == detail::Transform::best_class;
  }

  void predict_in_place(const detail::RowBatch& features, const MatrixView<float>& out,
                        const PredictOptions& options) const {
    if (options.output == Output::leaf) {
      const auto trees = trees_.view().first(tree_count(options));
      return context_->for_each(out.rows, detail::WriteLeaves<detail::RowBatch>{trees, features, out}, trees_.grain);
    }
    if (gives_classes(options)) return predict_classes(features, out, options);
    sum_leaves(features, out, options);
    if (options.output == Output::value) context_->for_each(out.rows, detail::TransformRow{transform_, out, out});
  }

  void sum_leaves(const detail::RowBatch& features, const MatrixView<float>& margins,
                  const PredictOptions& options) const {
    const auto trees = trees_.view().first(tree_count(options));
    detail::start_margins(*context_, base_margins_, options.base_margin, margins);
    context_->for_each(margins.rows, detail::AddLeaves<detail::RowBatch>{trees, features, margins}, trees_.grain);
  }

  /// The margins are wider than the result, so they need memory of their own.
  void predict_classes(const detail::RowBatch& features, const MatrixView<float>& out,
                       const PredictOptions& options) const {
    const Index classes = base_margins_.size(), step = detail::batch_rows(classes);
    Buffer<float, B> cells(*context_, detail::lesser(step, out.rows) * classes);
    for (Index first = 0; first < out.rows; first += step) {
      const auto margins = row_major(cells.data(), detail::lesser(step, out.rows - first), classes, B::memory);
      sum_leaves(features.slice(first, margins.rows), margins, from_row(first, options));
      context_->for_each(margins.rows, detail::TransformRow{transform_, margins, out.slice(first, margins.rows)});
    }
  }

  void predict_to_host(const detail::RowBatch& features, const MatrixView<float>& out,
                       const PredictOptions& options) const {
    Buffer<float, B> staging(*context_);
    const Index step = detail::batch_rows(out.columns);
    for (Index first = 0; first < out.rows; first += step) {
      const Index rows = detail::lesser(step, out.rows - first);
      staging.resize(rows * out.columns);
      predict_in_place(features.slice(first, rows), row_major(staging.data(), rows, out.columns, B::memory),
                       from_row(first, options));
      const std::vector<float> cells = context_->download(staging.span());
      for (Index row = 0; row < rows; ++row) {
        for (Index k = 0; k < out.columns; ++k) out(first + row, k) = cells[row * out.columns + k];
      }
    }
  }

  DeviceContext<B>* context_;
  detail::Transform transform_;
  Index features_;
  std::vector<Index> round_ends_;
  Buffer<float, B> base_margins_;
  detail::PackedTrees<B> trees_;
};

}  // namespace hedgerow::inline v1
