#include <hedgerow/hedgerow.hpp>
#include <hedgerow/train/make_booster.hpp>

HEDGEROW_DEFINE_INSTANCES(hedgerow::Cpu);

template std::unique_ptr<hedgerow::Booster> hedgerow::make_booster<hedgerow::Cpu>(
    const hedgerow::Settings&, const hedgerow::Ranks<hedgerow::Cpu>&);
