// Parameters as text.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace hedgerow::inline v1 {

/// Parameters by their names in XGBoost, with their values as text.
using NamedValues = std::map<std::string, std::string, std::less<>>;

}  // namespace hedgerow::inline v1
