// Bringing the category sets of a tree's splits to the host.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/backend/detail/group/thread_group.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/tree/detail/growth/expansion.hpp>

namespace hedgerow::inline v1::detail {

/// std::popcount is not for devices. Compilers know this idiom.
HEDGEROW_HOST_DEVICE inline int count_bits(std::uint32_t word) {
  word -= word >> 1 & 0x55555555;
  word = (word & 0x33333333) + (word >> 2 & 0x33333333);
  return static_cast<int>(((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
}

/// Counts the categories in each set. An item is a set.
struct CountMembers {
  const std::uint32_t* bits;
  Index words;
  Index* sizes;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index set) const {
    const Index size = sum_up(group, words, [&](Index word) { return count_bits(bits[set * words + word]); }).total;
    if (group.lane() == 0) sizes[set] = size;
  }
};

/// Lists them in ascending order, from each set's place in `starts`. An item is a set.
struct ListMembers {
  const std::uint32_t* bits;
  Index words;
  const Index* starts;
  std::int32_t* codes;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void operator()(const ThreadGroup& group, Index set) const {
    if (starts[set] == starts[set + 1]) return;
    const std::uint32_t* const own = bits + set * words;
    std::int32_t* const list = codes + starts[set];
    const auto size_of = [&](Index word) { return count_bits(own[word]); };
    lay_out(group, words, size_of, [&](Index word, Index begin, Index end) {
      for (std::uint32_t left = own[word]; begin < end; ++begin, left &= left - 1)
        list[begin] = static_cast<std::int32_t>(32 * word + count_bits(~left & (left - 1)));
    });
  }
};

struct SizeOfSet {
  const Index* sizes;
  HEDGEROW_HOST_DEVICE Index operator()(Index set) const { return sizes[set]; }
};

/// The sets gather in backend memory as bits, so that a level need not wait for the host. Those of a deep tree take far
/// more memory than the few codes in each. So they come to the host as codes, and beyond a limit before the tree ends.
template <Backend BackendT>
class CategorySets {
 public:
  explicit CategorySets(DeviceContext<BackendT>& context) : context_(&context) {}

  /// `words` are those of one set.
  void begin_tree(Index words) {
    words_ = words;
    first_id_ = 0;
    bits_.reset(0);
    sets_.clear();
    owners_.clear();
  }

  /// Room for the sets of the next level's nodes, which lasts until the next call.
  std::span<std::uint32_t> add_level(Index nodes) {
    if (bits_.size() > Tuning::most_set_words) {
      measure();
      fetch();
    }
    bits_.extend(bits_.size() + nodes * words_);
    return bits_.span().last(nodes * words_);
  }

  void end_tree() {
    if (words_ > 0) measure();
  }

  /// Follows `end_tree`. Gives up the sets, and tells each split's record the place of its own. Blocks.
  std::vector<std::vector<std::int32_t>> take(HostArray<NodeRecord>& records) {
    if (words_ > 0) fetch();
    for (Index set = 0; set < length(owners_); ++set) {
      TreeNode& owner = records[owners_[set]].node;  // which stays a leaf if max_leaves had no room for its split
      if (!owner.is_leaf()) owner.categories = static_cast<std::int32_t>(set);
    }
    return std::move(sets_);
  }

 private:
  Index count() const { return bits_.size() / words_; }
  GroupShape shape() const { return GroupShape{.grain = divide_up(Tuning::simple_items_per_task, words_)}; }

  void measure() {
    sizes_.reset(count());
    starts_.reset(count() + 1);
    for_each_group(*context_, count(), CountMembers{bits_.data(), words_, sizes_.data()}, shape());
    context_->exclusive_scan(count(), SizeOfSet{sizes_.data()}, starts_.data());
  }

  void fetch() {
    const HostArray<Index> starts = download(*context_, starts_);
    if (const Index total = starts[count()]; total > 0) {
      codes_.reset(total);
      for_each_group(*context_, count(), ListMembers{bits_.data(), words_, starts_.data(), codes_.data()}, shape());
      if (length(fetched_) < total) fetched_.resize(total);
      context_->download(codes_.data(), total, fetched_.data());
    }
    for (Index set = 0; set < count(); ++set, ++first_id_) {
      if (starts[set] == starts[set + 1]) continue;
      sets_.emplace_back(fetched_.begin() + starts[set], fetched_.begin() + starts[set + 1]);
      owners_.push_back(first_id_);
    }
    bits_.reset(0);
  }

  DeviceContext<BackendT>* context_;
  Index words_ = 0, first_id_ = 0;  // of the node whose set begins the bits
  Buffer<std::uint32_t, BackendT> bits_{*context_};
  Buffer<Index, BackendT> sizes_{*context_}, starts_{*context_};
  Buffer<std::int32_t, BackendT> codes_{*context_};
  HostArray<std::int32_t> fetched_;
  std::vector<std::vector<std::int32_t>> sets_;
  HostArray<Index> owners_;  // the id of each set's node
};

}  // namespace hedgerow::inline v1::detail
