// SHAP values for a batch of rows: how the passes are dealt out, and how their sums become the output.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/detail/predict/row_source.hpp>
#include <hedgerow/model/detail/shap/vector_shap.hpp>

namespace hedgerow::inline v1::detail {

/// The passes are cut into parts, each with its own sums for each row, so that even one row is work for several
/// threads.
struct ShapWork {
  ShapView tables;
  std::span<const ShapPass> passes;
  Index rows, parts, levels;
  bool pairs;
  Lines<const Key> keys;
  Lines<Real> sums;                   // part after part
  Lines<const Real> of_vectors = {};  // the same cells from trees with vector leaves, if there are any

  HEDGEROW_HOST_DEVICE Index first_pass(Index part) const { return part * length(passes) / parts; }
  HEDGEROW_HOST_DEVICE Lines<Real> sums_of(Index part) const { return {sums[part * tables.cells(pairs)], sums.stride}; }

  HEDGEROW_HOST_DEVICE Real total(Index row, Index cell) const {
    Real sum = of_vectors.data == nullptr ? 0 : of_vectors[cell][row];
    for (Index part = 0; part < parts; ++part) sum += sums_of(part)[cell][row];
    return sum;
  }
};

/// An item is a part and a block of rows. Its rows take each pass in turn, while the terms are in the cache.
template <int Rows>
struct AddPart {
  ShapWork work;
  Index block_rows, blocks;
  ShapLevel* stacks;
  Index item_stride, level_stride;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Lines<ShapLevel> stack{stacks + item * item_stride, level_stride};
    const Index part = item / blocks, first = item % blocks * block_rows, end = min(first + block_rows, work.rows);
    for (Index pass = work.first_pass(part); pass < work.first_pass(part + 1); ++pass) {
      Index row = first;
      for (; row + Rows <= end; row += Rows) add<Rows>(part, work.passes[pass], row, stack);
      for (; Rows > 1 && row < end; ++row) add<1>(part, work.passes[pass], row, stack);
    }
  }

 private:
  /// A lone row finds few terms in the cache, and skips too many of them for a CPU to foresee the next.
  HEDGEROW_HOST_DEVICE static void fetch_ahead([[maybe_unused]] const Quad* terms,
                                               [[maybe_unused]] const ShapStep& step,
                                               [[maybe_unused]] const ShapPass& pass) {
#ifndef HEDGEROW_DEVICE_PASS
    constexpr Index distance = 96, lines = 4, in_line = 2;  // in terms: about twelve steps ahead, and one step's worth
    if (step.terms + distance + lines * in_line > pass.terms) return;
    for (Index line = 0; line < lines; ++line) __builtin_prefetch(terms + step.terms + distance + line * in_line);
#endif
  }

  /// Takes the rows from `row` through a pass of the part.
  template <int Count>
  HEDGEROW_HOST_DEVICE void add(Index part, const ShapPass& pass, Index row, Lines<ShapLevel> stack) const {
    const ReferenceShapMemory memory{stack, work.tables.terms + pass.first_term};
    const Lines<const Key> keys = work.keys.from_row(row);
    const std::uint32_t* sets = work.tables.sets;
    const auto walk = [&](auto walker) {
      for (const ShapStep *next = work.tables.steps + pass.first_step, *end = next + pass.steps; next != end; ++next) {
        const ShapStep step = *next;
        if constexpr (Count < Rows) fetch_ahead(memory.pass_terms, step, pass);
        const Key* own = keys[step.slot];
        int followed[Count];
        if (step.categorical) {
          for (int r = 0; r < Count; ++r) followed[r] = step.child_for(own[r], true, sets);
        } else {
          for (int r = 0; r < Count; ++r) followed[r] = step.child_for(own[r], false, nullptr);
        }
        walker.take(step, followed);
      }
    };
    const Lines<Real> sums = work.sums_of(part).from_row(row);
    if (work.pairs) return walk(ShapWalker<Count, true, ReferenceShapMemory>(work.tables, pass, memory, sums));
    walk(ShapWalker<Count, false, ReferenceShapMemory>(work.tables, pass, memory, sums));
  }
};

template <class BackendT>
struct ReferenceShapLoop {
  /// The most scratch memory that it takes for each row and part.
  static Index stack_bytes(DeviceContext<BackendT>&, Index levels) { return levels * Index{sizeof(ShapLevel)}; }

  /// On a CPU each item's stack is contiguous. A GPU's thread has one row, and its stack is interleaved with the
  /// others'.
  static void run(DeviceContext<BackendT>& context, const ShapWork& work) {
    constexpr bool host = BackendT::memory == Memory::host;
    constexpr int together = host ? 8 : 1;
    const Index block_rows = host ? together * std::clamp<Index>(work.rows * work.parts / 2048, 1, 4) : 1;
    const Index blocks = divide_up(work.rows, block_rows), items = blocks * work.parts;
    Buffer<ShapLevel, BackendT> stacks(context, items * together * max<Index>(1, work.levels));
    const Index item_stride = host ? together * work.levels : 1, level_stride = host ? together : items;
    context.for_each(items, AddPart<together>{work, block_rows, blocks, stacks.data(), item_stride, level_stride}, 1);
  }
};

template <class BackendT>
struct port::ShapLoop : ReferenceShapLoop<BackendT> {};

struct ReadKeys {
  RowSource features;
  std::span<const Slot> slots;
  Lines<Key> keys;
  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    features.read_keys(row, slots, keys.data + row, keys.stride);
  }
};

struct ClearCells {
  MatrixView<float> out;
  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, out.columns); !at.done(); at.advance()) out(at.row, at.column) = 0;
  }
};

/// An item is a row and a column. The column after the last stands for the bias.
struct WriteShap {
  ShapWork work;
  const std::int32_t* features;
  Index width;  // the features and the bias
  InputView start;
  int output;
  Real mean;
  MatrixView<float> out;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const Index row = item % out.rows;
    const auto column = static_cast<std::int32_t>(item / out.rows), columns = work.tables.columns;
    const Index feature = column < columns ? features[column] : width - 1;
    const Index first = work.pairs ? (output * width + feature) * width : output * width;
    Real own = column < columns ? work.total(row, column) : start(row, output) + mean;
    for (std::int32_t other = 0; work.pairs && column < columns && other < columns; ++other) {
      if (other == column) continue;
      const Real half = work.total(row, work.tables.pair_cell(column, other)) * 0.5;
      out(row, first + features[other]) = half.to_float();
      own -= half;
    }
    out(row, first + feature) = own.to_float();
  }
};

/// Through this, a predictor calls the code for SHAP values without compiling it.
struct Explainer {
  virtual ~Explainer() = default;

  /// `start` has the margins before any tree. All is in backend memory.
  virtual void run(const RowSource& features, const InputView& start, TreeRange range, bool pairs,
                   const MatrixView<float>& out) const = 0;
};

template <Backend BackendT>
class Shap final : public Explainer {
 public:
  /// Blocks.
  Shap(DeviceContext<BackendT>& context, const Forest& forest, const Packing& packing)
      : Shap(context, forest, packing, ShapTables(forest.trees, packing)) {}

  void run(const RowSource& features, const InputView& start, TreeRange range, bool pairs,
           const MatrixView<float>& out) const override {
    context_->for_each_share(out.rows * out.columns, ClearCells{out});
    const ShapView tables = view();
    std::optional<Plan> own_plan;
    if (pairs || range.begin > 0 || range.end < tree_count_) own_plan.emplace(vectors_.plan(range, tables, pairs));
    const Plan& plan = own_plan ? *own_plan : usual_plan_;
    const Index cells = tables.cells(pairs), vector_cells = plan.empty() ? 0 : start.columns() * cells;
    HostArray<Selection> selections;
    Index most_parts = 0;
    for (const ShapTree* tree = trees_.begin(); length(selections) < start.columns();) {
      selections.push_back(select(tree, length(selections), range));
      most_parts = max(most_parts, parts_of(selections.back(), pairs, cells));
    }

    Buffer<Key, BackendT> keys(*context_);
    Buffer<Real, BackendT> sums(*context_), of_vectors(*context_);
    const Index step = rows_at_once(most_parts * cells + vector_cells, most_parts, plan.on_host.most_terms, out);
    for (Index first = 0; first < out.rows; first += step) {
      const Index rows = min(step, out.rows - first), stride = stride_for(rows, plan.empty());
      keys.reset(max<Index>(1, slots_.size()) * stride);
      if (!plan.empty()) context_->fill(keys.span(), 0);
      context_->for_each(rows, ReadKeys{features.slice(first, rows), slots_.span(), {keys.data(), stride}}, 256);
      of_vectors.reset(vector_cells * stride);
      context_->fill(of_vectors.span(), 0);
      if (!plan.empty()) vectors_.add(plan, tables, pairs, rows, {keys.data(), stride}, {of_vectors.data(), stride});
      for (int output = 0; output < start.columns(); ++output) {
        const Selection& selection = selections[output];
        const Index parts = parts_of(selection, pairs, cells);
        sums.reset(parts * cells * stride);
        ShapWork work{tables,
                      passes_.span().subspan(selection.first_pass, selection.passes),
                      rows,
                      parts,
                      levels_,
                      pairs,
                      {keys.data(), stride},
                      {sums.data(), stride}};
        if (!plan.empty()) work.of_vectors = {of_vectors.data() + output * cells * stride, stride};
        context_->fill(sums.span(), 0);
        if (parts > 0) ShapLoop<BackendT>::run(*context_, work);
        const Real mean = selection.mean + (plan.means.empty() ? 0 : plan.means[output]);
        context_->for_each(
            rows * (tables.columns + 1),
            WriteShap{work, features_.data(), width_, start.slice(first, rows), output, mean, out.slice(first, rows)},
            256);
      }
    }
  }

 private:
  using Plan = typename VectorShap<BackendT>::Plan;

  Shap(DeviceContext<BackendT>& context, const Forest& forest, const Packing& packing, ShapTables tables)
      : context_(&context),
        width_(forest.features + 1),
        levels_(tables.levels),
        trees_(std::move(tables.trees)),
        slots_(context, tables.slots),
        features_(context, tables.features),
        passes_(context, tables.passes),
        steps_(context, tables.steps),
        terms_(context, tables.terms),
        sets_(context, packing.bounds.sets()),
        vectors_(context, forest, packing, tables),
        tree_count_(length(forest.trees)),
        usual_plan_(vectors_.plan(TreeRange{0, tree_count_}, view(), false)) {}

  ShapView view() const {
    return {steps_.data(), terms_.data(), sets_.data(), static_cast<std::int32_t>(features_.size())};
  }

  struct Selection {
    Index first_pass = 0, passes = 0, steps = 0;
    Real mean = 0;
  };

  /// Moves past the output's trees, and adds up those of the range.
  Selection select(const ShapTree*& tree, Index output, TreeRange range) const {
    Selection selection;
    for (; tree != trees_.end() && tree->output == output; ++tree) {
      if (!holds_tree(range, tree->number)) continue;
      if (selection.passes == 0) selection.first_pass = tree->first_pass;
      selection.passes += tree->passes;
      selection.steps += tree->passes * tree->steps;
      selection.mean += tree->mean;
    }
    return selection;
  }

  /// A part has enough steps to pay for its sums. The parts fix the order of the additions, so their number must not
  /// depend on the rows or the backend.
  static Index parts_of(const Selection& selection, bool pairs, Index cells) {
    const Index work = selection.steps * (pairs ? 4 : 1);
    return min(std::clamp<Index>(work / (2 * cells + 256), 1, 64), selection.passes);
  }

  /// The distance between a row's cells. On a CPU it is an odd number of cache lines, so that they do not compete for
  /// one set of a cache.
  static Index stride_for(Index rows, bool only_scalars) {
    const Index padded = only_scalars ? rows : round_up(rows, VectorShap<BackendT>::stretch);
    if (padded < 256) return padded;
    return BackendT::memory == Memory::host ? round_up(padded, 16) + 8 : round_up(padded, 32);
  }

  /// Enough rows to fill a GPU, unless they are so wide that their scratch memory would far exceed the output. A CPU
  /// reads the `coefficients` of vector leaves many times, so those must stay in its cache.
  Index rows_at_once(Index cells, Index stacks, Index coefficients, const MatrixView<float>& out) const {
    constexpr bool host = BackendT::memory == Memory::host;
    const Index row_bytes = (cells + coefficients + 1) * Index{sizeof(Real)} + slots_.size() * Index{sizeof(Key)} +
                            stacks * ShapLoop<BackendT>::stack_bytes(*context_, levels_);
    const Index least = Index{host ? 32 : 256} << 20, most = Index{1} << 30;
    const Index fitting = divide_up(std::clamp(out.rows * out.columns * 4, least, most), row_bytes);
    if (host && coefficients > 0) return min(fitting, Tuning::cpu_coefficient_rows);
    return divide_up(out.rows, divide_up(out.rows, fitting));
  }

  DeviceContext<BackendT>* context_;
  Index width_, levels_;
  HostArray<ShapTree> trees_;
  Buffer<Slot, BackendT> slots_;
  Buffer<std::int32_t, BackendT> features_;
  Buffer<ShapPass, BackendT> passes_;
  Buffer<ShapStep, BackendT> steps_;
  Buffer<Quad, BackendT> terms_;
  Buffer<std::uint32_t, BackendT> sets_;
  VectorShap<BackendT> vectors_;
  Index tree_count_;
  Plan usual_plan_;  // for single features, in all the trees
};

}  // namespace hedgerow::inline v1::detail
