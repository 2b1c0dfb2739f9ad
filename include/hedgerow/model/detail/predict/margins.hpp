// Where margins start.
#pragma once

#include <hedgerow/backend/buffer.hpp>
#include <hedgerow/model/forest.hpp>

namespace hedgerow::inline v1::detail {

template <Backend BackendT>
Buffer<float, BackendT> base_margins(DeviceContext<BackendT>& context, const Forest& forest) {
  return Buffer(context, margins_of(forest.base_score, task_of(forest.objective)));
}

/// The rows' own margins if there are any, and otherwise the model's for each row.
template <Backend BackendT>
InputView first_margins(const Buffer<float, BackendT>& of_model, const InputView& of_rows, Index rows) {
  return of_rows.empty() ? MatrixView<const float>{of_model.data(), rows, of_model.size(), 0, 1, BackendT::memory}
                         : of_rows;
}

struct SetMargins {
  InputView first;
  MatrixView<float> margins;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    for (Index k = 0; k < margins.columns; ++k) margins(row, k) = first(row, k);
  }
};

}  // namespace hedgerow::inline v1::detail
