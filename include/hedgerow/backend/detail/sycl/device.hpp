// Opening a SYCL device, and its memory.
#pragma once

#include <cstdlib>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include <sycl/sycl.hpp>

#include <hedgerow/backend/detail/sycl/choose_device.hpp>

namespace hedgerow::inline v1::detail {

/// Makes a DeviceError of what the runtime raises.
template <class Call>
auto check_sycl(std::string_view doing, const Call& call) {
  try {
    return call();
  } catch (const sycl::exception& error) {
    throw DeviceError(join("SYCL failed while ", doing, ": ", error.what()));
  }
}

/// The devices of this kind, or without one, of the kind that the runtime prefers. The runtime lists a GPU once for
/// each driver, so only those of the preferred platform are taken.
inline std::vector<sycl::device> sycl_devices(std::optional<sycl::info::device_type> kind) {
  if (sycl::device::get_devices(kind.value_or(sycl::info::device_type::all)).empty()) return {};
  const sycl::device best([&](const sycl::device& device) {
    const bool suits = !kind || device.get_info<sycl::info::device::device_type>() == kind;
    return suits ? sycl::default_selector_v(device) : -1;
  });
  return best.get_platform().get_devices(best.get_info<sycl::info::device::device_type>());
}

inline std::string sycl_name(std::optional<sycl::info::device_type> kind) {
  if (kind == sycl::info::device_type::cpu) return "sycl:cpu";
  if (kind == sycl::info::device_type::gpu) return "sycl:gpu";
  return "sycl";
}

inline std::string describe(const sycl::device& device) {
  std::string model = device.get_info<sycl::info::device::name>();
  model.erase(model.find_last_not_of(' ') + 1);
  return join(sycl_name(device.get_info<sycl::info::device::device_type>()), " (", model, ")");
}

/// An error within a kernel is raised by the next call that blocks.
inline sycl::queue open_queue(std::optional<sycl::info::device_type> kind, std::optional<int> ordinal) {
  const std::vector<sycl::device> devices = sycl_devices(kind);
  const int chosen = choose_sycl_ordinal(sycl_name(kind), ordinal, static_cast<int>(devices.size()),
                                         [](const char* name) { return std::getenv(name); });
  const auto raise_first = [](const sycl::exception_list& errors) {
    if (errors.size() > 0) std::rethrow_exception(*errors.begin());
  };
  return sycl::queue(devices[chosen], raise_first, sycl::property::queue::in_order{});
}

/// Before memory is freed. A failure is left for the next call that may raise one.
inline void wait_quietly(sycl::queue& queue) noexcept {
  try {
    queue.wait();
  } catch (const sycl::exception&) {
    return;
  }
}

struct SyclMemory {
  sycl::queue queue;

  void* allocate(std::size_t bytes) const { return sycl::aligned_alloc_device(64, bytes, queue); }
  static void wait(sycl::queue& work) { wait_quietly(work); }
  void free(void* block) const { sycl::free(block, queue); }
};

}  // namespace hedgerow::inline v1::detail
