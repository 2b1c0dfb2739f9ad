// Succeeds if every copy of the library gives the right sum.
#include <hedgerow/hedgerow.hpp>

double sum();
double FIRST();   // NOLINT(readability-identifier-naming)
double SECOND();  // NOLINT(readability-identifier-naming)

int main() { return sum() == 499500 && FIRST() == 499500 && SECOND() == 499500 ? 0 : 1; }
