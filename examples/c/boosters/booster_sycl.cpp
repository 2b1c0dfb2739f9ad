#include <hedgerow/backend/sycl.hpp>
#include <hedgerow/hedgerow.hpp>
#include <hedgerow/train/make_booster.hpp>

HEDGEROW_DEFINE_INSTANCES(hedgerow::Sycl);

template std::unique_ptr<hedgerow::Booster> hedgerow::make_booster<hedgerow::Sycl>(
    const hedgerow::Settings&, const hedgerow::Ranks<hedgerow::Sycl>&);
