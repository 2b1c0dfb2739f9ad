// Parameters as text.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace hedgerow::inline v1 {

/// Text by name, such as parameters by their names in XGBoost.
using NamedValues = std::map<std::string, std::string, std::less<>>;

}  // namespace hedgerow::inline v1
