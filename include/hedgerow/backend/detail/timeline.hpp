// Marking moments in a backend's work, to time it and to name it for a profiler.
#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include <hedgerow/backend/context.hpp>

namespace hedgerow::inline v1::detail {

/// By the host's clock.
template <class BackendT>
class port::Timeline {
 public:
  explicit Timeline(DeviceContext<BackendT>& context) : context_(&context) {}

  static void begin_range(const char* /*name*/) {}
  static void end_range() {}

  /// Notes the moment at which all earlier calls will have taken effect.
  void mark() {
    context_->synchronize();
    marks_.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count());
  }

  /// The marks since the last call, in seconds from any moment. Blocks.
  std::vector<double> take_marks() { return std::exchange(marks_, {}); }

 private:
  DeviceContext<BackendT>* context_;
  std::vector<double> marks_;
};

}  // namespace hedgerow::inline v1::detail
