#include "support/heap.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> total = 0;

void* take(std::size_t bytes, std::size_t alignment) noexcept {
  total += bytes;
  void* pointer = nullptr;
  return posix_memalign(&pointer, std::max(alignment, alignof(std::max_align_t)), bytes) == 0 ? pointer : nullptr;
}

void* or_throw(void* pointer) { return pointer != nullptr ? pointer : throw std::bad_alloc(); }

}  // namespace

std::size_t bytes_from_new() { return total; }

void* operator new(std::size_t bytes) { return or_throw(take(bytes, 1)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return take(bytes, 1); }
void* operator new(std::size_t bytes, std::align_val_t to) {
  return or_throw(take(bytes, static_cast<std::size_t>(to)));
}
void* operator new(std::size_t bytes, std::align_val_t to, const std::nothrow_t&) noexcept {
  return take(bytes, static_cast<std::size_t>(to));
}
void operator delete(void* pointer) noexcept { std::free(pointer); }
void operator delete(void* pointer, std::size_t) noexcept { std::free(pointer); }
void operator delete(void* pointer, std::align_val_t) noexcept { std::free(pointer); }
void operator delete(void* pointer, std::size_t, std::align_val_t) noexcept { std::free(pointer); }
