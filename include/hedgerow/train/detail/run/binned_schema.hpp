// How a page's columns were made from a table's features. BinnedFeatures keep it beside their pages.
#pragma once

#include <hedgerow/data/binned_matrix.hpp>
#include <hedgerow/data/dataset.hpp>
#include <hedgerow/train/detail/categories/page_coding.hpp>

namespace hedgerow::inline v1::detail {

struct BinnedSchema {
  Schema schema;  // the model's
  PageCoding coding;
  CatEncoding encoding = CatEncoding::native;
  std::vector<std::uint8_t> zero_features = {};  // as zero_features.hpp finds them, or none unless absent=zero
  int sketched_bins = 0;         // the max_bin that the sketch was given, or 0 if the cuts came from elsewhere
  std::uint64_t statistics = 0;  // the fingerprint of what the coding's statistics were taken from
};

template <Backend BackendT>
const BinnedMatrix<BackendT>& matrix_of(DeviceContext<BackendT>& context, const BinnedFeatures& bins) {
  const BinnedMatrix<BackendT>* matrix = bins.matrix_on<BackendT>(context);
  require(matrix != nullptr, "the bins belong to another context: bin the features on this trainer's");
  return *matrix;
}

/// A dataset with bins need not repeat their names, and cannot change them.
inline void check_names_match(const Dataset& data, const Schema& schema) {
  require(data.feature_names.empty() || schema.feature_names.empty() || data.feature_names == schema.feature_names,
          "the feature names are not those that the bins were made with");
  require(data.categories.empty() || data.categories == schema.categories,
          "the lists of categories are not those that the bins were made with: leave them out");
}

}  // namespace hedgerow::inline v1::detail
