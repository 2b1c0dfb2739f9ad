// The one file that compiles them.
#include "instances.hpp"

HEDGEROW_DEFINE_INSTANCES(Backend);
