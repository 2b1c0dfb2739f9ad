// Cuts in backend memory, with each feature's place in a page's row and in a histogram.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <hedgerow/backend/detail/transfer.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/detail/wrapping.hpp>
#include <hedgerow/data/cuts.hpp>

namespace hedgerow::inline v1 {

/// A feature's codes, and their place in a histogram.
struct alignas(16) FeatureBins {
  Index first_cell = 0;          ///< A histogram's cell for code c is first_cell + c.
  std::int32_t codes : 31 = 0;   ///< The number of bins, plus one for missing values.
  bool categorical : 1 = false;  ///< Then a category's code here is one more than its code in the data.

  std::int32_t offset = 0;  ///< Of its code in a dense row, in bytes.

  /// Whether a code takes two bytes.
  HEDGEROW_HOST_DEVICE bool wide() const { return codes > 256; }

  /// @cond the library's own
  /// 0 for a feature of one byte, and one more for each further factor of four in its codes.
  int width_class() const { return wide() ? (static_cast<int>(std::bit_width(codes - 1U)) - 7) / 2 : 0; }

  /// A category's code needs no search. A value that is none gets the first's, and fails the check that follows.
  HEDGEROW_HOST_DEVICE unsigned code_of_category(float value) const {
    if (detail::is_missing(value)) return 0;
    return value >= 0 && value < static_cast<float>(codes - 1) ? static_cast<unsigned>(value) + 1 : 1;
  }
  /// @endcond
};

namespace detail {

/// Features of about as many codes, which lie together in a row. A GPU chooses a kernel for each class.
struct WidthClass {
  static constexpr int count = 5;
  std::int32_t end = 0;  // among the stored features
  std::int32_t most_codes = 0;
};

}  // namespace detail

/// The features of a page, for a functor to read.
struct LayoutView {
  std::span<const FeatureBins> features;
  Index cells = 0;       ///< The length of one node's histogram.
  Index most_codes = 0;  ///< The number of codes of the feature that has most.
  Index set_words = 0;   ///< The 32-bit words in a set that has a bit for each category of the feature with the most.
  Index row_bytes = 0;   ///< The length of a row in a dense page.

  /// 0 for a missing value.
  HEDGEROW_HOST_DEVICE unsigned code_of(float value, const FeatureBins& feature) const {
    const float values[1] = {value};
    unsigned codes[1];
    find_codes(values, feature, codes);
    return codes[0];
  }

  /// The same as `code_of(0, feature)`, without a search.
  HEDGEROW_HOST_DEVICE int code_of_zero(const FeatureBins& feature) const {
    return static_cast<int>(cuts[feature.first_cell]);
  }

  /// The threshold that sends the present values with codes up to `code` to the left.
  HEDGEROW_HOST_DEVICE float threshold_after(int code, const FeatureBins& feature) const {
    return detail::value_of(cuts[feature.first_cell + code + 1]);
  }

  /// @cond the library's own
  // Each feature has the width that its own bins need. A row holds them in the order of their classes.
  std::span<const FeatureBins> stored;  ///< Those that have codes, in the order of a row.
  /// For each cell, the key of the lowest value in its bin. That of code 0 has the code of the value zero instead.
  const detail::Key* cuts = nullptr;
  Index narrow_features = 0;
  Index most_numeric_codes = 0;
  Index short_features = 0;  ///< Numeric, with at most Tuning::few_codes_for_warp.
  detail::WidthClass classes[detail::WidthClass::count] = {};
  std::span<const std::int32_t> categorical;  ///< The indices of the categorical features.

  /// Halves the `range` codes from `code` that a key may have. It does not branch on the key, so a CPU has nothing to
  /// mispredict and a warp stays together.
  HEDGEROW_HOST_DEVICE unsigned search_step(const FeatureBins& feature, detail::Key key, unsigned code,
                                            unsigned range) const {
    const detail::Key* middle = cuts + feature.first_cell + range / 2;
    return code + (range / 2 & (0U - static_cast<unsigned>(middle[code] <= key)));
  }

  /// Bins several values of a feature at once. Each step of a search waits for a load, so they go side by side.
  template <int Count>
  HEDGEROW_HOST_DEVICE void find_codes(const float (&values)[Count], const FeatureBins& feature,
                                       unsigned (&codes)[Count]) const {
    if (feature.categorical) {
      for (int i = 0; i < Count; ++i) codes[i] = feature.code_of_category(values[i]);
      return;
    }
    detail::Key keys[Count];
    for (int i = 0; i < Count; ++i) {
      keys[i] = detail::key_of(values[i]);
      codes[i] = 1;
    }
    for (unsigned range = feature.codes - 1; range > 1; range -= range / 2) {
      for (int i = 0; i < Count; ++i) codes[i] = search_step(feature, keys[i], codes[i], range);
    }
    for (int i = 0; i < Count; ++i) codes[i] *= static_cast<unsigned>(!detail::is_missing(values[i]));
  }
  /// @endcond
};

namespace detail {

/// Gives the features that have codes their cells and bytes, and the view its sizes. Returns them in a row's order.
inline HostArray<FeatureBins> arrange(std::span<FeatureBins> features, LayoutView& view) {
  view.cells = view.most_codes = view.most_numeric_codes = view.short_features = 0;
  for (FeatureBins& feature : features) feature.first_cell = std::exchange(view.cells, view.cells + feature.codes);
  HostArray<FeatureBins> stored;
  Index bytes = 0;
  for (int number = 0; number < WidthClass::count; ++number) {
    const Index width = number == 0 ? 1 : 2;
    WidthClass& members = view.classes[number] = {};
    for (FeatureBins& feature : features) {
      if (feature.codes == 0 || feature.width_class() != number) continue;
      bytes = round_up(bytes, width) + width;
      feature.offset = static_cast<std::int32_t>(bytes - width);
      stored.push_back(feature);
      members.most_codes = max<std::int32_t>(members.most_codes, feature.codes);
      if (!feature.categorical) view.most_numeric_codes = max<Index>(view.most_numeric_codes, feature.codes);
      if (!feature.categorical && feature.codes <= Tuning::few_codes_for_warp) ++view.short_features;
    }
    members.end = static_cast<std::int32_t>(stored.size());
    view.most_codes = max<Index>(view.most_codes, members.most_codes);
    if (width == 1) view.narrow_features = bytes;
  }
  // A GPU thread loads 16 bytes at once, and its memory delivers 32.
  view.row_bytes = bytes <= 16 ? 16 : round_up(bytes, 32);
  return stored;
}

/// Where the codes of a dense row end, rounded up to an even number of bytes.
HEDGEROW_HOST_DEVICE inline Index end_of_codes(const LayoutView& layout) {
  return round_up(layout.narrow_features, 2) + 2 * (length(layout.stored) - layout.narrow_features);
}

/// Finds the feature and the code of each cell that it is given. The cells must come in ascending order.
struct CellOwner {
  std::span<const FeatureBins> features;
  Index feature = -1, first_cell = 0, end_cell = 0;

  HEDGEROW_HOST_DEVICE Index code_of(Index cell) {
    if (cell >= end_cell) {
      const auto is_reached = [&, this](Index at) { return features[at].first_cell <= cell; };
      feature = partition_point(feature + 1, length(features), is_reached) - 1;
      first_cell = features[feature].first_cell;
      end_cell = first_cell + features[feature].codes;
    }
    return cell - first_cell;
  }
};

/// Writes LayoutView::cuts. An item is a cell, and `cuts` has a value for each but those of code 0.
struct KeyCuts {
  std::span<const FeatureBins> features;
  const float* cuts;
  Key* keys;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    CellOwner owner{features};
    for (Index cell = share.begin; cell < share.end; cell += share.step) {
      const Index code = owner.code_of(cell);
      const float* own = cuts + owner.first_cell - owner.feature;
      const auto is_at_most_zero = [&](Index bin) { return key_of(own[bin]) <= key_of(0.0F); };
      keys[cell] = code > 0 ? key_of(own[code - 1])
                            : static_cast<Key>(partition_point(0, owner.end_cell - cell - 1, is_at_most_zero));
    }
  }
};

inline HostArray<std::int32_t> list_categorical(std::span<const FeatureBins> features) {
  HostArray<std::int32_t> categorical;
  for (std::int32_t feature = 0; feature < length(features); ++feature) {
    if (features[feature].categorical) categorical.push_back(feature);
  }
  return categorical;
}

}  // namespace detail

/// Copies share the memory, which never changes.
template <Backend BackendT>
class BinLayout {
 public:
  /// The names are for messages. Blocks.
  BinLayout(DeviceContext<BackendT>& context, const Cuts& cuts, std::vector<std::string> feature_names = {}) {
    require(cuts.features() > 0 && cuts.features() <= Cuts::most_features, "the cuts have ", cuts.features(),
            " features: a page needs 1 to ", Cuts::most_features);
    detail::HostArray<FeatureBins> features(cuts.features());
    for (Index feature = 0; feature < cuts.features(); ++feature) {
      const Index bins = detail::length(cuts[feature]);
      features[feature].codes = static_cast<std::int32_t>(bins + 1) & 0x1ffff;  // the mask only shows that it fits
      features[feature].categorical = cuts.categorical(feature);
      if (cuts.categorical(feature)) view_.set_words = detail::max(view_.set_words, detail::divide_up(bins, 32));
    }
    detail::HostArray<FeatureBins> stored = detail::arrange(features, view_);
    const bool in_order = view_.narrow_features == cuts.features();  // then one list serves as both
    if (in_order) stored = {};
    const detail::HostArray<std::int32_t> categorical = detail::list_categorical(features);
    Buffer<FeatureBins, BackendT> near_features = detail::queue_upload(context, features);
    Buffer<detail::Key, BackendT> keys(context, view_.cells);
    Buffer<float, BackendT> copy(context);
    const InputView values =
        detail::resident(context, row_major(cuts.of_all_features().data(), cuts.total_bins(), 1), copy);
    context.for_each_share(
        keys.size(), detail::KeyCuts{near_features.span(), static_cast<const float*>(values.data()), keys.data()});
    owner_ = detail::share(Storage{std::move(near_features), detail::queue_upload(context, stored), std::move(keys),
                                   detail::queue_upload(context, categorical), std::move(features),
                                   std::move(feature_names)});
    context.synchronize();
    storage_ = static_cast<const Storage*>(owner_.get());
    view_.features = storage_->features.span();
    view_.stored = in_order ? view_.features : storage_->stored.span();
    view_.cuts = storage_->keys.data();
    view_.categorical = storage_->categorical.span();
  }

  const LayoutView& view() const { return view_; }  ///< Its pointers are to backend memory.

  /// The view's features, in host memory.
  std::span<const FeatureBins> features() const {
    return {storage_->features_on_host.data(), storage_->features_on_host.size()};
  }

  /// A feature in words, for a message.
  std::string describe(Index feature) const { return describe_feature(feature, storage_->names); }

  /// @cond the library's own
  const std::vector<std::string>& feature_names() const { return storage_->names; }
  /// @endcond

 private:
  struct Storage {
    Buffer<FeatureBins, BackendT> features, stored;
    Buffer<detail::Key, BackendT> keys;
    Buffer<std::int32_t, BackendT> categorical;
    detail::HostArray<FeatureBins> features_on_host;
    std::vector<std::string> names;
  };

  std::shared_ptr<void> owner_;
  const Storage* storage_ = nullptr;
  LayoutView view_;
};

namespace detail {

/// The cuts that a layout was made from, with `extra_categories` more for each categorical feature that has room.
/// Blocks.
template <Backend BackendT>
Cuts cuts_of(DeviceContext<BackendT>& context, const BinLayout<BackendT>& layout, int extra_categories = 0) {
  const std::vector<Key> keys = context.download(std::span<const Key>(layout.view().cuts, layout.view().cells));
  Cuts cuts;
  std::vector<float> values;
  for (const FeatureBins& bins : layout.features()) {
    if (bins.categorical) {
      cuts.add_categories(min<int>(bins.codes - 1 + extra_categories, Cuts::most_bins));
      continue;
    }
    values.clear();
    for (int code = 2; code < bins.codes; ++code) values.push_back(value_of(keys[bins.first_cell + code]));
    cuts.add_feature(values);
  }
  return cuts;
}

}  // namespace detail
}  // namespace hedgerow::inline v1
