// For the author of a backend: the hooks for its tuned loops, what they are given, and the versions to start from.
#pragma once

#include <hedgerow/backend/group_primitives.hpp>
#include <hedgerow/hedgerow.hpp>

/// @cond described in docs/porting.md
namespace hedgerow::inline v1 {
namespace detail::inline port {

using detail::BinDenseRows, detail::CoarsenCodes, detail::CopyToColumns, detail::ReferenceBinningLoop;
using detail::Counting, detail::ReferenceCountingLoop, detail::RowBatch;
using detail::HistogramWork, detail::PortableHistogramLoop;
using detail::LeafVectorWork, detail::ReferenceLeafVectorLoop;
using detail::ListLowestKeys;
using detail::Packing, detail::ReferenceWalk, detail::WalkWork;
using detail::PartitionWork, detail::PortablePartitionLoop, detail::SampleWork;
using detail::PortableSplitLoop;
using detail::ReferenceHostUpload, detail::WriteCells;
using detail::ReferenceInfluenceLoop, detail::SampleByInfluence;
using detail::ReferenceShapLoop, detail::ShapWork;

}  // namespace detail::inline port

namespace port = detail::port;

}  // namespace hedgerow::inline v1
/// @endcond
