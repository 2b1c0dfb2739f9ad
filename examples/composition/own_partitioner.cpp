// A row partitioner of one's own: it routes every row, and then sorts the rows by their nodes' ids.
#include <cstdio>

#include <hedgerow/testing/level.hpp>

#include "instances.hpp"
#include "table.hpp"

struct RouteRow {
  hr::PageView page;
  std::span<const hr::Route> routes;  // of the level whose ids begin at `first_id`
  const std::uint32_t* sets;
  std::uint32_t first_id, *ids, *keys, *rows;

  HEDGEROW_HOST_DEVICE void operator()(hr::Index row) const {
    const std::uint32_t node = ids[row] - first_id;  // which wraps around for a leaf of an earlier level
    if (node < routes.size() && routes[node].rule.splits()) {
      const hr::Route route = routes[node];
      const int code = page.code(row, page.layout.features[route.rule.feature]);
      const bool left = route.rule.sends_left(code, sets + node * page.layout.set_words);
      ids[row] = first_id + routes.size() + (left ? route.left : route.right);
    }
    keys[row] = ids[row] - (first_id + routes.size());  // its place in the next level, or a large number
    rows[row] = row;
  }
};

struct JoinSegment {
  const std::uint32_t* keys;  // in order
  std::span<hr::Segment> segments;

  HEDGEROW_HOST_DEVICE void operator()(hr::Index at) const {
    if (keys[at] >= segments.size()) return;
    if (at == 0 || keys[at - 1] != keys[at]) segments[keys[at]].begin = at;
    Backend::atomic_add(&segments[keys[at]].count, 1U);
  }
};

struct SortingPartitioner {
  hr::DeviceContext<Backend>& context;
  hr::Buffer<std::uint32_t, Backend> ids{context}, keys{context}, list{context};
  hr::Buffer<hr::Segment, Backend> segments{context};
  std::uint32_t first_id = 0;

  void reset(hr::Index count) {
    for (auto* buffer : {&ids, &keys, &list}) buffer->reset(count);
    context.fill(ids.span(), first_id = 0);
    split({}, {}, {.size = 1}, {});
  }
  void split(const hr::PageView& page, std::span<const hr::Route> routes, hr::NextLevel next,
             std::span<const std::uint32_t> sets) {
    context.for_each(ids.size(), RouteRow{page, routes, sets.data(), first_id, ids.data(), keys.data(), list.data()});
    context.sort(keys.span(), list.span());
    segments.reset(next.size);
    context.fill(segments.span(), {});
    context.for_each(ids.size(), JoinSegment{keys.data(), segments.span()});
    first_id += routes.size();
  }
  hr::NodeRows rows() { return {list.data(), segments.span()}; }
  hr::Positions positions() { return hr::Positions::of(ids.span()); }
};

struct SortingPartition {
  SortingPartitioner make(const hr::StageSetup<Backend>& setup) const { return {setup.context()}; }
};

int main() {
  hr::DeviceContext<Backend> context;
  hr::check_partition(context, SortingPartition{});
  const Table table(0, 5000);
  hr::Trainer mine{context, hr::SquaredError{}, {}, hr::Parts{.stages = hr::Stages{.partition = SortingPartition{}}}};
  hr::HistTrainer shipped{context, hr::SquaredError{}};
  std::printf("the same model: %s\n", mine.fit(table.dataset(), 10) == shipped.fit(table.dataset(), 10) ? "yes" : "no");
}

//> the same model: yes
