// Where the cut rule leaves the bins of many features, in backend memory.
#pragma once

#include <span>

#include <hedgerow/backend/detail/transfer.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/sketch/cut_rule.hpp>

namespace hedgerow::inline v1::detail {

/// The bins of each of several features, in host memory.
struct BinLists {
  HostArray<BinStart> bins;
  HostArray<Index> starts;
  HostArray<int> counts;

  Index features() const { return length(counts); }
  std::span<const BinStart> operator[](Index feature) const {
    return {bins.data() + starts[feature], static_cast<std::size_t>(counts[feature])};
  }
};

struct BinWriter {
  const Index* starts;
  BinStart* bins;
  ScaledWeight* marks;
  int* counts;

  template <class ThreadGroup>
  HEDGEROW_HOST_DEVICE void write(const ThreadGroup& group, Index feature, const CutRule<ThreadGroup>& rule,
                                  Edges edges) const {
    const int count = rule.write_bins(bins + starts[feature], marks + starts[feature], edges);
    if (group.lane() == 0) counts[feature] = count;
  }
};

template <Backend BackendT>
class FoundBins {
 public:
  /// A feature has no bins until they are written, and then no more than its `most_values` or than `bins`.
  FoundBins(DeviceContext<BackendT>& context, std::span<const Index> most_values, int bins)
      : context_(&context), counts_(context, length(most_values)) {
    for (const Index most : most_values) starts_.push_back(starts_.back() + min<Index>(most, bins));
    near_starts_ = queue_upload(context, starts_);
    bins_.reset(starts_.back());
    marks_.reset(starts_.back());
    context.fill(counts_.span(), 0);
  }

  BinWriter writer() { return {near_starts_.data(), bins_.data(), marks_.data(), counts_.data()}; }

  /// Blocks.
  BinLists download() const {
    BinLists lists{HostArray<BinStart>(bins_.size()), HostArray<Index>(), HostArray<int>(counts_.size())};
    for (const Index start : starts_) lists.starts.push_back(start);
    context_->copy(bins_.data(), bins_.size(), lists.bins.data());
    context_->copy(counts_.data(), counts_.size(), lists.counts.data());
    context_->synchronize();
    return lists;
  }

 private:
  DeviceContext<BackendT>* context_;
  HostArray<Index> starts_ = HostArray<Index>(1);
  Buffer<int, BackendT> counts_;
  Buffer<Index, BackendT> near_starts_{*context_};
  Buffer<BinStart, BackendT> bins_{*context_};
  Buffer<ScaledWeight, BackendT> marks_{*context_};
};

/// A categorical feature has `levels`, and a numeric one its bins.
inline void add_feature(Cuts& cuts, int levels, std::span<const BinStart> bins) {
  if (levels > 0) return cuts.add_categories(levels);
  HostArray<float> inner;
  for (std::size_t bin = 1; bin < bins.size(); ++bin) inner.push_back(bins[bin].value);
  cuts.add_feature({inner.data(), inner.size()});
}

}  // namespace hedgerow::inline v1::detail
