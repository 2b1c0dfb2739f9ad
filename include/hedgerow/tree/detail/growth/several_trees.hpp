// Growing several of a round's trees at once, as one level of nodes, so that they share a GPU's launches.
#pragma once

#include <span>
#include <utility>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/members.hpp>

namespace hedgerow::inline v1::detail {

template <class Worker>
concept InheritsSeveralTrees = requires {
  { declaring_class(&Worker::takes_several_trees) } -> PointsToOtherThan<Worker>;
};

template <class Worker>
concept MayTakeSeveralTrees = declares_takes_several_trees<Worker> && !InheritsSeveralTrees<Worker>;

template <class Worker>
bool takes_several_trees([[maybe_unused]] const Worker& worker) {
  if constexpr (MayTakeSeveralTrees<Worker>) {
    return worker.takes_several_trees();
  } else {
    return false;
  }
}

/// An item for each tree. A functor can carry it to a GPU as an argument, which is quicker than a separate upload.
template <class Item>
struct PerTree {
  Item items[Tuning::most_trees_together];

  HEDGEROW_HOST_DEVICE Item& operator[](Index tree) { return items[tree]; }
  HEDGEROW_HOST_DEVICE const Item& operator[](Index tree) const { return items[tree]; }
};

/// `make(tree)` for each tree. The items need no default, since the last one fills the places that are left.
template <class Make>
auto make_per_tree(Index trees, const Make& make) {
  return [&]<std::size_t... Place>(std::index_sequence<Place...>) {
    return PerTree<decltype(make(trees))>{{make(min<Index>(Place, trees - 1))...}};
  }(std::make_index_sequence<Tuning::most_trees_together>());
}

template <class Item>
struct StoreForTree {
  PerTree<Item> from;
  Item* to;
  HEDGEROW_HOST_DEVICE void operator()(Index tree) const { to[tree] = from[tree]; }
};

template <class Item, Backend BackendT>
void store(DeviceContext<BackendT>& context, const PerTree<Item>& items, Index trees, Buffer<Item, BackendT>& to) {
  to.reset(trees);
  context.for_each(trees, StoreForTree<Item>{items, to.data()});
}

}  // namespace hedgerow::inline v1::detail
