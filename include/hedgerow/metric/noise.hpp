// A choice that survival:aft and its metric share.
#pragma once

namespace hedgerow::inline v1 {

/// The distribution of the logarithm of a time about the margin. `extreme` makes the time itself Weibull.
enum class Noise { normal, logistic, extreme };

}  // namespace hedgerow::inline v1
