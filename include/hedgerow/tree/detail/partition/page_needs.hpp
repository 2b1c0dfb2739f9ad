// The part of a streamed page that a level needs: the columns that it splits on, and the rows that it lists.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/data/page_source.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// It is given a page, and some nodes' rows in it.
using ListedVisitor = FunctionRef<const PlacedPage&, const NodeRows&>;

/// An item is one of so many parts of a node's rows.
struct MarkRows {
  NodeRows rows;
  Index parts;
  std::uint8_t* flags;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index item) const {
    const Segment own = rows.segments[item / parts];
    const Share part = even_part(own.count, item % parts, parts);
    for (Index at = part.begin + group.lane(); at < part.end; at += ThreadGroup::lanes())
      flags[rows[static_cast<std::uint32_t>(own.begin + at)]] = 1;
  }
};

struct RowsOfNode {
  const Segment* segments;
  HEDGEROW_HOST_DEVICE Index operator()(Index node) const { return segments[node].count; }
};

template <Backend BackendT>
class PageNeeds {
 public:
  explicit PageNeeds(DeviceContext<BackendT>& context) : context_(&context) {}

  void begin_level(std::span<const Route> routes) {
    routes_ = routes;
    features_.clear();
  }

  /// The page with the codes of at least the features that the level splits on. `all` are the features, in host memory.
  /// It blocks for the level's first page that comes in parts.
  PageView with_split_features(const PlacedPage& page, std::span<const FeatureBins> all) {
    if (!page.comes_in_parts()) return page.whole().view;
    if (features_.empty()) {
      HostArray<bool> is_listed(all.size());
      for (const Route& route : download(*context_, routes_.data(), length(routes_))) {
        if (route.rule.splits() && !std::exchange(is_listed[route.rule.feature], true))
          features_.push_back(all[route.rule.feature]);
      }
    }
    return page.fetcher->with_features({features_.data(), features_.size()});
  }

  /// The page with the codes of at least these rows. It blocks for each page that comes in parts.
  PlacedPage with_rows(const PlacedPage& page, const NodeRows& rows) {
    if (!page.comes_in_parts() || rows.list == nullptr) return page.whole();
    const Index nodes = length(rows.segments), parts = divide_up(4 * Tuning::enough_groups, nodes);
    flags_.reset(page.view.rows);
    fill(*context_, flags_, 0);
    for_each_group(*context_, nodes * parts, MarkRows{rows, parts, flags_.data()}, GroupShape{.grain = 64});
    const Index count = context_->reduce(nodes, RowsOfNode{rows.segments.data()}, Plus{}, Index{0});
    return page.with(page.fetcher->with_rows(flags_.data(), count));
  }

 private:
  DeviceContext<BackendT>* context_;
  std::span<const Route> routes_;
  HostArray<FeatureBins> features_;  // that they split on, once a page has needed them
  Buffer<std::uint8_t, BackendT> flags_{*context_};
};

}  // namespace hedgerow::inline v1::detail
