// A copy by column of the features that trees split on most.
//
// Partitioning reads one code of each row. From long rows, memory delivers 64 bytes for each of those, which takes a
// GPU as long as the level's histograms. A copy of every column would double the page, but a few features make most
// splits.
#pragma once

#include <cstdint>
#include <span>

#include <hedgerow/data/page_view.hpp>
#include <hedgerow/model/forest.hpp>
#include <hedgerow/tree/parameters.hpp>

namespace hedgerow::inline v1::detail {

/// What training takes for each row beside its codes.
inline Index state_bytes_of(const Parameters& parameters, Index rows, bool has_weights, bool estimates_leaves) {
  constexpr Index always = 31;  // a label, a margin, a gradient, its integers, a place in the list, and two short ids
  constexpr Index fixed = Index{1} << 20;  // for the nodes, the cuts and the like
  const bool has_long_ids = parameters.max_depth == 0 || parameters.max_depth > 15;
  return always + divide_up(fixed, max<Index>(rows, 1)) + (has_weights ? 5 : 0) + (parameters.subsample < 1 ? 5 : 0) +
         (has_long_ids ? 4 : 0) + (estimates_leaves ? 4 : 0);
}

struct CacheColumn {
  CodeColumn from;
  std::int32_t offset, place;
  std::uint8_t* to;
  std::int32_t* places;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    const Index width = from.wide ? 2 : 1;
    for (Index byte = 0; byte < width; ++byte) to[row * width + byte] = from.first[row * from.stride + byte];
    if (row == 0) places[offset] = place;
  }
};

/// For one page at a time. A column is copied once reading it from the rows has cost as much as two copies, for as long
/// as there is room.
template <Backend BackendT>
class ColumnCache {
 public:
  explicit ColumnCache(DeviceContext<BackendT>& context) : context_(&context) {}

  /// Takes note of a tree that was grown on the page that it last saw.
  void note_splits(const Tree& tree) {
    if (reads_.empty() || !(tree.nodes[0].cover > 0)) return;
    for (const TreeNode& node : tree.nodes) {
      if (node.is_leaf() || reads_[node.feature] >= worth_a_copy) continue;
      reads_[node.feature] += node.cover / tree.nodes[0].cover;
      if (reads_[node.feature] >= worth_a_copy) wanted_.push_back(node.feature);
    }
  }

  /// The page with the columns that are worth having. `state_bytes` are what training takes for each row besides.
  PageView add_columns(PageView page, std::span<const FeatureBins> features, Index state_bytes) {
    if (page.edition != edition_ || page.by_row != codes_) begin_page(page, state_bytes);
    for (const std::int32_t feature : wanted_) copy(page, features[feature]);
    wanted_.clear();
    if (used_ == 0) return page;
    page.by_column = columns_.data();
    page.column_places = places_.data();
    return page;
  }

 private:
  static constexpr float worth_a_copy = 2;  // passes over all the rows

  /// The room is what the manual's bound on memory leaves.
  void begin_page(const PageView& page, Index state_bytes) {
    edition_ = page.edition;
    codes_ = page.by_row;
    const Index features = length(page.layout.features);
    const Index code_bytes = 2 * length(page.layout.stored) - page.layout.narrow_features;
    room_ = min(code_bytes * 5 / 4 + 64 - state_bytes - page.layout.row_bytes, Tuning::most_cached_columns);
    used_ = 0;
    wanted_.clear();
    reads_.resize(0);
    const bool suits = page.edition != 0 && !page.sparse() && page.by_column == nullptr &&
                       page.rows * page.layout.row_bytes >= Tuning::least_cached_page_bytes;
    if (suits && room_ > 0) reads_.resize(features);
  }

  void copy(const PageView& page, const FeatureBins& bins) {
    const Index width = bins.wide() ? 2 : 1, place = round_up(used_, width);
    if (place + width > room_) return;
    if (used_ == 0) {
      columns_.reset(room_ * page.rows);
      places_.reset(page.layout.row_bytes);
      context_->fill(places_.span(), -1);
    }
    context_->for_each(page.rows, CacheColumn{page.in_rows(bins), bins.offset, static_cast<std::int32_t>(place),
                                              columns_.data() + place * page.rows, places_.data()});
    used_ = place + width;
  }

  DeviceContext<BackendT>* context_;
  std::uint64_t edition_ = 0;
  const std::uint8_t* codes_ = nullptr;
  Index room_ = 0, used_ = 0;  // in bytes of each row
  HostArray<float> reads_;     // of each feature, in passes over all the rows. Empty if the page is not cached
  HostArray<std::int32_t> wanted_;
  Buffer<std::uint8_t, BackendT> columns_{*context_};
  Buffer<std::int32_t, BackendT> places_{*context_};
};

}  // namespace hedgerow::inline v1::detail
