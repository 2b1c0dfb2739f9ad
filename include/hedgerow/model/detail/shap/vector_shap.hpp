// The part of the SHAP values that comes from trees with vector leaves, for all outputs at once.
#pragma once

#include <cstdint>
#include <utility>

#include <hedgerow/model/detail/shap/vector_terms.hpp>

namespace hedgerow::inline v1::detail {

/// The terms of a range of trees, sorted by cell within each *chunk*: consecutive paths whose coefficients are held at
/// once. The chunks fix the order of the additions, so they must not depend on the rows or the backend.
struct TermPlan {
  static constexpr Index chunk_terms = 2048;

  struct Chunk {
    Index first_path, paths, first_cell, cells;
  };

  TermPlan(const LeafPaths& of, Index begin, Index end, const ShapView& view, bool pairs) {
    for (Index path = begin; path < end;) {
      Chunk chunk{path, 0, length(cells), 0};
      HostArray<Keyed> by_cell;
      HostArray<std::int32_t> vectors;
      for (; path < end && length(by_cell) < chunk_terms; ++path, ++chunk.paths) {
        firsts.push_back(static_cast<std::int32_t>(by_cell.size()));
        const PathFeature* const features = of.features.data() + of.paths[path].first_feature;
        for (std::int32_t at = 0; at < of.paths[path].features; ++at) {
          by_cell.push_back({features[at].column, length(by_cell)});
          for (std::int32_t earlier = 0; pairs && earlier < at; ++earlier)
            by_cell.push_back({view.pair_cell(features[at].column, features[earlier].column), length(by_cell)});
        }
        while (vectors.size() < by_cell.size()) vectors.push_back(of.paths[path].vector);
      }
      most_terms = max(most_terms, length(by_cell));
      require(length(terms) + length(by_cell) <= INT32_MAX, "the model is too large for SHAP values");
      sort_by_key(by_cell);
      for (const auto [cell, coefficient] : by_cell) {
        const auto place = static_cast<std::int32_t>(terms.size());
        if (chunk.cells == 0 || cells.back().cell != cell) {
          cells.push_back({cell, place, place});
          ++chunk.cells;
        }
        ++cells.back().end;
        terms.push_back({static_cast<std::int32_t>(coefficient), vectors[coefficient]});
      }
      chunks.push_back(chunk);
    }
  }

  HostArray<Chunk> chunks;
  HostArray<std::int32_t> firsts;  // as in FindCoefficients
  HostArray<CellTerms> cells;
  HostArray<VectorTerm> terms;
  Index most_terms = 0;
};

template <Backend BackendT>
class VectorShap {
  using Find = FindCoefficients<BackendT::memory>;
  using Add = AddVectorTerms<BackendT::memory>;
  static_assert(Add::rows % Find::stretch == 0);

 public:
  static constexpr Index stretch = Add::rows;  ///< The keys and the sums need room for a multiple of so many rows.

  /// Blocks.
  VectorShap(DeviceContext<BackendT>& context, const Forest& forest, const Packing& packing, const ShapTables& tables)
      : context_(&context), outputs_(packing.outputs), on_host_(forest.trees, packing, tables) {
    if (packing.vectors.empty()) return;
    HostArray<Real> vectors(packing.vectors.size() + Add::width);
    for (std::size_t at = 0; at < packing.vectors.size(); ++at) vectors[at] = packing.vectors[at];
    vectors_ = Buffer(context, vectors);
  }

  /// What a call needs for some trees, in backend memory.
  struct Plan {
    HostArray<Real> means;  // of each output
    TermPlan on_host;
    Index first_path;
    Buffer<std::int32_t, BackendT> firsts;
    Buffer<CellTerms, BackendT> cells;
    Buffer<VectorTerm, BackendT> terms;

    bool empty() const { return on_host.terms.empty(); }
  };

  /// Blocks if the range has such trees.
  Plan plan(TreeRange range, const ShapView& view, bool pairs) const {
    HostArray<Real> means(outputs_);
    Index begin = 0, end = 0;
    for (Index at = 0; at < length(on_host_.trees); ++at) {
      const PathTree tree = on_host_.trees[at];
      if (!holds_tree(range, tree.number)) continue;
      if (end == 0) begin = tree.first_path;
      end = tree.first_path + tree.paths;
      for (Index k = 0; k < outputs_; ++k) means[k] += on_host_.means[at * outputs_ + k];
    }
    TermPlan terms(on_host_, begin, end, view, pairs);
    const auto upload = [&]<class Item>(const HostArray<Item>& items) {
      return items.empty() ? Buffer<Item, BackendT>(*context_) : Buffer<Item, BackendT>(*context_, items);
    };
    auto firsts = upload(terms.firsts);
    auto cells = upload(terms.cells);
    auto sorted = upload(terms.terms);
    return {std::move(means), std::move(terms), begin, std::move(firsts), std::move(cells), std::move(sorted)};
  }

  /// Adds to each output's cells.
  void add(const Plan& plan, const ShapView& view, bool pairs, Index rows, Lines<const Key> keys,
           Lines<Real> sums) const {
    Buffer<Real, BackendT> coefficients(*context_, plan.on_host.most_terms * sums.stride);
    const Index stretches = divide_up(rows, stretch), short_stretches = stretches * stretch / Find::stretch;
    for (const TermPlan::Chunk& chunk : plan.on_host.chunks) {
      const PathsView paths{paths_.data() + chunk.first_path, features_.data(), conditions_.data(), points_.data(),
                            view.sets};
      context_->for_each(short_stretches * chunk.paths,
                         Find{paths,
                              plan.firsts.data() + (chunk.first_path - plan.first_path),
                              short_stretches,
                              pairs,
                              keys,
                              {coefficients.data(), sums.stride}},
                         16);
      const Add add{plan.cells.data() + chunk.first_cell,
                    plan.terms.data(),
                    vectors_.data(),
                    {coefficients.data(), sums.stride},
                    stretches,
                    outputs_,
                    view.cells(pairs),
                    sums};
      context_->for_each(stretches * add.parts() * chunk.cells, add, 16);
    }
  }

 private:
  DeviceContext<BackendT>* context_;
  Index outputs_;
  LeafPaths on_host_;
  Buffer<LeafPath, BackendT> paths_{*context_, on_host_.paths};
  Buffer<PathFeature, BackendT> features_{*context_, on_host_.features};
  Buffer<PathCondition, BackendT> conditions_{*context_, on_host_.conditions};
  Buffer<QuadraturePoint, BackendT> points_{*context_, on_host_.rules.points()};
  Buffer<Real, BackendT> vectors_{*context_};
};

}  // namespace hedgerow::inline v1::detail
