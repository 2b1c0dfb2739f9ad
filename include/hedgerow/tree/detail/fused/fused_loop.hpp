// Building and searching histograms in one loop, which a backend may offer.
#pragma once

#include <hedgerow/backend/context.hpp>

namespace hedgerow::inline v1::detail {

template <class BackendT>
class port::FusedLoop {
 public:
  static constexpr bool exists = false;

  explicit FusedLoop(DeviceContext<BackendT>&) {}
};

}  // namespace hedgerow::inline v1::detail
