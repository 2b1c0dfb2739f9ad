// The templates that a backend may specialise to be quicker. Each is defined beside its component, in a version that
// runs on any backend. <hedgerow/port.hpp> makes them public, and docs/porting.md says what each does.
#pragma once

#include <concepts>

#include <hedgerow/backend/backend.hpp>

namespace hedgerow::inline v1::detail::inline port {

// CUDA's are declared too, so that a file that forgets hedgerow.cuh fails to compile instead of getting the portable
// version. They are partial specialisations, since a full one would be compiled in every file that includes it.

// clang-format off
template <class BackendT> class HostBlock;
template <class BackendT> struct HostUpload;
template <class BackendT> class Timeline;
template <class BackendT> struct CountingLoop;
template <class BackendT> struct BinningLoop;
template <class BackendT> class Walk;
template <class BackendT> struct LeafVectorLoop;
template <class BackendT> struct ShapLoop;
template <class BackendT> class InfluenceLoop;
template <class BackendT> struct LowestKeysLoop;
template <class BackendT, int ChannelCount> class RoundingLoop;
template <class BackendT> class HistogramLoop;
template <class BackendT> class SplitLoop;
template <class BackendT> class FusedLoop;
template <class BackendT> class PartitionLoop;

template <std::same_as<Cuda> BackendT> class HostBlock<BackendT>;
template <std::same_as<Cuda> BackendT> struct HostUpload<BackendT>;
template <std::same_as<Cuda> BackendT> class Timeline<BackendT>;
template <std::same_as<Cuda> BackendT> struct CountingLoop<BackendT>;
template <std::same_as<Cuda> BackendT> struct BinningLoop<BackendT>;
template <std::same_as<Cuda> BackendT> class Walk<BackendT>;
template <std::same_as<Cuda> BackendT> struct LeafVectorLoop<BackendT>;
template <std::same_as<Cuda> BackendT> struct ShapLoop<BackendT>;
template <std::same_as<Cuda> BackendT> class InfluenceLoop<BackendT>;
template <std::same_as<Cuda> BackendT> struct LowestKeysLoop<BackendT>;
template <std::same_as<Cuda> BackendT, int ChannelCount> class RoundingLoop<BackendT, ChannelCount>;
template <std::same_as<Cuda> BackendT> class HistogramLoop<BackendT>;
template <std::same_as<Cuda> BackendT> class SplitLoop<BackendT>;
template <std::same_as<Cuda> BackendT> class FusedLoop<BackendT>;
template <std::same_as<Cuda> BackendT> class PartitionLoop<BackendT>;
// clang-format on

}  // namespace hedgerow::inline v1::detail::inline port
