// Scored rows in groups, for the tests of all that depends on the order of scores.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include <hedgerow/train/detail/booster_on.hpp>

#include "support/backend.hpp"
#include "support/ranks/ranks.hpp"

/// With several outputs or targets, each row has as many scores or labels in turn.
struct Query {
  std::vector<float> scores = {}, labels = {};
  float weight = 1;
  Index first_id = 0;

  Index size() const { return hr::detail::length(labels); }

  /// The labels from the best score down.
  std::vector<float> ranked_labels() const {
    std::vector<float> result;
    result.reserve(labels.size());
    for (const Index row : order()) result.push_back(labels[row]);
    return result;
  }

  std::vector<Index> order() const {
    std::vector<Index> rows(labels.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, [&](Index row) { return std::pair(-scores[row], row); });
    return rows;
  }
};

using Queries = std::vector<Query>;

/// Uneven in size and weight, with tied scores. One has only zeros for labels, and one only equal scores.
inline Queries random_queries(unsigned grades, const std::vector<Index>& sizes = {6, 9, 1, 2, 150, 3, 40, 33, 17, 5}) {
  std::mt19937 random(grades);
  Queries queries;
  for (const Index size : sizes) {
    Query query{.weight = static_cast<float>(1 + random() % 30) / 7, .first_id = 10'000 * hr::detail::length(queries)};
    for (Index row = 0; row < size; ++row) {
      query.labels.push_back(queries.empty() ? 0 : static_cast<float>(random() % grades));
      query.scores.push_back(queries.size() == 1 ? 0.5F : static_cast<float>(random() % 60) / 16 - 2);
    }
    queries.push_back(query);
  }
  return queries;
}

/// Weightless, and wrong in every way that then must not matter.
inline Query ignored_query() { return {{NAN, INFINITY, 0, 1}, {-3, 1e30F, 0.5, 1}, 0}; }

inline Queries shuffled(Queries queries) {
  std::ranges::shuffle(queries, std::mt19937(5));
  return queries;
}

inline double dcg(const std::vector<float>& labels, Index top, bool exponential) {
  double sum = 0;
  for (Index i = 0; i < std::min(top, hr::detail::length(labels)); ++i) {
    sum += (exponential ? std::exp2(double{labels[i]}) - 1 : labels[i]) / std::log2(static_cast<double>(i + 2));
  }
  return sum;
}

inline double ideal_dcg(std::vector<float> labels, Index top, bool exponential) {
  std::ranges::sort(labels, std::greater{});
  return dcg(labels, top, exponential);
}

/// NaN if nothing is relevant.
inline double average_precision(const std::vector<float>& labels, Index top) {
  double hits = 0, sum = 0;
  for (Index i = 0; i < hr::detail::length(labels); ++i) {
    hits += labels[i];
    if (i < top) sum += labels[i] * hits / static_cast<double>(i + 1);
  }
  return sum / std::min(hits, static_cast<double>(top));
}

struct QueryLayout {
  bool grouped = true;
  Index outputs = 1, targets = 1;
};

/// Queries in a backend's memory.
class UploadedQueries {
 public:
  UploadedQueries(Context& context, const Queries& queries, QueryLayout layout = {})
      : context_(&context), layout_(layout) {
    std::vector<float> scores, labels, weights;
    std::vector<Index> starts{0}, ids;
    for (const Query& query : queries) {
      scores.insert(scores.end(), query.scores.begin(), query.scores.end());
      labels.insert(labels.end(), query.labels.begin(), query.labels.end());
      for (Index row = 0; row < query.size() / layout.targets; ++row) ids.push_back(query.first_id + row);
      weights.resize(ids.size(), query.weight);
      starts.push_back(hr::detail::length(ids));
    }
    scores_ = hr::Buffer(context, scores);
    labels_ = hr::Buffer(context, labels);
    ids_ = hr::Buffer(context, ids);
    if (std::ranges::any_of(weights, [](float weight) { return weight != 1; })) weights_ = hr::Buffer(context, weights);
    if (layout.grouped && !queries.empty()) starts_ = hr::Buffer(context, starts);
  }

  hr::Targets targets() const {
    return hr::Targets{.labels = hr::row_major(labels_.data(), ids_.size(), layout_.targets, Tested::memory),
                       .weights = weights_.span(),
                       .group_starts = starts_.span(),
                       .row_ids = ids_.span()};
  }

  hr::MatrixView<const float> scores() const {
    return hr::row_major(scores_.data(), ids_.size(), layout_.outputs, Tested::memory);
  }

 private:
  Context* context_;
  QueryLayout layout_;
  hr::Buffer<float, Tested> scores_{*context_}, labels_{*context_}, weights_{*context_};
  hr::Buffer<Index, Tested> starts_{*context_}, ids_{*context_};
};

/// Calls `work(team, queries)` on three ranks, which have a fifth of the queries, none and the rest.
template <class Work>
auto on_uneven_ranks(const Queries& queries, Work work) {
  return on_ranks(3, [&](const hr::ThreadRank& rank) {
    const Index count = hr::detail::length(queries), bounds[] = {0, count / 5, count / 5, count};
    Context context(test_options());
    return work(hr::Team<Tested>(context, rank),
                Queries(queries.begin() + bounds[rank.rank()], queries.begin() + bounds[rank.rank() + 1]));
  });
}

class OrderMetrics : public OnBackend {
 protected:
  using Metric = hr::AnyMetric<Tested>;

  static Metric named(std::string_view name, const hr::NamedValues& values = {}) {
    hr::detail::ValueReader reader(values);
    return hr::detail::order_metric_named<Tested>(name, reader).value();
  }

  static double evaluate_on(const hr::Team<Tested>& team, const Metric& metric, const Queries& queries,
                            QueryLayout layout) {
    const UploadedQueries rows(team.context(), queries, layout);
    return metric.evaluate(team, {rows.targets(), rows.scores()}).to_double();
  }

  double evaluate(const Metric& metric, const Queries& queries, QueryLayout layout = {}) {
    return evaluate_on(hr::Team<Tested>(context()), metric, queries, layout);
  }

  /// In any order and on any ranks, and beside rows of weight zero.
  void expect_one_value(const Metric& metric, Queries queries, QueryLayout layout = {},
                        const Query& ignored = ignored_query()) {
    const double expected = evaluate(metric, queries, layout);
    queries.push_back(ignored);
    queries = shuffled(queries);
    EXPECT_EQ(evaluate(metric, queries, layout), expected) << metric.name();
    const auto values = on_uneven_ranks(queries, [&](const hr::Team<Tested>& team, const Queries& mine) {
      return evaluate_on(team, metric, mine, layout);
    });
    EXPECT_EQ(values, std::vector<double>(3, expected)) << metric.name();
  }

  /// Every rank raises the error, and can go on using the collective.
  static void expect_refused_on_all(const Metric& metric, const Queries& queries, QueryLayout layout,
                                    std::string_view words) {
    const auto sums = on_uneven_ranks(queries, [&](const hr::Team<Tested>& team, const Queries& mine) {
      EXPECT_REFUSED(team.abort_on_error([&] { evaluate_on(team, metric, mine, layout); }), words);
      return team.all_reduce(1, hr::Reduction::sum);
    });
    EXPECT_EQ(sums, std::vector<std::int64_t>(3, 3));
  }
};
