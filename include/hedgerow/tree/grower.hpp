// One tree from gradients, a level at a time.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/model/detail/node_order.hpp>
#include <hedgerow/tree/detail/check_parameters.hpp>
#include <hedgerow/tree/detail/growth/category_sets.hpp>
#include <hedgerow/tree/detail/growth/constraints.hpp>
#include <hedgerow/tree/detail/growth/expansion.hpp>
#include <hedgerow/tree/detail/growth/leaf_limit.hpp>
#include <hedgerow/tree/detail/histogram/level_histograms.hpp>
#include <hedgerow/tree/detail/sampling/feature_sampler.hpp>
#include <hedgerow/tree/detail/sampling/row_sampler.hpp>
#include <hedgerow/tree/split_evaluator.hpp>

namespace hedgerow::inline v1 {

/// What may differ from one tree to the next.
struct TreeOptions {
  std::span<const float> weights = {};  ///< In backend memory, for each of the rank's rows; or empty for ones.
  std::span<const Index> row_ids = {};  ///< Likewise. They key the sample; without them, rows count through the ranks.
  Index round = 0;                      ///< With `tree` and the seed, it decides the samples of rows and features.
  Index tree = 0;                       ///< Its place in the round.
  std::optional<double> eta = {};       ///< Instead of the parameter.

  /// @cond the library's own
  const detail::Reliability* reliabilities = nullptr;  ///< For each feature, in backend memory.
  /// @endcond
};

/// `grow` is collective, blocks, and gives every rank the same tree. `add_leaf_values` then adds that tree to the
/// margins of all the rank's rows, sampled or not. Spans are of backend memory, with an entry for each of those rows.
template <class G, class B>
concept GrowsTrees = requires(G grower, const BinnedMatrix<B>& bins, std::span<const GradientPair> gradients,
                              TreeOptions options, std::span<float> margins) {
  { grower.grow(bins, gradients, options) } -> std::same_as<Tree>;
  grower.add_leaf_values(margins);
};

namespace detail {

inline void check_values(const Tree& tree) {
  for (const TreeNode& node : tree.nodes) {
    require(is_finite(node.value) && is_finite(node.base_weight), "a leaf's value is ", node.value,
            ": scale the labels down, lower eta, or raise lambda or set max_delta_step");
  }
}

}  // namespace detail

/// It takes all the parameters but max_bin, base_score, cat_encoding and num_parallel_tree, which are a trainer's.
template <Backend B, Statistic S = GradientAndHessian, Criterion<S::channels> C = NewtonGain>
class Grower {
  static constexpr int n = S::channels;

 public:
  /// Every rank gives the same parameters. The context must outlive it.
  explicit Grower(DeviceContext<B>& context, const Parameters& parameters = {}, S statistic = {}, C criterion = {},
                  const AnyCollective& collective = {})
      : team_(context, collective),
        parameters_(parameters),
        criterion_(criterion),
        row_sampler_(team_, parameters),
        quantiser_(context, statistic, collective),
        histograms_(team_, parameters.histogram_budget),
        evaluator_(context, detail::regularisation_of(parameters), criterion, collective),
        leaf_limit_(parameters) {
    detail::check_parameters(parameters);
  }

  /// Raises an InputError unless the constraints and feature weights fit these features. `grow` calls it if need be.
  void prepare(const BinLayout<B>& layout);

  /// Collective, and blocks. The tree's `output` is 0.
  Tree grow(const BinnedMatrix<B>& bins, std::span<const GradientPair> gradients, const TreeOptions& options = {});

  void add_leaf_values(std::span<float> margins);  ///< Adds the last tree to a margin for each of its rows.

  /// The memory that histograms take, which is the most that they have needed so far.
  Index histogram_bytes() const { return histograms_.bytes(); }

  /// @cond the library's own
  /// For each column of the bins, the feature that a criterion is told of. Blocks.
  void set_sources(const std::vector<std::int32_t>& features) { sources_ = Buffer(context(), features); }
  /// @endcond

 private:
  DeviceContext<B>& context() const { return team_.context(); }

  void begin_tree(const BinnedMatrix<B>& bins, std::span<const GradientPair> gradients, const TreeOptions& options) {
    for (const Index count : {detail::length(options.weights), detail::length(options.row_ids)}) {
      detail::require(count == 0 || count == bins.rows(), "there are ", bins.rows(), " rows but ", count,
                      " weights or ids");
    }
    detail::require(detail::length(gradients) == bins.rows(), "there are ", bins.rows(), " rows but ", gradients.size(),
                    " gradients");
    eta_ = options.eta.value_or(parameters_.eta);
    detail::check_amount("eta", eta_);
    if (features_ != detail::length(bins.layout().features())) prepare(bins.layout());

    const RandomKey random = RandomKey(parameters_.seed)[options.round][1 + options.tree];  // 0 is the objective's
    const std::span<const float> sample = row_sampler_.draw(options.weights, options.row_ids, gradients, random[0]);
    const std::span<const float> weights = sample.empty() ? options.weights : sample;
    quantiser_.quantise(gradients, weights, options.tree);
    // A leaf far lighter than lambda hardly moves.
    quantiser_.refine(gradients, weights, max(parameters_.min_child_weight, parameters_.lambda / 64));
    histograms_.begin_tree(bins, feature_sampler_.begin_tree(random[1]), feature_sampler_.per_node());
    noise_ = histograms_.layout().categorical.empty() ? nullptr : quantiser_.noise();
    fitted_noise_ = {options.reliabilities, &quantiser_.total()->values[S::weight]};
    constraints_.begin_tree();
    leaf_limit_.begin_tree();
    plant_root(bins, sample);
  }

  void plant_root(const BinnedMatrix<B>& bins, std::span<const float> sample) {
    while (partitioners_.size() < bins.pages().size()) partitioners_.emplace_back(context());
    while (partitioners_.size() > bins.pages().size()) partitioners_.pop_back();
    for (std::size_t p = 0; p < bins.pages().size(); ++p) {
      const Index rows = bins.pages()[p].rows(), weights = sample.empty() ? 0 : rows;
      partitioners_[p].reset(rows, sample.first(weights));
      sample = sample.subspan(weights);
    }
    nodes_.reset(1);
    context().for_each(1, detail::MakeRoot<n>{quantiser_.total(), nodes_.data()});
    records_.reset(0);
    category_sets_.begin_tree(histograms_.layout().set_words);
  }

  void find_splits(int depth, bool last) {
    const Index size = nodes_.size(), words = histograms_.layout().set_words;
    splits_.reset(size);
    sets_ = category_sets_.add_level(size);
    feature_sampler_.begin_level(depth);
    for (Index first = 0; first < size; first += histograms_.batch_nodes()) {
      const Index count = detail::min(histograms_.batch_nodes(), size - first);
      const std::span<const Node<n>> nodes = nodes_.span().subspan(first, count);
      const FeatureLists sampled = feature_sampler_.lists_for(nodes);
      const auto histograms =
          histograms_.build(partitioners_, quantiser_.rows(), quantiser_.low_words(), first, count, sampled);
      const SplitLimits limits{constraints_.narrow(sampled, first, count),
                               constraints_.directions(),
                               histograms_.listing(),
                               noise_,
                               sources_.size() > 0 ? sources_.data() : nullptr,
                               fitted_noise_};
      evaluator_.derive_and_evaluate(histograms_.layout(), quantiser_.scales(), nodes, histograms,
                                     splits_.span().subspan(first, count), sets_.subspan(first * words, count * words),
                                     limits, histograms_.pending(!last));
    }
  }

  /// Records the level, moves its rows, and makes its children the current level.
  void expand(const BinnedMatrix<B>& bins, bool last) {
    const Index size = nodes_.size(), pairs = padded() ? size : count_splits();
    const detail::RecordLeaf<S, C> leaf = record_level();
    detail::require(records_.size() + 2 * pairs <= INT32_MAX, "a tree has more than 2^31 nodes: lower max_depth");
    routes_.reset(size);
    children_.reset(2 * pairs);
    parents_.reset(pairs);
    context().for_each(size, detail::ExpandNode<S, C>{.leaf = leaf,
                                                      .layout = bins.layout().view(),
                                                      .directions = constraints_.directions(),
                                                      .splits = splits_.data(),
                                                      .earlier_splits = padded() ? nullptr : earlier_splits_.data(),
                                                      .size = static_cast<std::int32_t>(size),
                                                      .pairs = static_cast<std::int32_t>(pairs),
                                                      .first_child_id = static_cast<std::int32_t>(records_.size()),
                                                      .routes = routes_.data(),
                                                      .children = children_.data(),
                                                      .parents = parents_.data()});
    constraints_.descend(routes_.span(), 2 * pairs);
    const Index built = histograms_.descend(size, parents_.span());
    const NextLevel next{.size = 2 * pairs, .listed = last ? 0 : built};
    for (std::size_t p = 0; p < bins.pages().size(); ++p)
      partitioners_[p].split(bins.pages()[p].view(), routes_.span(), next, sets_);
    nodes_.swap(children_);
  }

  /// While a level is small, a lone device assumes that every node splits: padding costs less than asking, unless it
  /// would be sent to other ranks.
  bool padded() const {
    return B::memory == Memory::device && team_.alone() && !leaf_limit_.applies() && nodes_.size() <= 128;
  }

  /// Settles which nodes split, and returns their number. Blocks.
  Index count_splits() {
    const Index size = nodes_.size();
    const Index admitted = leaf_limit_.applies() ? apply_leaf_limit() : 0;
    earlier_splits_.reset(size + 1);
    context().exclusive_scan(size, detail::CountSplit<n>{splits_.data()}, earlier_splits_.data());
    return leaf_limit_.applies() ? admitted : context().download(earlier_splits_.data() + size);
  }

  Index apply_leaf_limit() {
    admitted_splits_ = detail::download(context(), splits_);
    const Index admitted = leaf_limit_.admit(detail::download(context(), nodes_), admitted_splits_);
    context().copy(admitted_splits_.data(), splits_.size(), splits_.data());
    return admitted;
  }

  /// Makes room for the current level's records.
  detail::RecordLeaf<S, C> record_level() {
    const Index first = records_.size();
    records_.extend(first + nodes_.size());
    return {criterion_,    detail::regularisation_of(parameters_),
            eta_,          quantiser_.scales(),
            nodes_.data(), records_.data() + first};
  }

  Tree finished_tree() {
    std::vector<TreeNode> nodes(records_.size());
    context().copy(records_.data(), records_.size(), nodes.data());
    context().synchronize();
    Tree grown = category_sets_.attach_to(std::move(nodes));
    if (leaf_limit_.applies()) {
      leaf_limit_.undo_surplus(grown.nodes);
      context().copy(grown.nodes.data(), records_.size(), records_.data());
      context().synchronize();
    }
    Tree tree = detail::in_canonical_order(grown);
    for (TreeNode& node : tree.nodes) node.value = node.is_leaf() ? node.value : 0;
    team_.on_all([&] { detail::check_values(tree); });
    return tree;
  }

  Team<B> team_;
  Parameters parameters_;
  C criterion_;
  double eta_ = 0;
  const Real* noise_ = nullptr;
  detail::FittedNoise fitted_noise_;
  Index features_ = 0;  // that it is prepared for

  detail::RowSampler<B> row_sampler_;
  detail::FeatureSampler<B> feature_sampler_{context()};
  detail::Constraints<B> constraints_{context()};
  Quantiser<B, S> quantiser_;
  detail::LevelHistograms<B, n> histograms_;
  SplitEvaluator<B, S, C> evaluator_;
  detail::LeafLimit leaf_limit_;
  detail::HostArray<Split<n>> admitted_splits_;        // kept while they are uploaded
  detail::HostArray<RowPartitioner<B>> partitioners_;  // one for each page

  Buffer<TreeNode, B> records_{context()};  // the levels so far, with their padding
  Buffer<Node<n>, B> nodes_{context()}, children_{context()};
  Buffer<Split<n>, B> splits_{context()};
  detail::CategorySets<B> category_sets_{context()};
  std::span<std::uint32_t> sets_;  // the current level's
  Buffer<Route, B> routes_{context()};
  Buffer<std::int32_t, B> earlier_splits_{context()}, parents_{context()}, sources_{context()};
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend B, Statistic S, Criterion<S::channels> C>
void Grower<B, S, C>::prepare(const BinLayout<B>& layout) {
  features_ = 0;
  detail::HostArray<int> levels;
  for (const FeatureBins& bins : layout.features()) levels.push_back(bins.categorical ? bins.codes - 1 : 0);
  detail::check_against_features(parameters_, levels, layout.feature_names());
  feature_sampler_ = detail::FeatureSampler<B>(context(), parameters_, detail::length(layout.features()));
  constraints_ = detail::Constraints<B>(context(), parameters_, detail::length(layout.features()));
  features_ = detail::length(layout.features());
}

template <Backend B, Statistic S, Criterion<S::channels> C>
Tree Grower<B, S, C>::grow(const BinnedMatrix<B>& bins, std::span<const GradientPair> gradients,
                           const TreeOptions& options) {
  begin_tree(bins, gradients, options);
  for (int depth = 0; nodes_.size() > 0; ++depth) {
    const bool last = depth + 1 == parameters_.max_depth;
    find_splits(depth, last);
    expand(bins, last);
    if (last) break;
  }
  context().for_each(nodes_.size(), record_level());
  return finished_tree();
}

template <Backend B, Statistic S, Criterion<S::channels> C>
void Grower<B, S, C>::add_leaf_values(std::span<float> margins) {
  Index rows = 0;
  for (RowPartitioner<B>& partitioner : partitioners_) rows += partitioner.positions().rows;
  detail::require(detail::length(margins) == rows, "the tree has ", rows, " rows, not ", margins.size());
  for (RowPartitioner<B>& partitioner : partitioners_) {
    const Positions positions = partitioner.positions();
    context().for_each_share(positions.rows, detail::AddLeafValue{records_.data(), positions, margins.data()});
    margins = margins.subspan(positions.rows);
  }
}

}  // namespace hedgerow::inline v1
