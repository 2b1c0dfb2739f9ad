// How long each stage of training takes.
#pragma once

#include <vector>

#include <hedgerow/backend/detail/timeline.hpp>
#include <hedgerow/core/detail/host_array.hpp>
#include <hedgerow/core/detail/tuning.hpp>

namespace hedgerow::inline v1::detail {

/// `grower` is whatever a grower does that it does not call by another of these names.
enum class TimedStage { gradients, binning, quantising, histograms, splits, partition, leaves, grower, scoring };

inline constexpr const char* timed_stage_names[] = {"gradients", "binning", "quantising", "histograms", "splits",
                                                    "partition", "leaves",  "grower",     "scoring"};
inline constexpr int timed_stages = static_cast<int>(TimedStage::scoring) + 1;

/// A stage lasts until the next one begins. On a GPU only some rounds are timed, and each stands for those that follow
/// it. The first round stands for no other, since it allocates memory and loads kernels.
template <Backend BackendT>
class StageTimer {
 public:
  explicit StageTimer(DeviceContext<BackendT>& context) : timeline_(context) {}

  void begin(TimedStage stage) {
    if (!times_this_round()) return;
    timeline_.mark();
    begun_.push_back(stage);
  }

  /// Blocks in a round that is timed.
  void end_round() {
    if (times_this_round()) {
      timeline_.mark();
      const std::vector<double> marks = timeline_.take_marks();
      for (double& seconds : last_round_) seconds = 0;
      for (std::size_t at = 0; at < begun_.size(); ++at)
        last_round_[static_cast<int>(begun_[at])] += marks[at + 1] - marks[at];
      begun_.clear();
    }
    for (int stage = 0; stage < timed_stages; ++stage) total_[stage] += last_round_[stage];
    ++rounds_;
  }

  double seconds(int stage) const { return total_[stage]; }

 private:
  bool times_this_round() const {
    return BackendT::memory == Memory::host || rounds_ == 0 || rounds_ % Tuning::rounds_per_timing == 1;
  }

  Timeline<BackendT> timeline_;
  HostArray<TimedStage> begun_;
  Index rounds_ = 0;
  double last_round_[timed_stages] = {}, total_[timed_stages] = {};
};

/// Begins a stage on the timer, if there is one, and names a profiler's range after it for as long as it lives.
template <Backend BackendT>
class [[nodiscard]] StageScope {
 public:
  StageScope(StageTimer<BackendT>* timer, TimedStage stage) {
    if (timer != nullptr) timer->begin(stage);
    Timeline<BackendT>::begin_range(timed_stage_names[static_cast<int>(stage)]);
  }
  StageScope(const StageScope&) = delete;
  StageScope& operator=(const StageScope&) = delete;
  ~StageScope() { Timeline<BackendT>::end_range(); }
};

}  // namespace hedgerow::inline v1::detail
