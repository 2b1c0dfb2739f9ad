// One tree from gradients, a level at a time.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/data/binned_matrix.hpp>
#include <hedgerow/tree/detail/category_sets.hpp>
#include <hedgerow/tree/detail/expansion.hpp>
#include <hedgerow/tree/histogram_builder.hpp>
#include <hedgerow/tree/quantiser.hpp>
#include <hedgerow/tree/row_partitioner.hpp>
#include <hedgerow/tree/split_evaluator.hpp>

namespace hedgerow::inline v1 {

/// `grow` is collective, blocks, and gives every rank the same tree. `add_leaf_values` then adds that tree to the
/// margins of the rows that it was grown on. Spans are of backend memory, with an entry for each of the rank's rows.
template <class G, class B>
concept GrowsTrees = requires(G grower, const BinnedMatrix<B>& bins, std::span<const GradientPair> gradients,
                              std::span<const float> weights, std::span<float> margins) {
  { grower.grow(bins, gradients, weights) } -> std::same_as<Tree>;
  grower.add_leaf_values(margins);
};

struct GrowerOptions {
  double eta = 0.3;
  int max_depth = 6;  ///< 0 is no limit.
  Regularisation regularisation = {};
  /// Histograms keep to this many bytes, or to two nodes' if that is more. It changes speed and never the tree.
  Index histogram_budget = Index{2} << 30;
};

namespace detail {

inline void check_options(const GrowerOptions& options) {
  const Regularisation& rules = options.regularisation;
  const std::pair<const char*, double> amounts[] = {{"eta", options.eta},
                                                    {"gamma", rules.gamma},
                                                    {"lambda", rules.lambda},
                                                    {"alpha", rules.alpha},
                                                    {"min_child_weight", rules.min_child_weight},
                                                    {"max_delta_step", rules.max_delta_step}};
  for (const auto& [name, value] : amounts) {
    require(value >= 0 && value <= largest_float, name, "=", value, " is out of range: use a finite number from 0");
  }
  require(options.max_depth >= 0, "max_depth=", options.max_depth,
          " is out of range: use 1 or more, or 0 for no limit");
  require(rules.max_cat_to_onehot >= 1, "max_cat_to_onehot=", rules.max_cat_to_onehot,
          " is out of range: use 1 or more");
  require(rules.max_cat_threshold >= 1, "max_cat_threshold=", rules.max_cat_threshold,
          " is out of range: use 1 or more");
  require(options.histogram_budget > 0, "histogram_budget=", options.histogram_budget, " is not a number of bytes");
}

}  // namespace detail

template <Backend B, Statistic S = GradientAndHessian, Criterion<S::channels> C = NewtonGain>
class Grower {
  static constexpr int n = S::channels;

 public:
  explicit Grower(DeviceContext<B>& context, const GrowerOptions& options = {}, S statistic = {}, C criterion = {},
                  const AnyCollective& collective = {})
      : context_(&context),
        options_(options),
        criterion_(criterion),
        asking_is_free_(B::memory == Memory::host || (collective.size() > 1 && !collective.traits().stream_ordered)),
        quantiser_(context, statistic, collective),
        builder_(context, collective),
        evaluator_(context, options.regularisation, criterion) {
    detail::check_options(options);
  }

  /// `weights` is empty for ones.
  Tree grow(const BinnedMatrix<B>& bins, std::span<const GradientPair> gradients, std::span<const float> weights = {}) {
    detail::require(detail::length(gradients) == bins.rows(), "there are ", bins.rows(), " rows but ", gradients.size(),
                    " gradients");
    quantiser_.quantise(gradients, weights);
    plant_root(bins);
    for (int depth = 1; nodes_.size() > 0; ++depth) {
      find_splits(bins);
      const bool last = depth == options_.max_depth;
      expand(bins, last);
      if (last) break;
    }
    context_->for_each(nodes_.size(), record_level());
    return finished_tree();
  }

  void add_leaf_values(std::span<float> margins) {
    Index rows = 0;
    for (RowPartitioner<B>& partitioner : partitioners_) rows += detail::length(partitioner.positions());
    detail::require(detail::length(margins) == rows, "the tree has ", rows, " rows, not ", margins.size());
    for (RowPartitioner<B>& partitioner : partitioners_) {
      const auto positions = partitioner.positions();
      context_->for_each(detail::length(positions),
                         detail::AddLeafValue{records_.data(), positions.data(), margins.data()});
      margins = margins.subspan(positions.size());
    }
  }

 private:
  /// While a level is this small, a device assumes that every node splits: padding costs less than asking.
  static constexpr Index most_unasked_nodes = 128;

  void plant_root(const BinnedMatrix<B>& bins) {
    while (partitioners_.size() < bins.pages().size()) partitioners_.emplace_back(*context_);
    while (partitioners_.size() > bins.pages().size()) partitioners_.pop_back();
    for (std::size_t p = 0; p < bins.pages().size(); ++p) partitioners_[p].reset(bins.pages()[p].rows());
    nodes_.resize(1);
    context_->for_each(1, detail::MakeRoot<n>{quantiser_.total(), nodes_.data()});
    records_.resize(0);
    category_sets_ = {};
    cells_ = bins.layout().view().cells;
    subtracting_ = false;
  }

  /// How many nodes' histograms fit in half of the budget. The other half is for their parents'.
  Index nodes_in_budget() const {
    return detail::greater<Index>(1, options_.histogram_budget / 2 / (cells_ * Index{sizeof(Totals<n>)}));
  }

  /// A level that does not fit in the budget is taken in batches, with every histogram built from rows.
  void find_splits(const BinnedMatrix<B>& bins) {
    const Index size = nodes_.size();
    const Index words = bins.layout().view().set_words;
    splits_.resize(size);
    sets_.resize(size * words);
    histograms_.swap(parent_histograms_);
    for (Index first = 0; first < size; first += nodes_in_budget()) {
      const Index count = detail::lesser(nodes_in_budget(), size - first);
      histograms_.resize(count * cells_);
      const auto built = histograms_.span().first((subtracting_ ? count / 2 : count) * cells_);
      build(bins, first, built);
      if (subtracting_) {
        builder_.subtract(parent_histograms_.span(), parents_.span(), built, histograms_.span().last(built.size()));
      }
      evaluator_.evaluate(bins.layout().view(), quantiser_.scales(), nodes_.span().subspan(first, count),
                          histograms_.span(), splits_.span().subspan(first, count),
                          sets_.span().subspan(first * words, count * words));
    }
    if (words > 0) category_sets_.add_level(records_.size(), context_->download(sets_.span()), words);
  }

  void build(const BinnedMatrix<B>& bins, Index first_node, std::span<Totals<n>> histograms) {
    builder_.clear(histograms);
    auto values = quantiser_.rows();
    for (std::size_t p = 0; p < bins.pages().size(); ++p) {
      const PageView page = bins.pages()[p].view();
      const NodeRows rows = partitioners_[p].rows().slice(first_node, detail::length(histograms) / cells_);
      builder_.add(page, values.first(page.rows), rows, histograms);
      values = values.subspan(page.rows);
    }
    builder_.merge_ranks(histograms);
  }

  /// Records the level, moves its rows, and makes its children the current level.
  void expand(const BinnedMatrix<B>& bins, bool last) {
    const Index size = nodes_.size(), pairs = count_splits();
    const detail::RecordLeaf<S, C> leaf = record_level();
    detail::require(records_.size() + 2 * pairs <= INT32_MAX, "a tree has more than 2^31 nodes: lower max_depth");
    routes_.resize(size);
    children_.resize(2 * pairs);
    parents_.resize(pairs);
    context_->for_each(size, detail::ExpandNode<S, C>{.leaf = leaf,
                                                      .layout = bins.layout().view(),
                                                      .splits = splits_.data(),
                                                      .earlier_splits = earlier_splits_.data(),
                                                      .size = static_cast<std::int32_t>(size),
                                                      .pairs = static_cast<std::int32_t>(pairs),
                                                      .first_child_id = static_cast<std::int32_t>(records_.size()),
                                                      .routes = routes_.data(),
                                                      .children = children_.data(),
                                                      .parents = parents_.data()});
    subtracting_ = detail::greater(size, 2 * pairs) <= nodes_in_budget();
    const NextLevel next{.size = 2 * pairs, .listed = last ? 0 : subtracting_ ? pairs : 2 * pairs};
    for (std::size_t p = 0; p < bins.pages().size(); ++p)
      partitioners_[p].split(bins.pages()[p].view(), routes_.span(), next, sets_.span());
    nodes_.swap(children_);
  }

  /// An upper bound, and the same on every rank.
  Index count_splits() {
    const Index size = nodes_.size();
    earlier_splits_.resize(size + 1);
    context_->exclusive_scan(size, detail::CountSplit<n>{splits_.data()}, earlier_splits_.data());
    if (!asking_is_free_ && size <= most_unasked_nodes) return size;
    return context_->download(earlier_splits_.span().last(1))[0];
  }

  /// Makes room for the current level's records.
  detail::RecordLeaf<S, C> record_level() {
    const Index first = records_.size();
    records_.extend(first + nodes_.size());
    return {criterion_,          options_.regularisation, options_.eta,
            quantiser_.scales(), nodes_.data(),           records_.data() + first};
  }

  Tree finished_tree() {
    quantiser_.check();
    Tree tree = detail::in_canonical_order(std::move(category_sets_).attach_to(context_->download(records_.span())));
    for (const TreeNode& node : tree.nodes) {
      detail::require(is_finite(node.value) && is_finite(node.base_weight), "a leaf's value is ", node.value,
                      ": scale the labels down, lower eta, or raise lambda or set max_delta_step");
    }
    return tree;
  }

  DeviceContext<B>* context_;
  GrowerOptions options_;
  C criterion_;
  bool asking_is_free_;  // whether the host waits for each level anyway
  Quantiser<B, S> quantiser_;
  HistogramBuilder<B, n> builder_;
  SplitEvaluator<B, S, C> evaluator_;
  std::vector<RowPartitioner<B>> partitioners_;  // one for each page

  Buffer<TreeNode, B> records_{*context_};  // the levels so far, with their padding
  Buffer<Node<n>, B> nodes_{*context_}, children_{*context_};
  Buffer<Totals<n>, B> histograms_{*context_}, parent_histograms_{*context_};
  Buffer<Split<n>, B> splits_{*context_};
  Buffer<std::uint32_t, B> sets_{*context_};
  detail::CategorySets category_sets_;
  Buffer<Route, B> routes_{*context_};
  Buffer<std::int32_t, B> earlier_splits_{*context_}, parents_{*context_};
  Index cells_ = 0;
  bool subtracting_ = false;  // whether the second half of the level is derived from the first
};

}  // namespace hedgerow::inline v1
