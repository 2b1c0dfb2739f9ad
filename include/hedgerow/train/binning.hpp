// Which bins a round's trees are grown on.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <hedgerow/core/detail/members.hpp>
#include <hedgerow/data/detail/input/checked_data.hpp>
#include <hedgerow/train/detail/page_planner.hpp>
#include <hedgerow/tree/parameters.hpp>
#include <hedgerow/tree/statistic.hpp>

namespace hedgerow::inline v1 {

namespace detail {

/// What a binning policy has asked for and got. A later policy that asks for the same gets it again, without any work.
template <Backend BackendT>
struct BinningMemo {
  bool records = false;
  int sketched_bins = 0;  // or 0 if the cuts came from elsewhere
  std::unique_ptr<BinnedMatrix<BackendT>> matrix = {};
};

}  // namespace detail

/// What a binning policy is given: this rank's training rows, checked, and read by the schema that all ranks share.
/// The features can be read only while the policy's `prepare` runs. If they are binned already, it gets their cuts and
/// their pages, and asking for others is an InputError.
template <Backend BackendT>
class TrainingRows {
 public:
  /// @cond the library's own
  TrainingRows(const Team<BackendT>& team, const detail::CheckedData<BackendT>& data, const Schema& schema,
               detail::PagePlanner& planner, detail::BinningMemo<BackendT>* memo = nullptr)
      : team_(&team), data_(&data), schema_(&schema), planner_(&planner), memo_(memo) {}

  detail::PagePlanner& planner() const { return *planner_; }
  const PageShape& shape() const { return is_binned() ? memo_->matrix->shape() : data_->shape(); }
  /// @endcond

  const Team<BackendT>& team() const { return *team_; }  ///< The context and the other ranks.
  const Schema& schema() const { return *schema_; }      ///< The features of all ranks.
  Targets targets() const { return data_->targets(); }   ///< Their views last for the run.

  /// Collective. The cuts of all ranks' rows, by their weights.
  Cuts sketch(int max_bin) const {
    if (is_binned()) return earlier_cuts(max_bin);
    if (memo_ != nullptr) memo_->sketched_bins = max_bin;
    // The data checks its own source, and more strictly.
    const SketchOptions options{.max_bin = max_bin,
                                .levels = schema().levels(),
                                .feature_names = schema().feature_names,
                                .verify = false,
                                .counters_per_pass = counters_per_pass(max_bin),
                                .keeps_quantiles = false};
    QuantileSketch<BackendT> sketch(team().context(), schema().features, options, team().collective());
    for (bool first = true; sketch.needs_pass(); first = false)
      team().agree([&] { data_->push_to(sketch, schema().features, first); });
    return std::move(sketch).cuts();
  }

  /// Collective. The same by a sketch of your own, which is made for `schema().features` features. It is given the
  /// rows in backend memory. The categorical features get their categories, whatever cuts it finds for them.
  template <Sketch SketchT>
  Cuts sketch_with(SketchT& own) const {
    if (is_binned()) return earlier_cuts(0);
    while (own.needs_pass()) {
      team().agree([&] {
        data_->for_each_features([&](const Features& rows, const InputView& weights) { own.push(rows, weights); });
      });
    }
    Cuts cuts;
    team().agree([&] { cuts = with_categories(own.cuts()); });
    return cuts;
  }

  /// Collective. Cuts that do not fit the schema, or that differ between ranks, are an InputError. The matrix streams
  /// the pages that the run has no room for.
  BinnedMatrix<BackendT> bin(const Cuts& cuts) const { return bin(cuts, true); }

  /// @cond the library's own
  BinnedMatrix<BackendT> bin(const Cuts& cuts, bool for_growing) const {
    team().agree([&] { check_fit(cuts); });
    if (!team().alone()) team().agree_on({join(fingerprint(cuts))}, "fingerprints of the given cuts");
    std::unique_ptr<BinnedMatrix<BackendT>> matrix;
    team().agree([&] {
      matrix =
          std::make_unique<BinnedMatrix<BackendT>>(is_binned() ? earlier_matrix(cuts) : bin_anew(cuts, for_growing));
    });
    if (memo_ != nullptr && memo_->records) memo_->matrix = std::make_unique<BinnedMatrix<BackendT>>(matrix->shared());
    planner_->watch(*matrix);
    return std::move(*matrix);
  }
  /// @endcond

 private:
  bool is_binned() const { return memo_ != nullptr && !memo_->records; }

  BinnedMatrix<BackendT> bin_anew(const Cuts& cuts, bool for_growing) const {
    const BinLayout<BackendT> layout(team().context(), cuts, schema().feature_names);
    return data_->bin(layout, for_growing ? planner_->for_growing(layout.view(), shape())
                                          : planner_->for_reading(layout.view(), shape()));
  }

  Cuts earlier_cuts(int max_bin) const {
    team().agree([&] {
      require(memo_->sketched_bins == 0 || memo_->sketched_bins == max_bin,
              "the bins were made for another max_bin or tree method: bin the features with this trainer's");
    });
    return detail::cuts_of(team().context(), memo_->matrix->layout());
  }

  BinnedMatrix<BackendT> earlier_matrix(const Cuts& cuts) const {
    require(cuts == detail::cuts_of(team().context(), memo_->matrix->layout()),
            "the bins were made by other cuts than those that the binning policy asks for");
    return memo_->matrix->shared();
  }

  Cuts with_categories(const Cuts& found) const {
    require(found.features() == schema().features, "the sketch gave cuts for ", found.features(),
            " features but the data has ", schema().features);
    const std::vector<int> levels = schema().levels();
    Cuts cuts;
    for (Index feature = 0; feature < found.features(); ++feature)
      detail::add_feature(cuts, levels[feature], found[feature]);
    return cuts;
  }

  /// Collective. The sketch's counters may take as much memory as the page, which is allocated afterwards. A small
  /// table gets more than that, and many more if each pass must fetch all its rows. A device gives each feature one
  /// group of threads, so it keeps as many features in a pass at any `max_bin`.
  Index counters_per_pass(int max_bin) const {
    constexpr Index counter_bytes = 96;  // at most, with the counter's cells
    const Index most = SketchOptions{}.counters_per_pass;
    const Index bins = BackendT::memory == Memory::host ? 256 : detail::max(max_bin, 256);
    const Index least = data_->rows() == 0 || data_->in_place() ? detail::min(bins << 10, most) : most;
    const Index page_bytes = data_->sparse() ? 0 : detail::min(data_->rows() * data_->columns(), planner_->budget());
    const Index wanted = team().all_reduce(detail::max(least, page_bytes / counter_bytes), Reduction::max);
    return team().all_reduce(detail::min(wanted, detail::max<Index>(1, planner_->scratch_bytes() / counter_bytes)),
                             Reduction::min);
  }

  void check_fit(const Cuts& cuts) const {
    require(cuts.features() == schema().features, "the given cuts have ", cuts.features(),
            " features but the data has ", schema().features);
    const std::vector<int> levels = schema().levels();
    for (Index feature = 0; feature < cuts.features(); ++feature) {
      const Index given = cuts.categorical(feature) ? detail::length(cuts[feature]) : 0;
      if (given == levels[feature]) continue;
      throw InputError(join(describe_feature(feature, schema().feature_names), " has ", levels[feature],
                            " categories in the data but ", given, " in the given cuts"));
    }
  }

  static std::uint64_t fingerprint(const Cuts& cuts) {
    std::uint64_t hash = 0;
    for (Index feature = 0; feature < cuts.features(); ++feature) {
      for (const float cut : cuts[feature]) hash = detail::scramble(hash + detail::key_of(cut));
    }
    return hash;
  }

  const Team<BackendT>* team_;
  const detail::CheckedData<BackendT>* data_;
  const Schema* schema_;
  detail::PagePlanner* planner_;
  detail::BinningMemo<BackendT>* memo_;
};

namespace detail {

template <class BinningT, class BackendT>
using BinsOf = decltype(std::declval<const BinningT&>().prepare(std::declval<TrainingRows<BackendT>>(),
                                                                std::declval<Parameters>()));

template <class Bins>
using PagesOf = std::remove_cvref_t<decltype(std::declval<Bins&>().for_round(MatrixView<const GradientPair>{}))>;

template <class Reference, class BackendT>
concept RefersToPages = std::is_lvalue_reference_v<Reference> && PageSource<std::remove_cvref_t<Reference>, BackendT>;

}  // namespace detail

// clang-format off
/// Turns the training rows into the bins that each round's trees are grown on.
///
///     // Collective. Reads the features for the last time.
///     Bins prepare(const TrainingRows<BackendT>& rows, const Parameters& parameters) const;
///     // Optional. It is compared between ranks.
///     static constexpr std::string_view name;
///
/// `Bins` is any type with these members.
///
///     // Collective. Gives a BinnedMatrix, or any other PageSource, with the data's rows and columns; another shape is
///     // an InputError. The round's gradients have a contiguous column for each output.
///     const Pages& for_round(MatrixView<const GradientPair> gradients);
///     // Has every cut that any round may use. Validation rows are binned by it.
///     const BinLayout<BackendT>& layout() const;
template <class BinningT, class BackendT>
concept Binning =
  requires(const BinningT p, const TrainingRows<BackendT>& rows, const Parameters& parameters) { p.prepare(rows, parameters); } &&
  requires(detail::BinsOf<BinningT, BackendT> bins, MatrixView<const GradientPair> gradients) { { bins.for_round(gradients) }
    -> detail::RefersToPages<BackendT>; } &&
  requires(detail::BinsOf<BinningT, BackendT> bins) { { bins.layout() } -> std::same_as<const BinLayout<BackendT>&>; };
// clang-format on

namespace detail {

template <class BinningT>
concept NamesMethod = requires { std::string_view(BinningT::name); };

template <class BinningT>
constexpr std::string_view method_name() {
  static_assert(NamesMethod<BinningT> || !declares_name<BinningT>,
                "a member of this name must be: static constexpr std::string_view name");
  if constexpr (NamesMethod<BinningT>) {
    return BinningT::name;
  } else {
    return "unnamed";
  }
}

}  // namespace detail
}  // namespace hedgerow::inline v1
