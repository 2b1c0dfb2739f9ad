// The search among categories on the CPU. Where the criterion has a ceiling, a vector loop passes over those that
// cannot be the best alone. `search_categories` chooses between this and the search that any backend can run.
#pragma once

#include <concepts>

#include <hedgerow/backend/vectors.hpp>
#include <hedgerow/tree/detail/split/category_search.hpp>
#include <hedgerow/tree/detail/split/cpu/gain_bound_filter.hpp>

namespace hedgerow::inline v1::detail {

/// The categorical features of one node, in turn. `scratch` has room for two lists.
template <class StatisticT, class CriterionT>
class CategoryScan {
  static constexpr int channels = StatisticT::channels;
  using Spread = typename Shrinkage<StatisticT>::Spread;

 public:
  CategoryScan(const SplitSearch<StatisticT, CriterionT>& search, Index node, Vectors vectors,
               const CandidateSets& sets, Index* scratch)
      : search_(search), node_(node), vectors_(vectors), sets_(sets), scratch_(scratch) {}

  /// Writes the split's set too.
  [[gnu::noinline]] Split<channels> operator()(Index feature, const FeatureCells<channels>& cells) const {
    const SingleThread group{};
    NodeCategories<SingleThread, StatisticT, CriterionT> categories(group, search_, node_, feature, cells, scratch_);
    Split<channels> best;
    if (categories.empty()) return best;
    CategorySearch<SingleThread, StatisticT, CriterionT> among(group, categories, search_.tracker(node_, feature));
    among.write_best(scan(among, categories), best, sets_.of(node_, feature),
                     scratch_ + category_list_room(search_.layout));
    return best;
  }

 private:
  static constexpr int batch = 64;

  Spread scan(CategorySearch<SingleThread, StatisticT, CriterionT>& search,
              const NodeCategories<SingleThread, StatisticT, CriterionT>&) const {
    return search.scan();
  }

  Spread scan(CategorySearch<SingleThread, StatisticT, CriterionT>& search,
              const NodeCategories<SingleThread, StatisticT, CriterionT>& categories) const
    requires HasCeiling<CriterionT, channels>
  {
    GainBoundFilter<StatisticT, CriterionT> filter(search_, node_);
    const Shrinkage<StatisticT> shrinkage = categories.shrinkage();
    Spread spread;
    for (Index first = 0; first < categories.count; first += batch) {
      const auto count = static_cast<int>(min<Index>(batch, categories.count - first));
      Totals<channels> cells[batch];
      constexpr Index stride = batch + LeftSums<channels>::lanes;
      std::int64_t room[channels * stride];
      const LeftSums<channels> others{room, stride, count, categories.total};
      for (int at = 0; at < count; ++at) {
        cells[at] = categories.cells[categories.mine[first + at]];
        others.set(at, categories.total - cells[at]);
      }
      others.pad();
      const bool promising = vectorised(vectors_, [&] {
        Spread sum;
        for (int at = 0; at < count; ++at) sum = sum + shrinkage.spread_of(cells[at]);
        spread = spread + sum;
        return filter.passes_any(others);
      });
      if (!promising) continue;
      for (int at = 0; at < count; ++at) search.try_alone(static_cast<int>(categories.mine[first + at]), cells[at]);
      filter.raise_to(search.best_gain_alone());
    }
    return spread;
  }

  const SplitSearch<StatisticT, CriterionT>& search_;
  Index node_;
  Vectors vectors_;
  CandidateSets sets_;
  Index* scratch_;
};

template <class StatisticT, class CriterionT>
struct ScanCategories {
  SearchCategories<StatisticT, CriterionT> job;
  Vectors vectors;

  void operator()(const SingleThread& group, Index item, Index* scratch) const {
    const auto [node, slot] = job.place_of(item);
    if (!job.begin(group, node, slot)) return;
    const CategoryScan<StatisticT, CriterionT> scan(job.search, node, vectors, job.sets, scratch);
    job.candidates[node * job.search.slots() + slot] =
        scan(job.search.limits.lists(node, slot), job.cells_of(node, slot));
  }
};

/// Follows the numeric search, and writes the candidates of the categorical features.
template <Loops Which, class BackendT, class StatisticT, class CriterionT>
void search_categories(DeviceContext<BackendT>& context, const SplitSearch<StatisticT, CriterionT>& search,
                       const Subtraction<StatisticT::channels>& pending, Split<StatisticT::channels>* candidates,
                       const CandidateSets& sets, Buffer<Index, BackendT>& scratch) {
  const SearchCategories<StatisticT, CriterionT> job{search, pending, candidates, sets};
  const Index items = length(search.nodes) * job.per_node();
  const Index room = 2 * category_list_room(search.layout);
  if constexpr (Which == Loops::tuned && std::same_as<BackendT, Cpu>) {
    for_each_with_scratch(context, items, ScanCategories<StatisticT, CriterionT>{job, context.backend().vectors()}, {},
                          room, scratch);
  } else {
    for_each_with_scratch(context, items, job, job.shape(), room, scratch);
  }
}

}  // namespace hedgerow::inline v1::detail
