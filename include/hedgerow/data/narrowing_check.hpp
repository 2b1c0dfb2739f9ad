// For a reader that makes floats from wider values: the evidence on which training refuses a feature that loses its
// bins.
#pragma once

#include <memory>
#include <span>
#include <string>

#include <hedgerow/data/detail/input/narrowing/rule.hpp>

namespace hedgerow::inline v1 {

/// Counts each feature's values before and after they are narrowed. A reader gives each thread a check, adds each row
/// of positive weight once, and merges the checks. It then calls `verify`, or leaves that and the merging of ranks to
/// the trainer with `Features::set_narrowing`.
class NarrowingCheck {
 public:
  /// All that a check needs of one value, in eight bytes.
  using Digest = detail::ValueHash;

  /// Of a double or an integer. Missing and infinite values are ignored.
  template <class Number>
  static Digest digest_of(Number value) {
    return detail::WideValue::of(value).hash();
  }

  void add(Index feature, Digest digest) { (*this)[feature].add(digest); }

  template <class Number>
  void add(Index feature, Number value) {
    add(feature, digest_of(value));
  }

  void merge(const NarrowingCheck& other) {
    for (Index feature = 0; feature < other.features(); ++feature) {
      if (const detail::ValueCounts* counts = other.find(feature)) (*this)[feature].merge(*counts);
    }
  }

  /// Raises an InputError that names every feature that would lose most of its bins.
  void verify(int max_bin = 256, std::span<const std::string> feature_names = {}) const {
    if (features() == 0) return;
    detail::NarrowingRule rule(max_bin);
    std::string first, others;
    for (Index feature = 0; feature < features(); ++feature) {
      const detail::ValueCounts* counts = find(feature);
      if (counts == nullptr || !counts->changed()) continue;
      try {
        rule.verify(*counts, feature, feature_names);
      } catch (const InputError& error) {
        if (first.empty()) {
          first = error.what();
        } else {
          others += join(others.empty() ? ". So too " : ", ", describe_feature(feature, feature_names));
        }
      }
    }
    require(first.empty(), first, others);
  }

  /// @cond the library's own
  /// One more than the last feature that it knows of.
  Index features() const { return detail::length(counts_); }

  void cover(Index count) {
    while (features() < count) counts_.emplace_back();
  }

  /// Null for a feature that it has not been shown.
  const detail::ValueCounts* find(Index feature) const {
    return feature < features() ? counts_[feature].get() : nullptr;
  }

  /// Threads may work on different features at once, if those are covered.
  detail::ValueCounts& operator[](Index feature) {
    cover(feature + 1);
    if (!counts_[feature]) counts_[feature] = std::make_unique<detail::ValueCounts>();
    return *counts_[feature];
  }
  /// @endcond

 private:
  detail::HostArray<std::unique_ptr<detail::ValueCounts>> counts_;
};

}  // namespace hedgerow::inline v1
