// High-precision references. They are compiled apart because nvcc does not take long double.
#pragma once

enum class Function { exp, log, log1p, sqrt, sigmoid, product_then_sum };

/// How far `got` is from the function's exact value at x, in units of a double's last place.
double ulps_from_exact(Function function, double x, double got);
