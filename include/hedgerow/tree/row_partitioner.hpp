// Which rows of a page are in which node.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include <hedgerow/data/ellpack_page.hpp>
#include <hedgerow/tree/detail/partition/check_routes.hpp>
#include <hedgerow/tree/detail/partition/cpu/loop.hpp>
#include <hedgerow/tree/detail/partition/group_loop.hpp>

namespace hedgerow::inline v1 {

/// The shape of the next level.
struct NextLevel {
  Index size = 0;  ///< At most twice the number of routes. A place that no route names has no rows.
  /// The rows of the first so many nodes will be asked for. They must include a child of every split; or none, if the
  /// tree ends here.
  Index listed = 0;
  /// A promise that the routes are sound. It saves their check, for which a GPU must be waited for.
  bool trusted = false;
};

// clang-format off
/// Keeps track of which node each row of one page is in, and moves the rows of a whole level at once. A node's *place*
/// is its number within its level. Its *id* counts on through all levels, from 0 at the root. Rows never leave their
/// rank. Views are of backend memory, and last until the next change.
///
///     // Puts every row in the root.
///     void reset(Index rows);
///     // Has a route for each place of the current level, and makes the next level current. Unless
///     // route.rule.splits(), a node's rows stay in it for good. Otherwise a row goes to the place route.left if
///     // route.rule.sends_left(code, set), and else to route.right. Here code is the row's for route.rule.feature, and
///     // set points to the node's page.layout.set_words words of sets.
///     void split(const PageView& page, std::span<const Route> routes, NextLevel next,
///                std::span<const std::uint32_t> sets);
///     // The rows of the root, or after a split those of at least the first next.listed places, in any order.
///     NodeRows rows();
///     // The id of each row's node.
///     Positions positions();
///
/// One member is optional, and only saves time.
///
///     // As reset, and from then on rows() leaves out the rows of weight zero.
///     void reset(Index rows, std::span<const float> weights);
template <class Partitioner>
concept PartitionsRows =
  requires(Partitioner partitioner, Index rows) { partitioner.reset(rows); } &&
  requires(Partitioner p, std::span<const Route> r, std::span<const std::uint32_t> sets) { p.split(PageView{}, r, NextLevel{}, sets); } &&
  requires(Partitioner partitioner) { { partitioner.rows() } -> std::same_as<NodeRows>; } &&
  requires(Partitioner partitioner) { { partitioner.positions() } -> std::same_as<Positions>; };
// clang-format on

/// Keeps the rows of one page by node, as PartitionsRows describes.
template <Backend BackendT, Loops Which = Loops::tuned>
class RowPartitioner {
 public:
  /// The context must outlive it.
  explicit RowPartitioner(DeviceContext<BackendT>& context) : context_(&context), loop_(context) {}

  /// Puts every row in the root. If there is a weight for each, those of zero get positions but are in no list.
  ///
  /// Several `trees` have a root each, and number their rows on from one to the next. The weights are then for all
  /// those rows, or the same for each tree.
  void reset(Index rows, std::span<const float> weights = {}, Index trees = 1);

  bool takes_several_trees() const { return decltype(loop_)::takes_several_trees; }  ///< As Stages describes.

  /// As PartitionsRows describes. A route that names a feature or a child that does not exist is an InputError.
  void split(const PageView& page, std::span<const Route> routes, NextLevel next,
             std::span<const std::uint32_t> sets = {});

  /// The rows of the current level's listed nodes.
  NodeRows rows() {
    return {first_id_ == 0 && sampled_.size() == 0 ? nullptr : loop_.list(), segments_.span().first(listed_), trees_};
  }

  /// The id of each row's node.
  Positions positions();

 private:
  /// Padded to a multiple of four rows, which a loop may read and write at once.
  Positions room_for(Index rows, int width) {
    Words& words = ids_[width / 2];
    words.reset(detail::divide_up(rows, 4) * width);
    return {rows, reinterpret_cast<std::uint8_t*>(words.data()), width};
  }

  using Words = Buffer<std::uint32_t, BackendT>;

  DeviceContext<BackendT>* context_;
  std::conditional_t<Which == Loops::tuned, detail::PartitionLoop<BackendT>, detail::ReferencePartitionLoop<BackendT>>
      loop_;
  std::array<Words, 3> ids_{Words(*context_), Words(*context_), Words(*context_)};  // for each width
  Positions positions_;
  Buffer<std::uint8_t, BackendT> sampled_{*context_};
  Buffer<Segment, BackendT> segments_{*context_}, children_{*context_};
  std::uint32_t first_id_ = 0;
  Index listed_ = 0, trees_ = 1;
};

// Defined apart, so that `extern template` keeps them from being compiled again.

template <Backend BackendT, Loops Which>
void RowPartitioner<BackendT, Which>::reset(Index rows, std::span<const float> weights, Index trees) {
  require(trees == 1 || (trees > 1 && trees < 128 && rows >= 4 && takes_several_trees()),
          "this partitioner cannot take ", trees, " trees of ", rows, " rows at once");
  const Index all_rows = trees * rows, given = detail::length(weights);
  require(all_rows <= EllpackPage<BackendT>::most_rows, "a page cannot have ", all_rows, " rows");
  require(given == 0 || given == rows || given == all_rows, "there are ", rows, " rows but ", given, " weights");
  context_->check_readable(weights.data(), "the weights");
  sampled_.reset(given == 0 ? 0 : detail::round_up(all_rows, 4));
  segments_.reset(trees);
  loop_.reserve(all_rows);
  const auto tree_rows = static_cast<std::uint32_t>(rows);
  context_->for_each(trees, detail::OpenRoot{tree_rows, given > 0 ? 0 : tree_rows, segments_.data()});
  if (given > 0) loop_.list_sample(detail::SampleWork{weights, tree_rows, segments_.span(), sampled_.data()});
  positions_ = room_for(all_rows, trees > 1 ? 1 : 0);
  if (trees > 1) context_->for_each(ids_[0].size(), detail::PutInRoots{tree_rows, ids_[0].data()});
  first_id_ = 0;
  listed_ = trees_ = trees;
}

template <Backend BackendT, Loops Which>
void RowPartitioner<BackendT, Which>::split(const PageView& page, std::span<const Route> routes, NextLevel next,
                                            std::span<const std::uint32_t> sets) {
  require(detail::length(sets) == detail::length(routes) * page.layout.set_words, routes.size(), " sets of ",
          page.layout.set_words, " words do not make ", sets.size());
  require(listed_ > 0, "the tree has ended or not begun: call reset");
  require(trees_ * page.rows == positions_.rows && detail::length(routes) == segments_.size(), "a level of ",
          segments_.size(), " nodes over ", positions_.rows, " rows was given ", routes.size(),
          " routes and a page of ", page.rows, " rows");
  require(next.listed >= 0 && next.listed <= next.size && next.size <= 2 * segments_.size(), routes.size(),
          " routes cannot lead to ", next.size, " nodes with ", next.listed, " listed");
  detail::check_readable(*context_, page);
  context_->check_readable(routes.data(), "the routes");
  context_->check_readable(sets.data(), "the sets");
  if (!next.trusted) detail::check_routes(*context_, page.layout, routes, next.size, next.listed);
  children_.reset(next.size);
  const Index ids = first_id_ + segments_.size() + next.size;
  int width = detail::max(positions_.width, 1);
  while (width < 4 && ids > Index{1} << 8 * width) width *= 2;
  const detail::PartitionWork work{.page = page,
                                   .routes = routes,
                                   .segments = segments_.data(),
                                   .children = children_.span(),
                                   .first_id = first_id_,
                                   .listed = static_cast<std::uint32_t>(next.listed),
                                   .from = positions_,
                                   .to = room_for(positions_.rows, width),
                                   .sets = sets.data(),
                                   .sampled = sampled_.size() > 0 ? sampled_.data() : nullptr,
                                   .trees = trees_};
  if (page.rows > 0) {
    loop_.run(work);
  } else {
    context_->fill(children_.span(), {});
  }
  positions_ = work.to;
  first_id_ = work.id_of_child(0);
  listed_ = next.listed;
  segments_.swap(children_);
}

template <Backend BackendT, Loops Which>
Positions RowPartitioner<BackendT, Which>::positions() {
  if (positions_.rows > 0) loop_.settle(positions_);
  return positions_;
}

}  // namespace hedgerow::inline v1
