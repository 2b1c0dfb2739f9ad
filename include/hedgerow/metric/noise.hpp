// A choice that survival:aft and its metric share.
#pragma once

namespace hedgerow::inline v1 {

/// The distribution of the logarithm of a time about the margin.
enum class Noise {
  normal,    ///< The time is log-normal.
  logistic,  ///< It is log-logistic.
  extreme,   ///< It is Weibull.
};

}  // namespace hedgerow::inline v1
