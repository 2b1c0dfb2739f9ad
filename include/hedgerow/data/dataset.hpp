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

/// Some consecutive rows. Its fields are those of a Dataset.
struct Batch {
  Kept<Features> features = {};
  Kept<InputView> labels = {};
  Kept<InputView> weights = {};
  Kept<InputView> upper_labels = {};
  Kept<InputView> base_margin = {};
  Kept<IdView> groups = {};
  Kept<IdView> row_ids = {};
};

/// Calls its argument on each batch in turn; a batch need last only for that call. It is itself called several times,
/// and must give the same rows in the same order each time, though it may batch them differently.
using BatchSource = std::function<void(const std::function<void(const Batch&)>&)>;

/// Views of one rank's rows, in host or device memory. docs/data.md says what each holds. An `InputView` is made from a
/// MatrixView or a container of floats or doubles, and an `IdView` from a container of integers. `Kept` means that a
/// temporary container is kept alive; any other must outlive the dataset.
struct Dataset {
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
