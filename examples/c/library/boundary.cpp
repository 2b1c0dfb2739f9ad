#include "library/boundary.hpp"

#include <new>

#include "boosters/attributes.hpp"
#include "boosters/factory.hpp"

namespace c {
namespace {

thread_local std::string kept_message;
thread_local const char* last_message = "";

hedgerow_status failed(hedgerow_status status, const char* message) noexcept {
  try {
    last_message = (kept_message = message).c_str();
  } catch (const std::bad_alloc&) {
    last_message = "out of memory";
  }
  return status;
}

}  // namespace

hedgerow_status guarded(hr::detail::FunctionRef<> work) noexcept {
  try {
    work();
    return HEDGEROW_OK;
  } catch (const hr::InputError& error) {
    return failed(HEDGEROW_INPUT_ERROR, error.what());
  } catch (const hr::DeviceError& error) {
    return failed(HEDGEROW_DEVICE_ERROR, error.what());
  } catch (const hr::CollectiveError& error) {
    return failed(HEDGEROW_COLLECTIVE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return failed(HEDGEROW_DEVICE_ERROR, "out of memory");
  } catch (const std::exception& error) {
    return failed(HEDGEROW_OTHER_ERROR, error.what());
  } catch (...) {
    return failed(HEDGEROW_OTHER_ERROR, "a callback raised an exception");
  }
}

std::vector<std::string> texts_of(const char* const* texts, Index count, const char* what) {
  std::vector<std::string> copies;
  for (const char* text : list_of(texts, count, what)) {
    require(text != nullptr, "one of ", what, " is NULL");
    copies.emplace_back(text);
  }
  return copies;
}

hr::Memory memory_of(std::int32_t memory) {
  require(memory == HEDGEROW_HOST || memory == HEDGEROW_DEVICE, "the memory ", memory,
          " is neither HEDGEROW_HOST nor HEDGEROW_DEVICE");
  return memory == HEDGEROW_HOST ? hr::Memory::host : hr::Memory::device;
}

// Arrays are never copied, so a number that a model from Python takes for missing cannot be made NaN here.
hr::Settings settings_of(const char* const* parameters, Index count, const hr::Forest* model) {
  hr::Settings settings = model != nullptr ? hr::Settings::of(*model) : boosters::default_settings();
  std::optional<double> missing = model != nullptr ? boosters::missing_in(*model) : std::nullopt;
  for (const std::string& word : texts_of(parameters, count, "the parameters")) {
    const std::size_t equals = word.find('=');
    require(equals != word.npos, "'", word, "' is not a parameter: write name=value");
    if (hr::detail::lower_case(word) == "missing=nan") {
      missing.reset();
    } else {
      settings.set(word.substr(0, equals), word.substr(equals + 1));
    }
  }
  require(!missing, "the model takes ", missing.value_or(0),
          " for a missing value: make those cells NaN, and say so with missing=nan");
  return settings;
}

}  // namespace c

const char* hedgerow_version() {
  static const std::string text(hedgerow::version);
  return text.c_str();
}

const char* hedgerow_last_error() { return c::last_message; }
