// hedgerow._core, and the translation of errors.
#include "module.hpp"

#include <hedgerow/core/config.hpp>

namespace binding {
namespace {

void set_error(const char* kind, const hr::Error& error) {
  const nb::module_ errors = nb::module_::import_("hedgerow._errors");
  PyErr_SetObject(errors.attr(kind).ptr(), errors.attr("in_python_names")(text_of(error.what())).ptr());
}

void translate(const std::exception_ptr& raised, void* /*payload*/) {
  try {
    std::rethrow_exception(raised);
  } catch (const hr::InputError& error) {
    set_error("InputError", error);
  } catch (const hr::DeviceError& error) {
    set_error("DeviceError", error);
  } catch (const hr::CollectiveError& error) {
    set_error("CollectiveError", error);
  } catch (const hr::Error& error) {
    set_error("Error", error);
  }
}

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  nanobind::set_leak_warnings(false);  // a worker may end with tasks that still hold models
  nanobind::register_exception_translator(binding::translate);
  module.attr("version") = binding::text_of(hedgerow::version);
  binding::bind_data(module);
  binding::bind_forest(module);
  binding::bind_predictor(module);
  binding::bind_booster(module);
  binding::bind_metrics(module);
}
