// Holding a value whose type the holder does not keep.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace hedgerow::inline v1::detail {

/// What a wrapper such as AnyObjective accepts. It then passes the type to a template that its concept constrains, so
/// that a wrong policy gets one error that names what it lacks. A constrained constructor would give a list of
/// constructors, and of a static_assert nvcc says only that it failed.
template <class ValueT, class Wrapper>
concept OtherClassThan = std::is_class_v<ValueT> && !std::is_base_of_v<Wrapper, ValueT>;

/// Moves the value to memory that copies of the result share. Unlike std::make_shared, it compiles little for each
/// type.
template <class ValueT>
std::shared_ptr<void> share(ValueT value) {
  void (*const destroy)(void*) = [](void* held) { delete static_cast<ValueT*>(held); };
  return {static_cast<void*>(new ValueT(std::move(value))), destroy};
}

}  // namespace hedgerow::inline v1::detail
