// High-precision references. They are compiled apart because nvcc does not take long double.
#pragma once

enum class Function { exp, log, log1p, sqrt, sigmoid, product_then_sum };

/// How far `got` is from the function's exact value at x, in units of a double's last place.
double ulps_from_exact(Function function, double x, double got);

enum class Special { expm1, tanh, softplus, scaled_erfc, log_gamma };

/// The same. The last place of log_gamma, which has roots, is never taken to be below that of 1.
double ulps_from_exact(Special function, double x, double got);
