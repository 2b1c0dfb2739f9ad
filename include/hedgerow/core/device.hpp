// The `device` parameter. Reading it touches no device.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <hedgerow/core/detail/text.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1 {

/// A device by name: `backend[:kind][:ordinal]`. The backend says which kinds and ordinals there are.
struct Device {
  std::string backend = "cpu";
  std::string kind = {};            ///< For a backend that drives several, as in `sycl:gpu`.
  std::optional<int> ordinal = {};  ///< Without one, the only device, else the launcher's choice, else 0.

  /// Reads a name in any letter case. As in XGBoost, `gpu` stands for the backend `cuda`.
  static Device parse(std::string_view text) {
    std::string rest = detail::lower_case(text) + ':';
    const auto take_word = [&] {
      const std::size_t end = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
      const bool is_word = end > 0 && end < rest.size() && rest[end] == ':';
      return is_word ? std::exchange(rest, rest.substr(end + 1)).substr(0, end) : std::string();
    };
    Device device{take_word(), take_word()};
    if (device.backend == "gpu") device.backend = "cuda";
    if (!rest.empty()) device.ordinal = parse_number<int>(rest.substr(0, rest.size() - 1));
    require(!device.backend.empty() && (rest.empty() || device.ordinal >= 0), "device='", text,
            "' is not a device: write a name such as cpu, cuda, cuda:N or sycl:gpu:N, with N from 0");
    return device;
  }

  /// As `parse` reads it.
  std::string name() const { return join(backend, kind.empty() ? "" : ":", kind, ordinal ? join(":", *ordinal) : ""); }

  bool operator==(const Device&) const = default;
};

}  // namespace hedgerow::inline v1
