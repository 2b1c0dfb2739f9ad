// Where the cut rule leaves the bins of many features, in backend memory.
#pragma once

#include <span>

#include <hedgerow/backend/detail/transfer.hpp>
#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/sketch/cut_rule.hpp>

namespace hedgerow::inline v1::detail {

/// The bins of each of several features, in host memory.
struct BinLists {
  HostArray<float> values, shares;  // as in a BinStart. There may be no shares
  HostArray<Index> starts;
  HostArray<int> counts;

  Index features() const { return length(counts); }

  std::span<const float> of(const HostArray<float>& all, Index feature) const {
    return {all.data() + starts[feature], static_cast<std::size_t>(counts[feature])};
  }
  std::span<const float> operator[](Index feature) const { return of(values, feature); }
};

struct ExtractBinField {
  const BinStart* bins;
  bool is_share;
  float* out;
  HEDGEROW_HOST_DEVICE void operator()(Index bin) const { out[bin] = is_share ? bins[bin].below : bins[bin].value; }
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
  BinLists download(bool with_shares) const {
    BinLists lists{download_field(false), with_shares ? download_field(true) : HostArray<float>(), HostArray<Index>(),
                   detail::download(*context_, counts_)};
    for (const Index start : starts_) lists.starts.push_back(start);
    return lists;
  }

 private:
  HostArray<float> download_field(bool is_share) const {
    Buffer<float, BackendT> field(*context_, bins_.size());
    context_->for_each(bins_.size(), ExtractBinField{bins_.data(), is_share, field.data()});
    return detail::download(*context_, field);
  }

  DeviceContext<BackendT>* context_;
  HostArray<Index> starts_ = HostArray<Index>(1);
  Buffer<int, BackendT> counts_;
  Buffer<Index, BackendT> near_starts_{*context_};
  Buffer<BinStart, BackendT> bins_{*context_};
  Buffer<ScaledWeight, BackendT> marks_{*context_};
};

/// A categorical feature has `levels`, and a numeric one its bins.
inline void add_feature(Cuts& cuts, int levels, std::span<const float> bins) {
  if (levels > 0) return cuts.add_categories(levels);
  cuts.add_feature(bins.empty() ? bins : bins.subspan(1));
}

}  // namespace hedgerow::inline v1::detail
