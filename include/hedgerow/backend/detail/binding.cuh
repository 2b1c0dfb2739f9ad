// Checked CUDA calls, and binding a thread to a GPU without disturbing its caller.
#pragma once

#include <string_view>

#include <cuda.h>
#include <cuda_runtime.h>

#include <hedgerow/core/detail/require.hpp>

/// Before CUDA 13, shared libraries that instantiate the same kernel would otherwise share one stub.
#define HEDGEROW_DETAIL_KERNEL static __global__

namespace hedgerow::inline v1::detail {

inline void check_cuda(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // reported here, so it must not surface again in the caller's next check
  throw DeviceError(join("CUDA failed while ", doing, ": ", cudaGetErrorString(status)));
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
