// Objectives for real labels.
#pragma once

#include <string_view>

#include <hedgerow/objective/objective.hpp>

namespace hedgerow::inline v1 {

struct SquaredError {
  std::string_view name() const { return "reg:squarederror"; }
  Real base_score(Real mean_label) const { return mean_label; }
  HEDGEROW_HOST_DEVICE GradientPair gradient(Real margin, Real label) const { return {(margin - label).to_float(), 1}; }
};

}  // namespace hedgerow::inline v1
