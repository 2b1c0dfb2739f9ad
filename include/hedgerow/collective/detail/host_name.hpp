// The name of the machine that a rank runs on.
#pragma once

#include <string>

#include <unistd.h>

namespace hedgerow::inline v1::detail {

/// Empty if the system does not say.
inline std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

}  // namespace hedgerow::inline v1::detail
