// Where the cut rule leaves the bins of many features, in backend memory.
#pragma once

#include <span>
#include <vector>

#include <hedgerow/data/cuts.hpp>
#include <hedgerow/data/detail/cut_rule.hpp>

namespace hedgerow::inline v1::detail {

/// The bins of each of several features, in host memory.
struct BinLists {
  HostArray<BinStart> bins;
  std::vector<Index> starts;
  std::vector<int> counts;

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

  template <class Crew>
  HEDGEROW_HOST_DEVICE void write(const Crew& crew, Index feature, const CutRule<Crew>& rule, Edges edges) const {
    const int count = rule.write_bins(bins + starts[feature], marks + starts[feature], edges);
    if (crew.lane() == 0) counts[feature] = count;
  }
};

template <Backend B>
class FoundBins {
 public:
  /// A feature has no bins until they are written, and then no more than its `most_values` or than `bins`. Blocks.
  FoundBins(DeviceContext<B>& context, const std::vector<Index>& most_values, int bins)
      : context_(&context), counts_(context, length(most_values)) {
    for (const Index most : most_values) starts_.push_back(starts_.back() + lesser<Index>(most, bins));
    near_starts_ = Buffer(context, starts_);
    bins_.reset(starts_.back());
    marks_.reset(starts_.back());
    context.fill(counts_.span(), 0);
  }

  BinWriter writer() { return {near_starts_.data(), bins_.data(), marks_.data(), counts_.data()}; }

  /// Blocks.
  BinLists download() const {
    return {detail::download(*context_, bins_), starts_, context_->download(counts_.span())};
  }

 private:
  DeviceContext<B>* context_;
  std::vector<Index> starts_ = {0};
  Buffer<int, B> counts_;
  Buffer<Index, B> near_starts_{*context_};
  Buffer<BinStart, B> bins_{*context_};
  Buffer<ScaledWeight, B> marks_{*context_};
};

/// The cuts after the first, as Cuts takes them.
inline std::vector<float> inner_cuts(std::span<const BinStart> bins) {
  std::vector<float> cuts;
  cuts.reserve(bins.size());
  for (std::size_t bin = 1; bin < bins.size(); ++bin) cuts.push_back(bins[bin].value);
  return cuts;
}

/// A categorical feature has `levels`, and a numeric one its bins.
inline void add_feature(Cuts& cuts, int levels, std::span<const BinStart> bins) {
  levels > 0 ? cuts.add_categories(levels) : cuts.add_feature(inner_cuts(bins));
}

}  // namespace hedgerow::inline v1::detail
