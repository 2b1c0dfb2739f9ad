// Passing a function without making the receiver a template.
#pragma once

namespace hedgerow::inline v1::detail {

/// Borrows a function for the length of a call. Unlike a std::function it never allocates, and it takes a fraction of
/// the time to compile.
template <class... Arguments>
class FunctionRef {
 public:
  template <class Function>
  FunctionRef(const Function& function) : function_(&function), call_(call<Function>) {}

  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  template <class Function>
  static void call(const void* function, Arguments... arguments) {
    (*static_cast<const Function*>(function))(arguments...);
  }

  const void* function_;
  void (*call_)(const void*, Arguments...);
};

inline constexpr auto do_nothing = [] {};

}  // namespace hedgerow::inline v1::detail
