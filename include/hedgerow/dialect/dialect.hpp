// How this file's compiler spells code for a device. Code that the backends share never asks which that is.
//
// A port names a header of its own in HEDGEROW_DIALECT. docs/porting.md lists what that may define.
#pragma once

#ifdef HEDGEROW_DIALECT
#include HEDGEROW_DIALECT
#else
#include <hedgerow/dialect/cuda.hpp>
#include <hedgerow/dialect/sycl.hpp>
#endif

#ifndef HEDGEROW_HOST_DEVICE
/// Marks a function that a backend may call: every method of a policy needs it to run on a GPU.
#define HEDGEROW_HOST_DEVICE
#endif

/// @cond the library's own
#ifndef HEDGEROW_DEVICE_ONLY
#define HEDGEROW_DEVICE_ONLY
#endif

// A device pass reads the host's code too, but may not know the host's instructions.
#if defined(__x86_64__) && !defined(HEDGEROW_DEVICE_PASS)
#define HEDGEROW_DETAIL_X86
#endif
/// @endcond
