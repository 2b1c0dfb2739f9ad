// Which rows of a page are in which node.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>

#include <hedgerow/data/ellpack_page.hpp>
#include <hedgerow/tree/detail/partition_cpu.hpp>

namespace hedgerow::inline v1 {

/// The shape of the next level.
struct NextLevel {
  Index size = 0;  ///< At most twice the number of routes. A place that no route names has no rows.
  /// The rows of the first so many nodes will be asked for. They must include a child of every split; or none, if the
  /// tree ends here.
  Index listed = 0;
};

/// Moves a whole level at once. Nodes have ids in the order of their levels and places, from 0 at the root. Rows never
/// leave their rank, so there is nothing to exchange. Views are of backend memory and last until the next change.
template <class P>
concept PartitionsRows = requires(P partitioner, PageView page, std::span<const Route> routes, NextLevel next,
                                  std::span<const std::uint32_t> sets) {
  partitioner.reset(page.rows);
  partitioner.split(page, routes, next, sets);
  { partitioner.rows() } -> std::same_as<NodeRows>;
  { partitioner.positions() } -> std::same_as<std::span<const std::uint32_t>>;
};

template <Backend B>
class RowPartitioner {
 public:
  explicit RowPartitioner(DeviceContext<B>& context)
      : context_(&context),
        loop_(context),
        positions_(context),
        sampled_(context),
        segments_(context),
        children_(context) {}

  /// Puts every row in the root. If there is a weight for each, those of zero get positions but are in no list.
  void reset(Index rows, std::span<const float> weights = {}) {
    detail::require(rows <= EllpackPage<B>::most_rows, "a page cannot have ", rows, " rows");
    detail::require(weights.empty() || detail::length(weights) == rows, "there are ", rows, " rows but ",
                    weights.size(), " weights");
    positions_.resize(rows + 1);  // room for the scan
    sampled_.resize(detail::length(weights));
    segments_.resize(1);
    loop_.reserve(rows);
    if (weights.empty()) {
      context_->fill(segments_.span(), {0, static_cast<std::uint32_t>(rows)});
    } else {
      context_->exclusive_scan(rows, detail::HasWeight{weights.data()}, positions_.data());
      context_->for_each(rows,
                         detail::ListSample{positions_.data(), rows, sampled_.data(), loop_.list(), segments_.data()});
    }
    positions_.resize(rows);
    loop_.reset(positions_.span(), segments_.data());
    first_id_ = 0;
    listed_ = 1;
  }

  /// Takes a route for each node of the current level. The rows of a node that does not split stay in it for good.
  /// `sets` is as the split evaluator writes it.
  void split(const PageView& page, std::span<const Route> routes, NextLevel next,
             std::span<const std::uint32_t> sets = {}) {
    detail::require(detail::length(sets) == detail::length(routes) * page.layout.set_words, routes.size(), " sets of ",
                    page.layout.set_words, " words do not make ", sets.size());
    detail::require(listed_ > 0, "the tree has ended or not begun: call reset");
    detail::require(page.rows == positions_.size() && detail::length(routes) == segments_.size(), "a level of ",
                    segments_.size(), " nodes over ", positions_.size(), " rows was given ", routes.size(),
                    " routes and a page of ", page.rows, " rows");
    detail::require(next.listed >= 0 && next.listed <= next.size && next.size <= 2 * segments_.size(), routes.size(),
                    " routes cannot lead to ", next.size, " nodes with ", next.listed, " listed");
    children_.resize(next.size);
    const detail::PartitionWork work{.page = page,
                                     .routes = routes,
                                     .segments = segments_.data(),
                                     .children = children_.data(),
                                     .first_id = first_id_,
                                     .listed = static_cast<std::uint32_t>(next.listed),
                                     .positions = positions_.data(),
                                     .sets = sets.data(),
                                     .sampled = sampled_.size() > 0 ? sampled_.data() : nullptr};
    if (next.listed > 0) context_->fill(children_.span(), {});
    if (page.rows > 0) loop_.run(work, level());
    if (next.listed > 0) context_->for_each(segments_.size(), detail::CloseSegments{work});
    first_id_ = work.id_of_child(0);
    listed_ = next.listed;
    segments_.swap(children_);
  }

  /// The rows of the current level's listed nodes.
  NodeRows rows() { return level().slice(0, listed_); }

  /// The id of each row's node.
  std::span<const std::uint32_t> positions() {
    if (positions_.size() > 0) loop_.settle(level(), first_id_, positions_.data());
    return positions_.span();
  }

 private:
  NodeRows level() { return {first_id_ == 0 && sampled_.size() == 0 ? nullptr : loop_.list(), segments_.span()}; }

  DeviceContext<B>* context_;
  detail::PartitionLoop<B> loop_;
  Buffer<std::uint32_t, B> positions_;
  Buffer<std::uint8_t, B> sampled_;
  Buffer<Segment, B> segments_, children_;
  std::uint32_t first_id_ = 0;
  Index listed_ = 0;
};

}  // namespace hedgerow::inline v1
