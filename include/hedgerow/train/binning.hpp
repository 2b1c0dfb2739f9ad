// Which bins a round's trees are grown on.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <hedgerow/data/detail/input/checked_data.hpp>
#include <hedgerow/tree/parameters.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1 {

/// What a binning policy is given: this rank's training rows, checked, and read by the schema that all ranks share.
/// The features can be read only while the policy's `prepare` runs.
template <Backend B>
class TrainingRows {
 public:
  /// @cond the library's own
  TrainingRows(const Team<B>& team, const detail::CheckedData<B>& data, const Schema& schema)
      : team_(&team), data_(&data), schema_(&schema) {}
  /// @endcond

  const Team<B>& team() const { return *team_; }        ///< The context and the other ranks.
  const Schema& schema() const { return *schema_; }     ///< The features of all ranks.
  Targets targets() const { return data_->targets(); }  ///< Their views last for the run.

  /// Collective. The cuts of all ranks' rows, by their weights.
  Cuts sketch(int max_bin) const {
    // The data checks its own source, and more strictly.
    const SketchOptions options{.max_bin = max_bin,
                                .levels = schema().levels(),
                                .feature_names = schema().feature_names,
                                .verify = false,
                                .counters_per_pass = counters_per_pass()};
    QuantileSketch<B> sketch(team().context(), schema().features, options, team().collective());
    for (bool first = true; sketch.needs_pass(); first = false)
      team().agree([&] { data_->push_to(sketch, schema().features, first); });
    return std::move(sketch).cuts();
  }

  /// Collective. Cuts that do not fit the schema, or that differ between ranks, are an InputError.
  BinnedMatrix<B> bin(const Cuts& cuts) const {
    team().agree([&] { check_fit(cuts); });
    if (!team().alone()) team().agree_on({detail::join(fingerprint(cuts))}, "fingerprints of the given cuts");
    std::optional<BinnedMatrix<B>> matrix;
    team().agree([&] { matrix.emplace(data_->bin(BinLayout<B>(team().context(), cuts, schema().feature_names))); });
    return std::move(*matrix);
  }

 private:
  /// Collective. A counter takes up to about 96 bytes with its cells, so this many fit where the page will be. A small
  /// table gets more than that, and many more if each pass must fetch all its rows.
  Index counters_per_pass() const {
    const Index least = data_->rows() == 0 || data_->in_place() ? Index{1} << 18 : SketchOptions{}.counters_per_pass;
    const Index page_bytes = data_->sparse() ? 0 : data_->rows() * data_->columns();
    return team().all_reduce(detail::max(least, page_bytes / 96), Reduction::max);
  }

  void check_fit(const Cuts& cuts) const {
    detail::require(cuts.features() == schema().features, "the given cuts have ", cuts.features(),
                    " features but the data has ", schema().features);
    const std::vector<int> levels = schema().levels();
    for (Index feature = 0; feature < cuts.features(); ++feature) {
      const Index given = cuts.categorical(feature) ? detail::length(cuts[feature]) : 0;
      if (given == levels[feature]) continue;
      throw InputError(detail::join(detail::describe_feature(feature, schema().feature_names), " has ", levels[feature],
                                    " categories in the data but ", given, " in the given cuts"));
    }
  }

  static std::uint64_t fingerprint(const Cuts& cuts) {
    std::uint64_t print = 0;
    for (Index feature = 0; feature < cuts.features(); ++feature) {
      for (const float cut : cuts[feature]) print = detail::scramble(print + detail::key_of(cut));
    }
    return print;
  }

  const Team<B>* team_;
  const detail::CheckedData<B>* data_;
  const Schema* schema_;
};

namespace detail {

template <class P, class B>
using BinsOf = decltype(std::declval<const P&>().prepare(std::declval<TrainingRows<B>>(), std::declval<Parameters>()));

}  // namespace detail

// clang-format off
/// `prepare` reads the features for the last time. What it returns gives the bins for each round, and may look at that
/// round's gradients, which have a contiguous column for each output. Both are collective. `layout` has every cut that
/// any round may use, and validation rows are binned by it. A `static constexpr std::string_view name`, if there is
/// one, is compared between ranks.
template <class P, class B>
concept Binning =
  requires(const P p, const TrainingRows<B>& rows, const Parameters& parameters) { p.prepare(rows, parameters); } &&
  requires(detail::BinsOf<P, B> bins, MatrixView<const GradientPair> gradients) { { bins.for_round(gradients) }
    -> std::same_as<const BinnedMatrix<B>&>; } &&
  requires(detail::BinsOf<P, B> bins) { { bins.layout() } -> std::same_as<const BinLayout<B>&>; };
// clang-format on

namespace detail {

template <class P>
concept NamesMethod = requires { P::name; };

template <class P>
constexpr std::string_view method_name() {
  if constexpr (NamesMethod<P>) {
    return P::name;
  } else {
    return "unnamed";
  }
}

}  // namespace detail
}  // namespace hedgerow::inline v1
