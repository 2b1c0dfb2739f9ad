// What every function of the C interface does with its arguments and its errors.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <hedgerow.h>

#include <hedgerow/core/detail/function_ref.hpp>
#include <hedgerow/train/settings.hpp>

namespace c {

namespace hr = hedgerow;
using hr::Index;
using hr::require;

/// Makes a status and this thread's message of whatever the work raises.
hedgerow_status guarded(hr::detail::FunctionRef<> work) noexcept;

template <class Pointee>
Pointee& given(Pointee* pointer, const char* what) {
  require(pointer != nullptr, what, " is NULL");
  return *pointer;
}

inline std::string text_of(const char* text, const char* what) { return &given(text, what); }

template <class Item>
std::span<Item> list_of(Item* items, Index count, const char* what) {
  require(count >= 0 && (count == 0 || items != nullptr), what, " cannot be ", count,
          items == nullptr ? " at NULL" : "");
  return {items, static_cast<std::size_t>(count)};
}

std::vector<std::string> texts_of(const char* const* texts, Index count, const char* what);

hr::Memory memory_of(std::int32_t memory);

/// Sets a handle to what `make()` gives, or to NULL if that fails.
template <class Handle, class Make>
hedgerow_status make_handle(Handle** handle, const Make& make) noexcept {
  return guarded([&] {
    given(handle, "the place for the handle") = nullptr;
    *handle = make().release();
  });
}

/// The parameters over the defaults, or over the settings that a model has.
hr::Settings settings_of(const char* const* parameters, Index count, const hr::Forest* model);

}  // namespace c
