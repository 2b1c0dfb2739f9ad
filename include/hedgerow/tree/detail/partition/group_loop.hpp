// The partition loop for groups of threads. A group keeps the routes in its own memory, and counts its rows of each
// child there, so that one atomic takes their places in the list.
#pragma once

#include <cstdint>
#include <type_traits>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/tree/detail/partition/reference_loop.hpp>

namespace hedgerow::inline v1::detail {

/// A route with its feature's codes at hand.
struct LocalRoute {
  CodeColumn codes;  // null unless the rule is a threshold and the page is dense
  SplitRule rule;
  std::int32_t children[2];  // the right one first
};

/// An item is one of so many parts of the rows.
template <class BackendT>
struct PartitionRows {
  PartitionWork work;
  Index parts;
  std::uint32_t* list;

  /// For the routes, and a counter for each listed child.
  Index room() const {
    return length(work.routes) * Index{sizeof(LocalRoute) / sizeof(Index)} + divide_up(work.listed, 2);
  }

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index part) const {
    const Index nodes = length(work.routes);
    auto* const routes = reinterpret_cast<LocalRoute*>(group.own_memory());
    auto* const counters = reinterpret_cast<std::uint32_t*>(routes + nodes);
    for (Index node = group.lane(); node < nodes; node += ThreadGroup::lanes()) routes[node] = local_route(node);
    for (Index child = group.lane(); child < work.listed; child += ThreadGroup::lanes()) counters[child] = 0;
    group.wait();
    const Share all = even_part(work.rows(), part, parts);
    const Share rows{all.begin + group.lane(), all.end, ThreadGroup::lanes()};
    route_rows(rows, routes);
    if (work.listed == 0) return;
    for_each_listed<ThreadGroup>(rows, [&](std::uint32_t child, std::uint32_t) { group.count(counters[child]); });
    group.wait();
    for (Index at = group.lane(); at < 2 * nodes; at += ThreadGroup::lanes()) {
      if (routes[at / 2].rule.splits()) take_places(at / 2, routes[at / 2].children[at % 2], counters);
    }
    group.wait();
    for_each_listed<ThreadGroup>(
        rows, [&, to = list](std::uint32_t child, std::uint32_t row) { to[group.count(counters[child])] = row; });
  }

 private:
  HEDGEROW_HOST_DEVICE LocalRoute local_route(Index node) const {
    const Route route = work.routes[node];
    const bool is_simple = route.rule.splits() && route.rule.kind == SplitKind::threshold && !work.page.sparse();
    return {is_simple ? work.page.column(work.page.layout.features[route.rule.feature]) : CodeColumn{},
            route.rule,
            {route.right, route.left}};
  }

  HEDGEROW_HOST_DEVICE void route_rows(Share rows, const LocalRoute* routes) const {
    const PartitionWork local = work;  // no store can alias a local
    for (Index row = rows.begin; row < rows.end; row += rows.step) {
      const std::uint32_t id = local.from[row], node = id - local.first_id;  // wraps around for an earlier leaf
      if (node >= local.routes.size() || !routes[node].rule.splits()) {
        local.to.set(row, id);
        continue;
      }
      const LocalRoute& route = routes[node];
      const bool goes_left = route.codes.first == nullptr ? local.sends_left(node, row)
                                                          : route.rule.sends_left(route.codes[local.row_in_page(row)]);
      local.to.set(row, local.id_of_child(route.children[goes_left ? 1 : 0]));
    }
  }

  /// Turns the child's count into the place of the first of those rows.
  HEDGEROW_HOST_DEVICE void take_places(Index node, std::int32_t child, std::uint32_t* counters) const {
    if (!work.lists(child) || counters[child] == 0) return;
    const std::uint32_t earlier = BackendT::atomic_add(&work.children[child].count, counters[child]);
    counters[child] = work.place_in(node, child, earlier, counters[child]);
  }

  /// Calls `visit(child, row)`. A single thread is a CPU's, which would mispredict a branch for each row, so it first
  /// gathers the listed ones among many.
  template <class ThreadGroup, class Visit>
  HEDGEROW_HOST_DEVICE void for_each_listed(Share rows, Visit visit) const {
    constexpr Index at_once = ThreadGroup::is_single ? 256 : 1;
    const PartitionWork local = work;
    for (Index first = rows.begin; first < rows.end; first += at_once * rows.step) {
      std::uint32_t children[at_once], listed_rows[at_once];
      Index count = 0;
      for (Index row = first; row < min(first + at_once, rows.end); ++row) {
        children[count] = local.to[row] - local.id_of_child(0);  // wraps around for a leaf
        listed_rows[count] = static_cast<std::uint32_t>(row);
        count += Index{children[count] < local.listed} & Index{local.sampled == nullptr || local.sampled[row] != 0};
      }
      for (Index at = 0; at < count; ++at) visit(children[at], listed_rows[at]);
    }
  }
};

template <class BackendT>
class GroupPartitionLoop : public ReferencePartitionLoop<BackendT> {
 public:
  using ReferencePartitionLoop<BackendT>::ReferencePartitionLoop;

  /// Where the nodes are too many for a group's memory, few rows meet at any one's atomic.
  void run(const PartitionWork& work) {
    DeviceContext<BackendT>& context = this->context();
    const PartitionRows<BackendT> job{work, parts_for(work.rows(), group_limits(context)), this->list()};
    if (job.room() > group_limits(context).own_room) return ReferencePartitionLoop<BackendT>::run(work);
    if (work.listed > 0) context.fill(work.children, {});
    for_each_group(context, job.parts, job, GroupShape{.own_room = job.room()});
    if (work.listed > 0) context.for_each(length(work.routes), CloseSegments{work});
  }
};

template <class BackendT>
using PortablePartitionLoop =
    std::conditional_t<HasThreadGroups<BackendT>, GroupPartitionLoop<BackendT>, ReferencePartitionLoop<BackendT>>;

template <class BackendT>
class port::PartitionLoop : public PortablePartitionLoop<BackendT> {
 public:
  explicit PartitionLoop(DeviceContext<BackendT>& context) : PortablePartitionLoop<BackendT>(context) {}
};

}  // namespace hedgerow::inline v1::detail
