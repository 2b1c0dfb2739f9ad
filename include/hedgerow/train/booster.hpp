// Training and prediction configured at run time, for programs that choose their device from a string.
//
// This header has no templates to instantiate, so g++ can compile code that trains on a GPU. Compile the booster once
// for each backend, in a .cpp or .cu file like this:
//
//     #include <hedgerow/hedgerow.cuh>
//     #include <hedgerow/train/make_booster.hpp>
//     template std::unique_ptr<hedgerow::Booster> hedgerow::make_booster<hedgerow::Cuda>(
//         const hedgerow::Settings&, const hedgerow::Ranks<hedgerow::Cuda>&);
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hedgerow/backend/allocator.hpp>
#include <hedgerow/backend/backend.hpp>
#include <hedgerow/model/prediction.hpp>
#include <hedgerow/train/settings.hpp>

namespace hedgerow::inline v1 {

/// Features in a booster's own memory, or the caller's if that is the same. It must not outlive the booster.
struct Uploaded {
  Features view = {};                      ///< To train on or predict for.
  std::shared_ptr<const void> owner = {};  ///< Keeps the copy alive.
};

/// A Predictor of a booster's backend. Every call blocks, and any number of threads may make one. It must not outlive
/// the booster. Only the library derives from it.
class BoosterPredictor {
 public:
  virtual ~BoosterPredictor() = default;

  /// How many numbers each row gets, as Predictor::columns says.
  virtual Index columns(const PredictOptions& options = {}) const = 0;
  virtual void predict(const Features& features, const MatrixView<float>& out,
                       const PredictOptions& options = {}) const = 0;
  /// Row-major.
  virtual std::vector<float> predict(const Features& features, const PredictOptions& options = {}) const = 0;
  virtual void predict_in_batches(const Features& features, const BatchReceiver& receiver,
                                  const PredictOptions& options = {}) const = 0;
};

/// A trainer that is configured at run time, by `make_booster`. It owns its context, and its type names no backend, so
/// g++ can compile code that trains on a GPU. Every call blocks. Only the library derives from it, so it may gain
/// methods.
class Booster {
 public:
  virtual ~Booster() = default;

  /// The device in words, such as "cpu (8 threads)".
  virtual std::string description() const = 0;
  virtual MemoryUse memory_use() const = 0;  ///< The bytes that the context has taken from its allocator.

  /// The context's stream, if its backend has one as CUDA does. Make it wait for the work that writes an input.
  virtual std::optional<std::uintptr_t> stream() const = 0;

  /// From the host's memory or the booster's, to either.
  virtual void copy(std::span<const float> from, float* to) = 0;

  /// Copies features to the device as floats, and gives a `view` of them to train on. That is optional: `fit` takes
  /// host memory too, but then copies it to the device once for each pass of the sketch. Features that would crowd the
  /// device are left where they are. Give the weights that `fit` will get, so that rows of weight zero have no say in
  /// whether narrowing to floats has merged too many values.
  virtual Uploaded upload(const Features& features, const InputView& weights = {}) = 0;

  /// As Trainer::fit, for the settings' number of rounds.
  virtual Forest fit(const Dataset& data, FitOptions options = {}) = 0;

  virtual CrossValidation cross_validate(const Dataset& data, FoldOptions options = {}) = 0;

  /// All the rounds that the last `fit` or `start` has finished, also if it then raised an exception.
  virtual const Forest& forest() const = 0;

  /// Checks the forest and copies it to the device.
  virtual std::unique_ptr<BoosterPredictor> predictor(const Forest& forest, const PredictorOptions& options = {}) = 0;

  /// As Trainer::bin, for the rows that `fit` would train on. The bins must not outlive every booster of the context.
  virtual BinnedFeatures bin(const Dataset& data) = 0;
  virtual BinnedFeatures bin(const Dataset& data, const BinnedFeatures& training) = 0;

  /// Collective. A booster with other settings, which shares this one's context and ranks, and so can use its bins.
  /// The settings' device and threads have no effect. Only one of the two may train at a time.
  virtual std::unique_ptr<Booster> with(const Settings& settings) const = 0;

  /// As a Trainer's, for a fit that goes a round at a time.
  virtual void start(const Dataset& data, FitOptions options = {}) = 0;
  virtual MatrixView<const float> margins() const = 0;

  /// Adds a round, by the objective's derivatives unless it is given some. Returns whether the run has been stopped.
  virtual bool step(const std::optional<Derivatives>& derivatives = {}) = 0;
};

/// The ranks that a booster trains with.
template <class BackendT>
struct Ranks {
  AnyCollective host = {};  ///< Through it they agree that each has opened its device, and by default they train.
  /// Makes another collective to train with, such as an Nccl.
  std::function<AnyCollective(BackendT& backend)> connect = {};
};

/// Collective. Opens the settings' device, which must be of this backend. `Ranks{host, connect}` has a host collective,
/// and optionally a function that makes another once every rank has opened its device. This header only declares it. To
/// call it, include `train/make_booster.hpp`, or link a file that has compiled it.
template <class BackendT>
std::unique_ptr<Booster> make_booster(const Settings& settings, const Ranks<BackendT>& ranks = {});

}  // namespace hedgerow::inline v1
