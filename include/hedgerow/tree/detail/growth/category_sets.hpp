// Bringing the category sets of a tree's splits to the host.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/tree/detail/growth/expansion.hpp>

namespace hedgerow::inline v1::detail {

/// The sets gather in backend memory as bits, so that a level need not wait for the host. Those of a deep tree could
/// take far more memory than the few codes in each, so beyond a limit they are fetched and kept as codes.
template <Backend BackendT>
class CategorySets {
 public:
  explicit CategorySets(DeviceContext<BackendT>& context) : context_(&context), bits_(context) {}

  /// `words` are those of one set.
  void begin_tree(Index words) {
    words_ = words;
    codes_.resize(32 * words + 1);
    filled_words_.resize(words);
    first_id_ = 0;
    bits_.reset(0);
    sets_.clear();
    owners_.clear();
  }

  /// Room for the sets of the next level's nodes, which lasts until the next call.
  std::span<std::uint32_t> add_level(Index nodes) {
    if (bits_.size() > Tuning::most_set_words) fetch();
    bits_.extend(bits_.size() + nodes * words_);
    return bits_.span().last(nodes * words_);
  }

  /// Gives up the sets, and tells each split's record the place of its own. Blocks.
  std::vector<std::vector<std::int32_t>> take(HostArray<NodeRecord>& records) {
    if (words_ > 0) fetch();
    for (Index set = 0; set < length(owners_); ++set) {
      TreeNode& owner = records[owners_[set]].node;  // which stays a leaf if max_leaves had no room for its split
      if (!owner.is_leaf()) owner.categories = static_cast<std::int32_t>(set);
    }
    return std::move(sets_);
  }

 private:
  void fetch() {
    if (length(fetched_) < bits_.size()) fetched_.resize(bits_.size());
    context_->download(bits_.data(), bits_.size(), fetched_.data());
    for (Index first = 0; first < bits_.size(); first += words_, ++first_id_) {
      const Index count = list_codes(fetched_.data() + first);
      if (count == 0) continue;
      sets_.emplace_back(codes_.begin(), codes_.begin() + count);
      owners_.push_back(first_id_);
    }
    bits_.reset(0);
  }

  /// Returns their number. A deep node's set is sparse, so a loop over each word's bits would mispredict its end. The
  /// words that have any are listed first, without a branch, and most of those have only one or two.
  Index list_codes(const std::uint32_t* words) {
    std::int32_t* const filled = filled_words_.data();
    Index count = 0;
    for (Index at = 0; at < words_; ++at) {
      filled[count] = static_cast<std::int32_t>(at);
      count += static_cast<Index>(words[at] != 0);
    }
    std::int32_t* next = codes_.data();
    for (Index nth = 0; nth < count; ++nth) {
      std::uint32_t word = words[filled[nth]];
      do {
        for (int bit = 0; bit < 4; ++bit, word &= word - 1) {
          *next = 32 * filled[nth] + std::countr_zero(word | 1U << 31);
          next += static_cast<int>(word != 0);
        }
      } while (word != 0);
    }
    return next - codes_.data();
  }

  DeviceContext<BackendT>* context_;
  Index words_ = 0, first_id_ = 0;  // of the node whose set begins the bits
  Buffer<std::uint32_t, BackendT> bits_;
  HostArray<std::uint32_t> fetched_;
  HostArray<std::int32_t> codes_, filled_words_;  // room for one set
  std::vector<std::vector<std::int32_t>> sets_;
  HostArray<Index> owners_;  // the id of each set's node
};

}  // namespace hedgerow::inline v1::detail
