// The exceptions that the library raises. It never prints, aborts or exits.
#pragma once

#include <stdexcept>

namespace hedgerow::inline v1 {

/// The base of every error. A message gives the value, the place and the remedy.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Data, a parameter, a device name or a model file is wrong; the caller can correct it and try again.
struct InputError : Error {
  using Error::Error;
};

/// The device failed, or ran out of memory.
struct DeviceError : Error {
  using Error::Error;
};

/// A peer failed or did not answer. The collective cannot be used again.
struct CollectiveError : Error {
  using Error::Error;
};

/// A further base of an error that every rank raises at the same point, after which the collective can still be used.
struct RaisedOnAll {};

/// An error of one of those kinds with that base.
template <class Kind>
struct Agreed : Kind, RaisedOnAll {
  using Kind::Kind;
};

}  // namespace hedgerow::inline v1
