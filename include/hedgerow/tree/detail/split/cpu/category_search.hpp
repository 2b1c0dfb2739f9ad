// The search among categories on the CPU. Where the criterion has a ceiling, a vector loop passes over those that
// cannot be the best alone.
#pragma once

#include <concepts>

#include <hedgerow/backend/vectors.hpp>
#include <hedgerow/tree/detail/split/category_search.hpp>
#include <hedgerow/tree/detail/split/cpu/gain_bound_filter.hpp>

namespace hedgerow::inline v1::detail {

template <class StatisticT, class CriterionT>
class FilteredCategorySearch {
  static constexpr int channels = StatisticT::channels;
  using Spread = typename Shrinkage<StatisticT>::Spread;

 public:
  FilteredCategorySearch(const SearchCategories<StatisticT, CriterionT>& job, Vectors vectors)
      : job_(job), vectors_(vectors) {}

  void operator()(const SingleThread& group, Index item, Index* scratch) const {
    const Index node = job_.place_of(item).node, slot = job_.place_of(item).slot;
    if (!job_.begin(group, node, slot)) return;
    NodeCategories<SingleThread, StatisticT, CriterionT> categories = job_.list(group, node, slot, scratch);
    if (categories.empty()) return;
    CategorySearch<SingleThread, StatisticT, CriterionT> search(group, categories, job_.tracker(node, slot));
    job_.write_best(search, scan(search, categories, GainBoundFilter<StatisticT, CriterionT>(job_.search, node)), node,
                    slot, scratch);
  }

 private:
  static constexpr int batch = 64;

  Spread scan(CategorySearch<SingleThread, StatisticT, CriterionT>& search,
              const NodeCategories<SingleThread, StatisticT, CriterionT>& categories,
              GainBoundFilter<StatisticT, CriterionT> filter) const {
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

  SearchCategories<StatisticT, CriterionT> job_;
  Vectors vectors_;
};

/// Follows the numeric search, and writes the candidates of the categorical features.
template <Loops Which, class BackendT, class StatisticT, class CriterionT>
void search_categories(DeviceContext<BackendT>& context, const SplitSearch<StatisticT, CriterionT>& search,
                       const Subtraction<StatisticT::channels>& pending, Split<StatisticT::channels>* candidates,
                       const CandidateSets& sets, Buffer<Index, BackendT>& scratch) {
  const SearchCategories<StatisticT, CriterionT> job{search, pending, candidates, sets};
  const Index items = length(search.nodes) * job.per_node();
  if constexpr (Which == Loops::tuned && std::same_as<BackendT, Cpu> && HasCeiling<CriterionT, StatisticT::channels>) {
    for_each_with_scratch(context, items,
                          FilteredCategorySearch<StatisticT, CriterionT>(job, context.backend().vectors()), {},
                          2 * job.room(), scratch);
  } else {
    for_each_with_scratch(context, items, job, job.shape(), 2 * job.room(), scratch);
  }
}

}  // namespace hedgerow::inline v1::detail
