// Predictions and SHAP values from a forest, with the same bits on every backend. It includes nothing of training.
#pragma once

#include <memory>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/data/detail/input/translation.hpp>
#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/model/detail/checkpoint.hpp>
#include <hedgerow/model/detail/predict/margins.hpp>
#include <hedgerow/model/detail/predict/vector_walk.hpp>
#include <hedgerow/model/detail/predict/walk_cpu.hpp>
#include <hedgerow/model/detail/shap/shap.hpp>
#include <hedgerow/model/prediction.hpp>

namespace hedgerow::inline v1 {

/// It never changes once built, so any number of threads may call it at once.
template <Backend BackendT>
class Predictor {
 public:
  /// Checks the forest and copies it to the backend. Blocks.
  Predictor(DeviceContext<BackendT>& context, const Forest& forest);

  /// The same with options. Only this one compiles the code for SHAP values.
  Predictor(DeviceContext<BackendT>& context, const Forest& forest, const PredictorOptions& options);

  /// How many numbers each row gets.
  Index columns(const PredictOptions& options = {}) const {
    const detail::TreeRange trees = trees_in(options.rounds);
    if (options.output == Output::leaf) return trees.end - trees.begin;
    if (!options.needs_shap()) return gives_classes(options) ? 1 : outputs();
    const Index width = schema_.features + 1, block = options.output == Output::interactions ? width * width : width;
    require(block <= most_cells / outputs(), "one row's SHAP values would not fit in any memory: the model has ",
            schema_.features, " features and ", outputs(), " outputs");
    return outputs() * block;
  }

  /// Each view may be in either memory. If all are in the backend's, the call blocks only to check a sparse matrix
  /// or to match other categories.
  void predict(const Features& features, const MatrixView<float>& out, const PredictOptions& options = {}) const;

  /// Row-major predictions in host memory. Blocks.
  std::vector<float> predict(const Features& features, const PredictOptions& options = {}) const {
    const Index rows = detail::max<Index>(features.rows(), 0), width = columns(options);
    require(width == 0 || rows <= most_cells / width, "the predictions are too many to hold: take them in batches");
    std::vector<float> out(rows * width);
    predict(features, row_major(out.data(), features.rows(), width), options);
    return out;
  }

  /// Blocks.
  void predict_in_batches(const Features& features, const BatchReceiver& receiver,
                          const PredictOptions& options = {}) const;

 private:
  static constexpr Index most_cells = Index{1} << 44;

  /// Some rows, and the margins that they start from, in backend memory.
  struct Part {
    detail::RowSource features;
    InputView start;

    Index rows() const { return start.rows(); }
    Part slice(Index first, Index count) const { return Part{features.slice(first, count), start.slice(first, count)}; }
  };

  Predictor(DeviceContext<BackendT>& context, const Forest& forest, const detail::Packing& packing)
      : context_(&context),
        transform_(detail::task_of(forest.objective).transform),
        schema_{forest.features, forest.feature_names, forest.categories},
        round_ends_(forest.round_ends),
        best_rounds_(forest.best_rounds()),
        has_later_weights_(forest.attributes.contains(detail::latest_weights_attribute)),
        needs_base_margin_(forest.needs_base_margin()),
        base_margins_(detail::base_margins(context, forest)),
        walk_(context, packing),
        vector_walk_(context, forest, packing) {}

  Predictor(DeviceContext<BackendT>& context, const Forest& forest, const detail::Packing& packing, bool shap)
      : Predictor(context, forest, packing) {
    if (shap) shap_ = std::make_unique<detail::Shap<BackendT>>(context, forest, packing);
  }

  static detail::Packing checked_packing(const Forest& forest) {
    detail::check_forest(forest);
    return {forest.trees, forest.categories};
  }

  Index outputs() const { return base_margins_.size(); }

  bool gives_classes(const PredictOptions& options) const {
    return options.output == Output::value && transform_ == detail::Transform::best_class;
  }

  /// Checks the call, and calls `visit(first_row, part)` on its rows in order.
  void for_each_part(const Features& features, const PredictOptions& options,
                     detail::FunctionRef<Index, const Part&> visit) const {
    require(features.rows() == 0 || features.columns() == schema_.features, "the data has ", features.columns(),
            " features but the model has ", schema_.features);
    require(shap_ || !options.needs_shap(), "SHAP values need a Predictor whose PredictorOptions have shap = true");
    Buffer<float, BackendT> storage(*context_);
    const InputView start =
        detail::first_margins(base_margins_, own_margins(options, features.rows(), storage), features.rows());
    const auto visit_source = [&](Index first, const detail::RowSource& source) {
      visit(first, Part{source, start.slice(first, source.batch.rows)});
    };
    if (options.categories == nullptr || options.categories->empty() || *options.categories == schema_.categories) {
      detail::for_each_source(*context_, features, visit_source);
    } else {
      for_each_translated(features, *options.categories, [&](Index first, const detail::RowBatch& batch) {
        visit_source(first, detail::RowSource{batch});
      });
    }
    if (features.memory() != BackendT::memory) context_->synchronize();
  }

  void for_each_translated(const Features& features, const Categories& own, const detail::VisitBatch& visit) const {
    detail::check_schema(schema_.features, schema_.feature_names, own);
    const detail::Recoder<BackendT> translation = detail::translator(*context_, own, schema_);
    detail::for_each_batch(*context_, features, [&](Index first, const detail::RowBatch& batch) {
      translation.apply(batch, first, [&](Index offset, const detail::RowBatch& part) { visit(first + offset, part); });
    });
  }

  /// Calls `visit(first_row, result)` on batches of row-major results in backend memory.
  void for_each_result(const Features& features, const PredictOptions& options, Index most_rows,
                       detail::FunctionRef<Index, MatrixView<const float>> visit) const {
    const Index width = columns(options), step = detail::min(most_rows, detail::batch_rows(width));
    // A GPU needs more rows of wide SHAP values to keep it busy than one batch holds.
    const Index at_once = step * (BackendT::memory == Memory::device && options.needs_shap() ? 4 : 1);
    Buffer<float, BackendT> cells(*context_);
    for_each_part(features, options, [&](Index first, const Part& part) {
      for (Index done = 0; done < part.rows(); done += at_once) {
        const Index rows = detail::min(at_once, part.rows() - done);
        cells.reset(rows * width);
        const MatrixView<float> result = row_major(cells.data(), rows, width, BackendT::memory);
        compute(part.slice(done, rows), options, result);
        for (Index row = 0; row < rows; row += step)
          visit(first + done + row, result.slice(row, detail::min(step, rows - row)));
      }
    });
  }

  /// The same, with each batch copied to host memory.
  void for_each_result_on_host(const Features& features, const PredictOptions& options, Index most_rows,
                               detail::FunctionRef<Index, MatrixView<const float>> visit) const {
    detail::HostArray<float> on_host;
    for_each_result(features, options, most_rows, [&](Index first, MatrixView<const float> result) {
      on_host.resize(result.rows * result.columns);
      copy_to_host(result, on_host.data());
      visit(first, row_major(on_host.data(), result.rows, result.columns));
    });
  }

  void copy_to_host(const MatrixView<const float>& result, float* to) const {
    context_->copy(result.data, result.rows * result.columns, to);
    context_->synchronize();
  }

  /// The caller's base margins, checked and in backend memory. The view is empty if there are none.
  InputView own_margins(const PredictOptions& options, Index rows, Buffer<float, BackendT>& storage) const {
    const InputView& given = options.base_margin;
    detail::require_base_margin(needs_base_margin_ && options.output != Output::leaf && rows > 0, !given.empty());
    if (given.empty()) return given;
    detail::check_view(*context_, given, "base_margin");
    require(options.output != Output::leaf, "base_margin has no effect on which leaf a row reaches: leave it out");
    require(given.rows() == rows && given.columns() == outputs(), "base_margin needs ", rows, " by ", outputs(),
            " cells, not ", given.rows(), " by ", given.columns());
    return detail::resident(*context_, given, storage);
  }

  detail::TreeRange trees_in(const RoundRange& rounds) const {
    const detail::TreeRange trees = detail::trees_in(rounds, round_ends_, best_rounds_);
    require(!has_later_weights_ || trees.end <= detail::trees_in({}, round_ends_, best_rounds_).end,
            "the model is a checkpoint whose trees have the weights that dropout gave them at its best round, ",
            best_rounds_, ". Leave out the later rounds, or in C++ or Python slice the model first");
    return trees;
  }

  void compute(const Part& part, const PredictOptions& options, const MatrixView<float>& out) const {
    const detail::TreeRange trees = trees_in(options.rounds);
    if (shap_ && options.needs_shap())
      return shap_->run(part.features, part.start, trees, options.output == Output::interactions, out);
    if (options.output == Output::leaf) return walk_.run(detail::WalkWork{part.features, trees, out, true});
    if (gives_classes(options)) return choose_classes(part, trees, out);
    const detail::Transform transform = options.output == Output::value ? transform_ : detail::Transform::identity;
    add_trees(detail::WalkWork{part.features, trees, out, false, part.start, transform});
  }

  void add_trees(const detail::WalkWork& work) const {
    if (vector_walk_.is_needed()) return vector_walk_.run(walk_, work);
    walk_.run(work);
  }

  /// The margins are wider than the result, so they need memory of their own. A CPU keeps a few on the stack.
  void choose_classes(const Part& part, detail::TreeRange trees, const MatrixView<float>& out) const {
    constexpr Index few = 4096;
    float on_stack[few];
    const Index step = detail::batch_rows(outputs()), size = detail::min(step, out.rows) * outputs();
    Buffer<float, BackendT> storage(*context_, BackendT::memory == Memory::host && size <= few ? 0 : size);
    for (Index first = 0; first < out.rows; first += step) {
      const Index rows = detail::min(step, out.rows - first);
      const auto margins = row_major(storage.size() > 0 ? storage.data() : on_stack, rows, outputs(), BackendT::memory);
      const Part some = part.slice(first, rows);
      add_trees(detail::WalkWork{some.features, trees, margins, false, some.start});
      context_->for_each(rows, detail::TransformRow{transform_, margins, out.slice(first, rows)});
    }
  }

  DeviceContext<BackendT>* context_;
  detail::Transform transform_;
  Schema schema_;
  std::vector<Index> round_ends_;
  Index best_rounds_;
  bool has_later_weights_, needs_base_margin_;
  Buffer<float, BackendT> base_margins_;
  detail::Walk<BackendT> walk_;
  detail::VectorWalk<BackendT> vector_walk_;
  std::unique_ptr<detail::Explainer> shap_;
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT>
Predictor<BackendT>::Predictor(DeviceContext<BackendT>& context, const Forest& forest)
    : Predictor(context, forest, checked_packing(forest)) {}

template <Backend BackendT>
Predictor<BackendT>::Predictor(DeviceContext<BackendT>& context, const Forest& forest, const PredictorOptions& options)
    : Predictor(context, forest, checked_packing(forest), options.shap) {}

template <Backend BackendT>
void Predictor<BackendT>::predict(const Features& features, const MatrixView<float>& out,
                                  const PredictOptions& options) const {
  detail::check_view(*context_, out, "predictions");
  require(out.rows == features.rows() && out.columns == columns(options), "the predictions need ", features.rows(),
          " by ", columns(options), " cells, not ", out.rows, " by ", out.columns);
  if (out.memory == BackendT::memory) {
    return for_each_part(features, options,
                         [&](Index first, const Part& part) { compute(part, options, out.slice(first, part.rows())); });
  }
  if (out.column_stride == 1 && out.row_stride == out.columns) {
    return for_each_result(features, options, INT64_MAX, [&](Index first, MatrixView<const float> result) {
      copy_to_host(result, out.slice(first, result.rows).data);
    });
  }
  for_each_result_on_host(features, options, INT64_MAX, [&](Index first, MatrixView<const float> batch) {
    for (Index row = 0; row < batch.rows; ++row) {
      for (Index k = 0; k < batch.columns; ++k) out(first + row, k) = batch(row, k);
    }
  });
}

template <Backend BackendT>
void Predictor<BackendT>::predict_in_batches(const Features& features, const BatchReceiver& receiver,
                                             const PredictOptions& options) const {
  require(receiver.receive && receiver.most_rows > 0, "a BatchReceiver needs a function, and most_rows above 0");
  for_each_result_on_host(features, options, receiver.most_rows, receiver.receive);
}

}  // namespace hedgerow::inline v1
