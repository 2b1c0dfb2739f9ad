// Binning policies: which bins a round's trees are grown on.
#pragma once

#include <concepts>
#include <optional>
#include <utility>

#include <hedgerow/data/checked_data.hpp>
#include <hedgerow/data/quantile_sketch.hpp>
#include <hedgerow/train/parameters.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1 {

/// `prepare` reads the features for the last time. What it returns gives the bins for each round, and may look at that
/// round's gradients, which have a contiguous column for each output. Both are collective. `layout` has every cut that
/// any round may use, and validation rows are binned by it. A `static constexpr std::string_view name`, if there is
/// one, is compared between ranks.
template <class P, class B>
concept Binning = requires(const P policy, const Team<B>& team, const CheckedData<B>& data, const Schema& schema,
                           const Parameters& parameters, MatrixView<const GradientPair> gradients) {
  { policy.prepare(team, data, schema, parameters).for_round(gradients) } -> std::same_as<const BinnedMatrix<B>&>;
  { policy.prepare(team, data, schema, parameters).layout() } -> std::same_as<const BinLayout<B>&>;
};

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

/// Collective. A counter takes up to about 96 bytes with its cells, so this many fit where the page will be. A small
/// table gets more than that, and many more if each pass must fetch all its rows.
template <Backend B>
Index counters_per_pass(const Team<B>& team, const CheckedData<B>& data) {
  const Index least = data.rows() == 0 || data.in_place() ? Index{1} << 18 : SketchOptions{}.counters_per_pass;
  const Index page_bytes = data.sparse() ? 0 : data.rows() * data.columns();
  return team.all_reduce(greater(least, page_bytes / 96), Reduction::max);
}

template <Backend B>
Cuts sketch_cuts(const Team<B>& team, const CheckedData<B>& data, const Schema& schema, int max_bin) {
  // The data checks its own source, and more strictly.
  const SketchOptions options{.max_bin = max_bin,
                              .levels = schema.levels(),
                              .feature_names = schema.feature_names,
                              .verify = false,
                              .counters_per_pass = counters_per_pass(team, data)};
  QuantileSketch sketch(team.context(), schema.features, options, team.collective());
  for (bool census = true; sketch.needs_pass(); census = false) {
    team.agree([&] {
      // The census reads no dense value, so none is fetched.
      if (census && !data.sparse()) return sketch.push(RowBatch{data.rows(), schema.features}, data.weights());
      data.for_each_batch([&](const RowBatch& batch, const InputView& weights) { sketch.push(batch, weights); });
    });
  }
  return std::move(sketch).cuts();
}

/// Collective: the cuts must fit the schema, and be the same on every rank.
template <Backend B>
void check_cuts(const Team<B>& team, const Cuts& cuts, const Schema& schema) {
  std::uint64_t print = 0;
  team.agree([&] {
    require(cuts.features() == schema.features, "the given cuts have ", cuts.features(), " features but the data has ",
            schema.features);
    const std::vector<int> levels = schema.levels();
    for (Index feature = 0; feature < schema.features; ++feature) {
      const Index given = cuts.categorical(feature) ? length(cuts[feature]) : 0;
      if (given != levels[feature]) {
        throw InputError(join(describe_feature(feature, schema.feature_names), " has ", levels[feature],
                              " categories in the data but ", given, " in the given cuts"));
      }
      for (const float cut : cuts[feature]) print = scramble(print + key_of(cut));
    }
  });
  team.agree_on({join(print)}, "fingerprints of the given cuts");
}

template <Backend B>
Cuts find_cuts(const Team<B>& team, const CheckedData<B>& data, const Schema& schema, const std::optional<Cuts>& given,
               int max_bin) {
  if (!given) return sketch_cuts(team, data, schema, max_bin);
  check_cuts(team, *given, schema);
  return *given;
}

template <Backend B>
BinnedMatrix<B> bin_on_all(const Team<B>& team, const CheckedData<B>& data, const Schema& schema, const Cuts& cuts) {
  std::optional<BinnedMatrix<B>> matrix;
  team.agree([&] { matrix.emplace(data.bin(BinLayout<B>(team.context(), cuts, schema.feature_names))); });
  return std::move(*matrix);
}

}  // namespace detail

/// Cuts once, by the rows' weights.
struct Hist {
  static constexpr std::string_view name = "hist";

  std::optional<Cuts> cuts = {};  ///< To use instead of sketching. `max_bin` then has no effect.

  template <Backend B>
  struct Bins {
    BinnedMatrix<B> matrix;

    /// Each further output partitions the rows again, so a column copy may take as much as its margins and gradients.
    const BinnedMatrix<B>& for_round(const MatrixView<const GradientPair>& gradients) {
      matrix.keep_columns_within(32 + (gradients.columns - 1) * Index{sizeof(float) + sizeof(GradientPair)});
      return matrix;
    }

    const BinLayout<B>& layout() const { return matrix.layout(); }
  };

  template <Backend B>
  Bins<B> prepare(const Team<B>& team, const CheckedData<B>& data, const Schema& schema,
                  const Parameters& parameters) const {
    return {detail::bin_on_all(team, data, schema, detail::find_cuts(team, data, schema, cuts, parameters.max_bin))};
  }
};

}  // namespace hedgerow::inline v1
