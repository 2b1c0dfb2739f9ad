#include <hedgerow/hedgerow.cuh>
#include <hedgerow/train/make_booster.hpp>

HEDGEROW_DEFINE_INSTANCES(hedgerow::Cuda);

template std::unique_ptr<hedgerow::Booster> hedgerow::make_booster<hedgerow::Cuda>(
    const hedgerow::Settings&, const hedgerow::Ranks<hedgerow::Cuda>&);
