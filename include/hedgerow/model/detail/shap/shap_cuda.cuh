// SHAP's passes on a GPU.
//
// A thread has one row, and its stack of splits is in shared memory. Deep trees leave room for only a few warps, too
// few to hide a load from global memory at each step. So a block works through a pass in windows of steps: it copies a
// window's steps and terms to shared memory, and each thread finds its row's way at all those splits at once.
#pragma once

#include <cstdint>

#include <hedgerow/core/detail/tuning.hpp>
#include <hedgerow/model/detail/shap/shap.hpp>
#include <hedgerow/model/detail/shared_copy.cuh>

namespace hedgerow::inline v1::detail {

struct ShapWindow {
  static constexpr int most_steps = 32;  // a bit for each in a word

  /// The padding puts the terms that different rows take at one step in different banks.
  struct PaddedTerms {
    TwoTerms terms;
    RealPair padding;
  };

  ShapStep steps[most_steps];
  PaddedTerms terms[most_steps * 3 * ShapStep::terms_of_branch / 2];
};

/// One level of a warp's stacks. It holds each part of the lanes' states side by side, so that no access conflicts.
struct WarpShapLevel {
  RealPair low[warp_size], high[warp_size];
  ShapMark marks[warp_size];
};

/// As ReferenceShapMemory, with the stack and a window of the terms in shared memory.
struct SharedShapMemory {
  struct Level {
    WarpShapLevel* warp;
    unsigned lane;

    __device__ Quad waiting(int) const { return {warp->low[lane], warp->high[lane]}; }
    __device__ void set_waiting(int, const Quad& value) const {
      warp->low[lane] = value.low, warp->high[lane] = value.high;
    }
    __device__ ShapMark& mark(int) const { return warp->marks[lane]; }
  };

  ShapWindow* window;
  WarpShapLevel* stack;
  const Quad* pass_terms;
  std::uint32_t first_term = 0;  // of the window

  __device__ Level level(int depth) const { return {stack + depth, threadIdx.x % warp_size}; }

  __device__ TwoTerms own_terms(std::uint32_t at) const {
    constexpr std::uint32_t term_bytes = sizeof(ShapWindow::PaddedTerms) / 2;
    const std::uint32_t offset = (at - first_term) * term_bytes;
    return *reinterpret_cast<const TwoTerms*>(reinterpret_cast<const char*>(window->terms) + offset);
  }
  __device__ TwoTerms terms(std::uint32_t at) const {
    if (at >= first_term) return own_terms(at);
    return {pass_terms[at], pass_terms[at + 1]};
  }
  __device__ Quad term(std::uint32_t at) const {
    const Quad* found = at >= first_term ? &window->terms[(at - first_term) / 2].terms[at % 2] : pass_terms + at;
    return *found;
  }

  /// No other thread has this sum, but unlike a load and a store, an atomic is not waited for.
  __device__ static void add(Real& sum, Real amount) {
#if __CUDA_ARCH__ >= 600
    atomicAdd(reinterpret_cast<double*>(&sum), amount.to_double());
#else
    sum += amount;
#endif
  }

  /// Moves the window to some steps, whose terms end at `end_term`. Every thread of the block must call it.
  __device__ void move_window(const ShapStep* steps, int count, std::uint32_t end_term) {
    first_term = steps[0].terms;
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < count) window->steps[threadIdx.x] = steps[threadIdx.x];
    const auto* halves = reinterpret_cast<const RealPair*>(pass_terms + first_term);
    for (unsigned at = threadIdx.x; at < 2 * (end_term - first_term); at += blockDim.x)
      start_copy(halves + at, reinterpret_cast<RealPair*>(window->terms + at / 4) + at % 4);
    finish_copies();
  }
};

/// A bit for each of the steps, which says which child the row follows. The keys' loads all overlap.
__device__ inline std::uint32_t children_at(const ShapStep* steps, int count, Lines<const Key> keys,
                                            const std::uint32_t* sets) {
  constexpr int together = 16;
  std::uint32_t children = 0;
  for (int first = 0; first < count; first += together) {
    Key own[together];
#pragma unroll
    for (int k = 0; k < together; ++k) own[k] = *keys[steps[min(first + k, count - 1)].slot];
#pragma unroll
    for (int k = 0; k < together; ++k) {
      const ShapStep& step = steps[min(first + k, count - 1)];
      children |= static_cast<std::uint32_t>(step.child_for(own[k], step.categorical, sets)) << (first + k);
    }
  }
  return children;
}

inline constexpr int most_shap_threads = 512;

/// A block keeps to one part, so its threads take the same steps.
template <bool Pairs>
HEDGEROW_DETAIL_KERNEL void __launch_bounds__(most_shap_threads, 1) shap_kernel(ShapWork work, Index blocks_per_part) {
  extern __shared__ ShapWindow window_and_stacks[];
  const Index row = blockIdx.x % blocks_per_part * blockDim.x + threadIdx.x, part = blockIdx.x / blocks_per_part;
  const unsigned first_level = threadIdx.x / warp_size * static_cast<unsigned>(work.levels);
  WarpShapLevel* stack = reinterpret_cast<WarpShapLevel*>(window_and_stacks + 1) + first_level;
  for (Index number = work.first_pass(part), end = work.first_pass(part + 1); number < end; ++number) {
    const ShapPass pass = work.passes[number];
    const SharedShapMemory memory{window_and_stacks, stack, work.tables.terms + pass.first_term};
    ShapWalker<1, Pairs, SharedShapMemory> walker(work.tables, pass, memory, work.sums_of(part).from_row(row));
    for (Index first = 0; first < pass.steps; first += ShapWindow::most_steps) {
      const ShapStep* steps = work.tables.steps + pass.first_step + first;
      const auto count = static_cast<int>(min<Index>(ShapWindow::most_steps, pass.steps - first));
      walker.memory.move_window(steps, count, first + count < pass.steps ? steps[count].terms : pass.terms);
      if (row >= work.rows) continue;
      const std::uint32_t children =
          children_at(memory.window->steps, count, work.keys.from_row(row), work.tables.sets);
      for (int s = 0; s < count; ++s) {
        int followed[] = {static_cast<int>(children >> s & 1)};
        const ShapStep step = memory.window->steps[s];
        walker.take(step, followed);
      }
    }
  }
}

template <std::same_as<Cuda> BackendT>
struct ShapLoop<BackendT> {
  static Index stack_bytes(DeviceContext<Cuda>& context, Index levels) {
    return fits(context.backend(), levels) ? 0 : ReferenceShapLoop<Cuda>::stack_bytes(context, levels);
  }

  static void run(DeviceContext<Cuda>& context, const ShapWork& work) {
    Cuda& gpu = context.backend();
    if (!fits(gpu, work.levels)) return ReferenceShapLoop<Cuda>::run(context, work);
    // Several blocks cover each other's waits, but each has a window. Deep trees need that room for their stacks.
    const bool shallow = fitting_warps(gpu.shared_bytes() / Tuning::shap_blocks, work.levels) >= Tuning::shap_warps;
    const Index most_warps =
        shallow ? Tuning::shap_warps
                : min<Index>(most_shap_threads / warp_size, fitting_warps(gpu.shared_bytes(), work.levels));
    const Index blocks = divide_up(work.rows, most_warps * warp_size);
    const Index warps = min(most_warps, max(Tuning::shap_warps, divide_up(work.rows, blocks * warp_size)));
    const Cuda::Shape shape{blocks * work.parts, static_cast<int>(warps * warp_size),
                            sizeof(ShapWindow) + warps * work.levels * sizeof(WarpShapLevel)};
    gpu.launch(shape, work.pairs ? shap_kernel<true> : shap_kernel<false>, work, blocks);
  }

 private:
  static Index fitting_warps(Index shared_bytes, Index levels) {
    return (shared_bytes - Index{sizeof(ShapWindow)}) / (max<Index>(1, levels) * Index{sizeof(WarpShapLevel)});
  }

  /// A lone warp would hide no latency, so the deepest trees keep their stacks in global memory.
  static bool fits(const Cuda& gpu, Index levels) { return fitting_warps(gpu.shared_bytes(), levels) >= 2; }
};

}  // namespace hedgerow::inline v1::detail
