// The numeric features that have zeros and no missing value in the training rows.
//
// With absent=zero, a split on one of them sends missing values the way that zero goes. XGBoost takes an absent entry
// for missing, and so still gives a sparse row its right prediction. The rule is the same for dense rows, so that both
// forms of a table train one model.
#pragma once

#include <cstdint>
#include <vector>

#include <hedgerow/data/detail/input/checked_data.hpp>

namespace hedgerow::inline v1::detail {

/// A feature has the greatest of those of its values.
enum ValueKind : std::int64_t { other_kind, zero_kind, missing_kind };

HEDGEROW_HOST_DEVICE inline std::int64_t kind_of_value(float value) {
  return is_missing(value) ? missing_kind : key_of(value) == key_of(0.0F) ? zero_kind : other_kind;
}

struct CountsAsRow {
  InputView weights;
  HEDGEROW_HOST_DEVICE Index operator()(Index row) const { return weights.empty() || weights(row) > 0 ? 1 : 0; }
};

template <class BackendT>
struct NoteKind {
  CountsAsRow counts;
  std::int64_t *kinds, *entries;  // the second is null for dense rows

  HEDGEROW_HOST_DEVICE void operator()(Index row, Index feature, float value) const {
    const std::int64_t kind = kind_of_value(value);
    if (kind != other_kind && counts(row) > 0) BackendT::atomic_max(kinds + feature, kind);
    if (entries != nullptr) BackendT::atomic_add(entries + feature, counts(row));
  }
};

/// It leaves the entries at zero for the next batch.
struct NoteAbsentKind {
  Index rows;
  float absent;
  std::int64_t *kinds, *entries;

  HEDGEROW_HOST_DEVICE void operator()(Index feature) const {
    if (entries[feature] < rows) kinds[feature] = max(kinds[feature], kind_of_value(absent));
    entries[feature] = 0;
  }
};

/// Collective. Gives 1 for each such feature, and 0 for the others of so many columns.
template <Backend BackendT>
std::vector<std::uint8_t> find_zero_features(const Team<BackendT>& team, const CheckedData<BackendT>& data,
                                             const Schema& schema, Index columns) {
  DeviceContext<BackendT>& context = team.context();
  Buffer<std::int64_t, BackendT> kinds(context, schema.features), entries(context, schema.features);
  fill(context, kinds, other_kind);
  fill(context, entries, 0);
  team.agree([&] {
    data.for_each_batch([&](const RowBatch& batch, const InputView& weights) {
      for_each_value(
          context, batch, 0, batch.columns,
          NoteKind<BackendT>{CountsAsRow{weights}, kinds.data(), batch.is_sparse ? entries.data() : nullptr});
      if (!batch.is_sparse) return;
      const Index rows = context.reduce(batch.rows, CountsAsRow{weights}, Plus{}, Index{0});
      context.for_each(schema.features,
                       NoteAbsentKind{rows, batch.sparse.absent_value(), kinds.data(), entries.data()});
    });
  });
  team.all_reduce(kinds.span(), Reduction::max, BackendT::memory);
  const HostArray<std::int64_t> found = download(context, kinds);
  std::vector<std::uint8_t> chosen(columns);
  for (Index feature = 0; feature < schema.features; ++feature) {
    const bool is_numeric = schema.categories.empty() || schema.categories[feature].empty();
    chosen[feature] = is_numeric && found[feature] == zero_kind ? 1 : 0;
  }
  return chosen;
}

}  // namespace hedgerow::inline v1::detail
