// Which device `device=sycl` means, and whether it will do. Nothing here needs SYCL's headers.
#pragma once

#include <optional>
#include <string_view>

#include <hedgerow/backend/detail/local_rank.hpp>

namespace hedgerow::inline v1::detail {

/// Which of the `visible` devices with this `name` to use. `environment` maps a variable's name to its value, or to
/// null.
template <class Environment>
int choose_sycl_ordinal(std::string_view name, std::optional<int> requested, int visible, Environment environment) {
  require(requested.value_or(0) >= 0 && requested.value_or(0) < visible, "device ", name,
          requested ? join(":", *requested) : "", " does not exist: this process sees ", visible, " named ", name,
          ", and they count from 0. Check the drivers with sycl-ls, and ONEAPI_DEVICE_SELECTOR, or use device=cpu");
  return requested ? *requested : launchers_choice(name, visible, environment);
}

struct SyclAspects {
  bool doubles, wide_atomics, pointers;
};

inline void check_aspects(std::string_view description, SyclAspects has) {
  const auto need = [&](bool present, std::string_view what) {
    require(present, "device ", description, " cannot be used: it has no ", what,
            ". Choose another device, such as device=cpu");
  };
  need(has.doubles, "doubles (the aspect fp64)");
  need(has.wide_atomics, "64-bit atomics (the aspect atomic64)");
  need(has.pointers, "unified shared memory (the aspect usm_device_allocations)");
}

}  // namespace hedgerow::inline v1::detail
