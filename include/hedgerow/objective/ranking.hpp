// LambdaMART: objectives for the order of the rows within each group.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <hedgerow/metric/ranking.hpp>
#include <hedgerow/objective/detail/pair_gradients.hpp>
#include <hedgerow/objective/detail/swaps.hpp>

namespace hedgerow::inline v1 {

/// Which pairs of a group's rows are compared.
enum class PairMethod {
  topk,  ///< Each of a group's best-scored rows with every row below it.
  mean,  ///< Each row with partners drawn at random from those of other labels.
};

/// XGBoost's parameters, without the prefix "lambdarank_".
struct RankingOptions {
  PairMethod pair_method = PairMethod::topk;      ///< Which pairs are compared.
  std::optional<Index> num_pair_per_sample = {};  ///< Top rows, else 32; or for `mean`, partners, else 1.
  bool normalization = true;                      ///< Damps groups whose gradients add up to much.
  bool score_normalization = true;                ///< Divides a pair's gradient by the gap between its scores.
  bool exponential_gain = true;                   ///< XGBoost's ndcg_exp_gain.
  bool unbiased = false;                          ///< Corrects clicks for the positions at which the rows were shown.
  double bias_norm = 1;                           ///< The higher, the milder that correction.
};

namespace detail {

/// How XGBoost's model files say that lambdarank_num_pair_per_sample has its default.
inline constexpr Index unset_pair_count = 0xffffffff;

/// What the three objectives share.
class LambdaMart {
 public:
  explicit LambdaMart(const RankingOptions& options = {}) : options_(options) {
    const Index count = options.num_pair_per_sample.value_or(1);
    require(count > 0 && count < unset_pair_count, "lambdarank_num_pair_per_sample=", count,
            " is out of range: use 1 to ", unset_pair_count - 1);
    require(options.bias_norm >= 0 && is_finite(options.bias_norm), "lambdarank_bias_norm=", options.bias_norm,
            " is out of range: use a finite number from 0");
  }

  int outputs(Index /*targets*/) const { return 1; }

  NamedValues parameters() const {
    NamedValues values = {
        {"lambdarank_pair_method", rules().sampled ? "mean" : "topk"},
        {"lambdarank_num_pair_per_sample", join(options_.num_pair_per_sample.value_or(unset_pair_count))},
        {"lambdarank_normalization", options_.normalization ? "1" : "0"},
        {"lambdarank_score_normalization", options_.score_normalization ? "1" : "0"},
        {"ndcg_exp_gain", options_.exponential_gain ? "1" : "0"}};
    if (options_.unbiased) values["lambdarank_unbiased"] = "1";
    if (options_.unbiased && options_.bias_norm != 1) values["lambdarank_bias_norm"] = join(options_.bias_norm);
    return values;
  }

  /// Each pair's gradients cancel, so the Newton step that gives XGBoost its intercept is zero.
  template <Backend BackendT>
  std::vector<float> base_score(const Team<BackendT>&, const Targets&) const {
    return {0.0F};
  }

 protected:
  template <Backend BackendT>
  static void check_rows(DeviceContext<BackendT>& context, const Targets& targets, std::string_view name) {
    refuse_upper_labels(name, targets);
    check_groups(context, targets, name);
  }

  PairRules rules() const {
    const bool sampled = options_.pair_method == PairMethod::mean;
    return {sampled, options_.num_pair_per_sample.value_or(sampled ? 1 : 32), options_.normalization,
            options_.score_normalization};
  }

  std::optional<Index> top() const { return rules().sampled ? std::nullopt : std::optional<Index>(rules().count); }
  std::optional<double> bias_norm() const {
    return options_.unbiased ? std::optional(options_.bias_norm) : std::nullopt;
  }
  bool exponential_gain() const { return options_.exponential_gain; }

 private:
  RankingOptions options_;
};

}  // namespace detail

/// The logistic loss of pairs, each weighted by how much swapping it would change its group's NDCG.
struct RankNdcg : detail::LambdaMart {
  /// An option that is out of range is an InputError.
  explicit RankNdcg(const RankingOptions& options = {}) : LambdaMart(options) {}

  std::string_view name() const { return "rank:ndcg"; }
  Ndcg metric() const { return Ndcg{.top = top(), .exponential_gain = exponential_gain()}; }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>& context, const Targets& targets) const {
    check_rows(context, targets, name());
    detail::check_grades(context, targets, exponential_gain(), name());
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    const detail::GroupOrder<BackendT> ranked(team.context(), round.targets, round.margins);
    const auto swaps = detail::ndcg_swaps(team.context(), ranked.places(), ranked.ideal().places(),
                                          top().value_or(detail::whole_list), exponential_gain());
    detail::pair_gradients(team, ranked, swaps.data(), rules(), bias_norm(), round.random, out);
  }
};

/// The same for average precision. Labels are 0 or 1.
struct RankMap : detail::LambdaMart {
  /// `exponential_gain` must keep its default.
  explicit RankMap(const RankingOptions& options = {}) : LambdaMart(options) {
    require(options.exponential_gain, "exponential_gain has no effect on rank:map: leave it out");
  }

  std::string_view name() const { return "rank:map"; }
  MeanAveragePrecision metric() const { return MeanAveragePrecision{.top = top()}; }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>& context, const Targets& targets) const {
    check_rows(context, targets, name());
    detail::check_hits(context, targets, name());
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    const detail::GroupOrder<BackendT> ranked(team.context(), round.targets, round.margins);
    const auto swaps = detail::map_swaps(team.context(), ranked.places());
    detail::pair_gradients(team, ranked, swaps.data(), rules(), bias_norm(), round.random, out);
  }
};

/// The same with all pairs weighted alike, as in RankNet. Only the order of the labels matters.
struct RankPairwise : detail::LambdaMart {
  /// An option that is out of range is an InputError.
  explicit RankPairwise(const RankingOptions& options = {}) : LambdaMart(options) {}

  std::string_view name() const { return "rank:pairwise"; }
  Ndcg metric() const { return Ndcg{.top = top(), .exponential_gain = exponential_gain()}; }

  template <Backend BackendT>
  void check(DeviceContext<BackendT>& context, const Targets& targets) const {
    check_rows(context, targets, name());
  }

  template <Backend BackendT>
  void gradients(const Team<BackendT>& team, const Round& round, const MatrixView<GradientPair>& out) const {
    const detail::GroupOrder<BackendT> ranked(team.context(), round.targets, round.margins);
    const Buffer<detail::UnitSwap, BackendT> swaps(team.context(), out.rows);
    detail::pair_gradients(team, ranked, swaps.data(), rules(), bias_norm(), round.random, out);
  }
};

}  // namespace hedgerow::inline v1
