// The objectives and metrics that depend on the order of scores, by their names in XGBoost.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <hedgerow/core/detail/typed_values.hpp>
#include <hedgerow/metric/auc.hpp>
#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/objective/ranking.hpp>

namespace hedgerow::inline v1::detail {

inline RankingOptions read_ranking_options(ValueReader& values, bool uses_gain) {
  RankingOptions options;
  std::string method = "topk";
  values.read("lambdarank_pair_method", method);
  require(method == "topk" || method == "mean", "lambdarank_pair_method=", method, " is unknown: use topk or mean");
  options.pair_method = method == "mean" ? PairMethod::mean : PairMethod::topk;
  values.read("lambdarank_num_pair_per_sample", options.num_pair_per_sample);
  if (options.num_pair_per_sample == unset_pair_count) options.num_pair_per_sample.reset();
  values.read("lambdarank_normalization", options.normalization);
  values.read("lambdarank_score_normalization", options.score_normalization);
  values.read("lambdarank_unbiased", options.unbiased);
  values.read("lambdarank_bias_norm", options.bias_norm);
  if (uses_gain) values.read("ndcg_exp_gain", options.exponential_gain);
  return options;
}

/// Empty unless the name is one of rank:ndcg, rank:map and rank:pairwise, whose own metric is NDCG.
template <Backend BackendT>
std::optional<AnyObjective<BackendT>> ranking_objective_named(std::string_view name, bool with_own_metric,
                                                              ValueReader& values) {
  if (name == RankNdcg().name()) return RankNdcg(read_ranking_options(values, /*uses_gain=*/true));
  if (name == RankMap().name()) return RankMap(read_ranking_options(values, /*uses_gain=*/false));
  if (name == RankPairwise().name()) return RankPairwise(read_ranking_options(values, with_own_metric));
  return std::nullopt;
}

/// Empty unless the name is one of auc, aucpr, ndcg[@k][-], map[@k][-] and pre[@k].
template <Backend BackendT>
std::optional<AnyMetric<BackendT>> order_metric_named(std::string_view name, ValueReader& values) {
  if (name == Auc{}.name()) return Auc{};
  if (name == AucPr{}.name()) return AucPr{};

  const bool minus = name.ends_with('-');
  const std::string_view bare = name.substr(0, name.size() - (minus ? 1 : 0)), stem = bare.substr(0, bare.find('@'));
  if (stem != "ndcg" && stem != "map" && stem != "pre") return std::nullopt;
  std::optional<Index> top;
  if (stem != bare) {
    top = parse_number<Index>(bare.substr(stem.size() + 1));
    require(top.value_or(0) > 0, "eval_metric=", name, " needs a whole number from 1 after the @, as in ", stem, "@10");
  }
  if (stem == "map") return MeanAveragePrecision{.top = top, .minus = minus};
  if (stem == "pre") {
    require(!minus, "eval_metric=", name, " has a minus that changes nothing: use ", bare);
    return Precision{.top = top};
  }
  Ndcg ndcg{.top = top, .minus = minus};
  values.read("ndcg_exp_gain", ndcg.exponential_gain);
  return ndcg;
}

}  // namespace hedgerow::inline v1::detail
