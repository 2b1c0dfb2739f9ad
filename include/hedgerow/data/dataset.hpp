// A table to learn from, as the caller holds it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <hedgerow/data/binned_features.hpp>
#include <hedgerow/data/features.hpp>
#include <hedgerow/data/schema.hpp>

namespace hedgerow::inline v1 {

/// An integer of 32 or 64 bits for each row, with no gaps between them.
struct IdView {
  IdView() = default;
  /// In either memory.
  IdView(IndexView first, Index count, Memory place = Memory::host) : ids(first), rows(count), memory(place) {}

  /// In host memory, such as a std::vector.
  template <detail::Contiguous Column>
  IdView(const Column& column) : IdView(column.data(), detail::length(column)) {}

  IndexView ids = {};
  Index rows = 0;
  Memory memory = Memory::host;
};

/// Some consecutive rows. Each view may be in either memory, and all after the labels may be empty.
struct Batch {
  Kept<Features> features = {};
  Kept<InputView> labels = {};   ///< A column for each target.
  Kept<InputView> weights = {};  ///< One column. A row of weight zero affects nothing.
  Kept<InputView> upper_labels =
      {};  ///< For survival:aft, the end of the interval that begins at the label, or infinity.
  Kept<InputView> base_margin = {};  ///< A column for each output. Margins start here instead of at the base score.
  Kept<IdView> groups = {};          ///< For ranking. The rows of a group are consecutive, and on one rank.
  Kept<IdView> row_ids = {};  ///< They key row sampling. Without them, rows are counted through the ranks in order.
};

/// Calls its argument on each batch in turn; a batch need last only for that call. It is itself called several times,
/// and must give the same rows in the same order each time, though it may batch them differently.
using BatchSource = std::function<void(const std::function<void(const Batch&)>&)>;

/// One rank's rows: either the views, as in a Batch, or `batches`.
struct Dataset {
  /// As in a Batch.
  Kept<Features> features = {};
  Kept<InputView> labels = {};
  Kept<InputView> weights = {};
  Kept<InputView> upper_labels = {};
  Kept<InputView> base_margin = {};
  Kept<IdView> groups = {};
  Kept<IdView> row_ids = {};
  std::vector<std::string> feature_names = {};  ///< One for each feature, or none. They are kept in the model.
  Categories categories = {};                   ///< The values of a categorical feature are codes into its list.
  BatchSource batches = {};                     ///< Instead of the views, for rows that are never held whole.
  BinnedFeatures bins = {};                     ///< Instead of `features`, if they are binned already.
};

namespace detail {

inline Batch views_of(const Dataset& data) {
  // Binned features cannot be read, so only their shape is given.
  const Features shape = row_major<const float>(nullptr, data.bins.rows(), data.bins.columns());
  return {data.bins ? Kept<Features>(shape) : data.features,
          data.labels,
          data.weights,
          data.upper_labels,
          data.base_margin,
          data.groups,
          data.row_ids};
}

}  // namespace detail
}  // namespace hedgerow::inline v1
