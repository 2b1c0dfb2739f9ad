// The parts of hedgerow._core. src/hedgerow/_core.pyi describes them.
#pragma once

#include <nanobind/nanobind.h>

#include <hedgerow/core/errors.hpp>

namespace binding {

namespace hr = hedgerow;
namespace nb = nanobind;

void bind_data(nb::module_& module);
void bind_forest(nb::module_& module);
void bind_predictor(nb::module_& module);
void bind_booster(nb::module_& module);
void bind_metrics(nb::module_& module);

inline void require(bool holds, const char* message) {
  if (!holds) throw hr::InputError(message);
}

/// A message may quote a file's bytes, which need not be UTF-8.
inline nb::object text_of(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "backslashreplace"));
}

}  // namespace binding
