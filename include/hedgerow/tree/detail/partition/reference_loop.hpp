// The reference partition loop: every row looks up its node's route.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/data/page_view.hpp>
#include <hedgerow/tree/nodes.hpp>

namespace hedgerow::inline v1::detail {

/// One level's move. Children divide their parent's range of the list: the one with the lower place fills it from the
/// front and the other from the back, so neither needs to know its size beforehand.
struct PartitionWork {
  PageView page;
  std::span<const Route> routes;
  const Segment* segments;
  std::span<Segment> children;
  std::uint32_t first_id, listed;
  Positions from, to;  // the same, unless the children's ids need more bytes
  const std::uint32_t* sets;
  const std::uint8_t* sampled;  // whether each row belongs in a list, or null if all do
  Index trees = 1;              // whose rows are numbered on from one to the next

  HEDGEROW_HOST_DEVICE Index rows() const { return trees * page.rows; }
  HEDGEROW_HOST_DEVICE Index row_in_page(Index row) const { return trees == 1 ? row : row % page.rows; }

  HEDGEROW_HOST_DEVICE std::uint32_t id_of_child(std::int32_t child) const {
    return first_id + static_cast<std::uint32_t>(routes.size()) + child;
  }
  HEDGEROW_HOST_DEVICE bool lists(std::int32_t child) const { return static_cast<std::uint32_t>(child) < listed; }

  HEDGEROW_HOST_DEVICE bool lists(std::int32_t child, Index row) const {
    return lists(child) && (sampled == nullptr || sampled[row] != 0);
  }

  HEDGEROW_HOST_DEVICE bool sends_left(Index node, Index row) const {
    const SplitRule rule = routes[node].rule;
    return rule.sends_left(page.code(row_in_page(row), page.layout.features[rule.feature]),
                           sets + node * page.layout.set_words);
  }

  /// Where `count` rows begin that join a child which has `earlier` rows.
  HEDGEROW_HOST_DEVICE std::uint32_t place_in(Index node, std::int32_t child, std::uint32_t earlier,
                                              std::uint32_t count) const {
    const Segment parent = segments[node];
    return child == min(routes[node].left, routes[node].right) ? parent.begin + earlier
                                                               : parent.begin + parent.count - earlier - count;
  }

  /// Writes the segments of both children of a node that splits, given the rows of the first, which is always listed.
  HEDGEROW_HOST_DEVICE void close_segments(Index node, std::uint32_t first_count) const {
    const Route route = routes[node];
    const Segment parent = segments[node];
    children[min(route.left, route.right)] = {parent.begin, first_count};
    children[max(route.left, route.right)] = {parent.begin + first_count, parent.count - first_count};
  }
};

struct OpenRoot {
  std::uint32_t tree_rows, count;
  Segment* roots;

  HEDGEROW_HOST_DEVICE void operator()(Index tree) const {
    roots[tree] = Segment{static_cast<std::uint32_t>(tree * tree_rows), count};
  }
};

/// Listing the rows of positive weight in each tree's root, which has none yet.
struct SampleWork {
  std::span<const float> weights;  // for all the trees' rows, or the same for each tree
  std::uint32_t tree_rows;
  std::span<Segment> roots;
  std::uint8_t* sampled;

  HEDGEROW_HOST_DEVICE const float* weights_of(Index tree) const {
    return weights.data() + (weights.size() == tree_rows ? 0 : tree * tree_rows);
  }
};

struct HasWeight {
  const float* weights;
  HEDGEROW_HOST_DEVICE std::uint32_t operator()(Index row) const { return weights[row] > 0 ? 1 : 0; }
};

/// Lists the rows of one tree's sample first, and the others after them.
struct ListSample {
  const std::uint32_t* earlier;  // the sampled rows before each row, and then in all
  std::uint32_t first, rows;
  Segment* root;
  std::uint8_t* sampled;
  std::uint32_t* list;

  HEDGEROW_HOST_DEVICE void operator()(Index item) const {
    const auto row = static_cast<std::uint32_t>(item);
    const std::uint32_t before = earlier[row], taken = earlier[row + 1] - before, size = earlier[rows];
    sampled[first + row] = static_cast<std::uint8_t>(taken);
    list[first + taken * before + (1 - taken) * (size + row - before)] = first + row;  // a branch would be mispredicted
    if (row == 0) root->count = size;
  }
};

/// Writes the ids of four rows at once, in a byte each.
struct PutInRoots {
  std::uint32_t tree_rows;
  std::uint32_t* ids;

  HEDGEROW_HOST_DEVICE void operator()(Index four) const {
    std::uint32_t word = 0;
    for (std::uint32_t k = 0; k < 4; ++k) word |= (4 * static_cast<std::uint32_t>(four) + k) / tree_rows << 8 * k;
    ids[four] = word;
  }
};

template <class BackendT>
struct RouteRow {
  PartitionWork work;
  std::uint32_t* list;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const std::uint32_t id = work.from[row], node = id - work.first_id;  // wraps around for a leaf of an earlier level
    if (node >= work.routes.size() || !work.routes[node].rule.splits()) return work.to.set(row, id);
    const std::int32_t child = work.sends_left(node, row) ? work.routes[node].left : work.routes[node].right;
    work.to.set(row, work.id_of_child(child));
    if (!work.lists(child, row)) return;
    list[work.place_in(node, child, BackendT::atomic_add(&work.children[child].count, 1U), 1)] =
        static_cast<std::uint32_t>(row);
  }
};

struct CloseSegments {
  PartitionWork work;

  HEDGEROW_HOST_DEVICE void operator()(Index node) const {
    const Route route = work.routes[node];
    if (route.rule.splits()) work.close_segments(node, work.children[min(route.left, route.right)].count);
  }
};

template <class BackendT>
class ReferencePartitionLoop {
 public:
  static constexpr bool takes_several_trees = true;

  explicit ReferencePartitionLoop(DeviceContext<BackendT>& context) : context_(&context) {}

  void reserve(Index rows) { list_.reset(rows); }

  void list_sample(const SampleWork& work) {
    earlier_.reset(work.tree_rows + 1);
    for (Index tree = 0; tree < length(work.roots); ++tree) {
      const auto first = static_cast<std::uint32_t>(tree * work.tree_rows);
      context_->exclusive_scan(work.tree_rows, HasWeight{work.weights_of(tree)}, earlier_.data());
      context_->for_each(work.tree_rows,
                         ListSample{earlier_.data(), first, work.tree_rows, &work.roots[tree], work.sampled, list()});
    }
  }

  void run(const PartitionWork& work) {
    if (work.listed > 0) context_->fill(work.children, {});
    context_->for_each(work.rows(), RouteRow<BackendT>{work, list()});
    if (work.listed > 0) context_->for_each(length(work.routes), CloseSegments{work});
  }

  /// Brings the positions up to date, which here they always are.
  void settle(const Positions&) {}

  std::uint32_t* list() { return list_.data(); }

 protected:
  DeviceContext<BackendT>& context() const { return *context_; }

 private:
  DeviceContext<BackendT>* context_;
  Buffer<std::uint32_t, BackendT> list_{*context_}, earlier_{*context_};
};

}  // namespace hedgerow::inline v1::detail
