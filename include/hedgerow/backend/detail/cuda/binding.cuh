// Checked CUDA calls, and binding a thread to a GPU without disturbing its caller.
#pragma once

#include <string>
#include <string_view>

#include <cuda.h>
#include <cuda_runtime.h>

#include <hedgerow/core/messages.hpp>

/// Before CUDA 13, shared libraries that instantiate the same kernel would otherwise share one stub.
#define HEDGEROW_DETAIL_KERNEL static __global__

namespace hedgerow::inline v1::detail {

/// What to do about the statuses that mean that this program has no kernels that the current GPU can run.
inline std::string remedy_for(cudaError_t status) {
  const bool no_code = status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction;
  if (!no_code && status != cudaErrorUnsupportedPtxVersion && status != cudaErrorJitCompilerNotFound) return {};
  int ordinal = 0;
  cudaDeviceProp card{};
  const bool known = cudaGetDevice(&ordinal) == cudaSuccess && cudaGetDeviceProperties(&card, ordinal) == cudaSuccess;
  const std::string name = known ? join("the ", card.name) : "this GPU";
  const std::string architecture = known ? join(10 * card.major + card.minor) : "native";
  return join(". This build has no code for ", name,
              no_code ? ": build" : " but PTX, which the driver cannot compile: update the driver, or build",
              " it again with CUDAARCHS=", architecture,
              " in the environment of pip or of a new CMake folder, or with ", "nvcc -arch=", known ? "sm_" : "",
              architecture);
}

inline void check_cuda(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  const std::string remedy = remedy_for(status);
  cudaGetLastError();  // reported here, so it must not surface again in the caller's next check
  throw DeviceError(join("CUDA failed while ", doing, ": ", cudaGetErrorString(status), remedy));
}

/// Of the current GPU.
inline std::size_t unclaimed_bytes() {
  std::size_t left = 0, all = 0;
  check_cuda(cudaMemGetInfo(&left, &all), "asking for the free memory");
  return left;
}

/// False if an allocation found too little memory. Any other failure is a DeviceError.
inline bool allocated(cudaError_t status) {
  if (status != cudaErrorMemoryAllocation) check_cuda(status, "allocating");
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

/// The driver's functions, looked up through the runtime so that nothing links against libcuda.
struct Driver {
  decltype(&cuCtxGetCurrent) get_current = find<decltype(get_current)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set_current = find<decltype(set_current)>("cuCtxSetCurrent");
  CUresult (*context_of_stream)(CUstream, CUcontext*) = find<decltype(context_of_stream)>("cuStreamGetCtx");

  CUcontext current() const {
    CUcontext context = nullptr;
    get_current(&context);
    return context;
  }

  template <class Function>
  static Function find(const char* name) {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    check_cuda(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "loading the driver");
#else
    check_cuda(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), "loading the driver");
#endif
    if (function == nullptr) throw DeviceError(join("the CUDA driver lacks ", name, ": update it"));
    return reinterpret_cast<Function>(function);
  }
};

/// Makes a driver context current, and afterwards restores the caller's, or its lack of one. Restoring with
/// cudaSetDevice would create a context on GPU 0 in every process.
class [[nodiscard]] Binding {
 public:
  Binding(const Driver& driver, CUcontext context) : driver_(driver), earlier_(driver.current()) {
    if (context != earlier_) driver.set_current(context);
  }
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding() {
    if (driver_.current() != earlier_) driver_.set_current(earlier_);
  }

 private:
  const Driver& driver_;
  CUcontext earlier_;
};

}  // namespace hedgerow::inline v1::detail
