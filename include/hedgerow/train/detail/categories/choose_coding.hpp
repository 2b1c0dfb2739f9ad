// Deciding from the training rows how the page is to hold each categorical feature.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <hedgerow/train/detail/categories/category_column.hpp>
#include <hedgerow/train/detail/categories/page_coding.hpp>
#include <hedgerow/train/detail/categories/target_statistics.hpp>

namespace hedgerow::inline v1::detail {

inline RowFolds folds_of(const Targets& training, const Parameters& parameters) {
  return {training, key_of_categories(parameters)[0]};
}

template <Backend BackendT>
class CodingChooser {
 public:
  CodingChooser(const TrainerConfig<BackendT>& config, ScoredRows<BackendT>& rows, const Schema& schema)
      : config_(config), team_(config.team), rows_(rows), schema_(schema) {}

  /// Collective, and blocks.
  PageCoding choose() {
    read_columns();
    HostArray<CodedFeature> coded;
    HostArray<Encoding> encodings;
    for (Index feature = 0; feature < length(schema_.categories); ++feature) {
      if (schema_.categories[feature].empty()) continue;
      HostArray<std::int64_t> rows;
      if (columns_[feature]) rows = columns_[feature]->count_rows();
      coded.emplace_back(feature, NameOrder(schema_.categories[feature]), rows);
      const Index present = length(rows) - std::count(rows.begin(), rows.end(), 0);
      if (may_encode(feature) && present > few_categories) encodings.push_back({length(coded) - 1, std::move(rows)});
    }
    if (!encodings.empty()) add_means(coded, encodings);
    for (const Encoding& encoding : encodings) {
      CodedFeature& feature = coded[encoding.place];
      if (!encoding.means_differ) {
        feature.statistics.clear();  // the search may yet find that they matter together with other features
      } else if (auto counts = row_counts(feature, encoding.rows)) {
        feature.statistics.push_back(std::move(*counts));
      }
    }
    return {schema_, std::move(coded)};
  }

 private:
  /// A node has enough rows of each of so few categories to search among them itself.
  static constexpr Index few_categories = 16;

  /// A feature whose means are taken.
  struct Encoding {
    Index place;                   // among the coded ones
    HostArray<std::int64_t> rows;  // of each category
    bool means_differ = false;     // for any output
  };

  Index levels(Index feature) const { return length(schema_.categories[feature]); }

  bool may_encode(Index feature) const {
    const Parameters& parameters = config_.parameters;
    return parameters.cat_encoding == CatEncoding::target && levels(feature) > few_categories &&
           levels(feature) >= parameters.max_cat_to_onehot;
  }

  void read_columns() {
    HostArray<Index> wanted;
    for (Index feature = 0; feature < length(schema_.categories); ++feature) {
      columns_.emplace_back();
      if (!may_encode(feature) && levels(feature) <= CodedFeature::most_own_codes) continue;
      columns_[feature].emplace(team_, feature, levels(feature), rows_.data().rows());
      wanted.push_back(feature);
    }
    if (wanted.empty()) return;
    team_.agree([&] {
      Index first = 0;
      rows_.data().for_each_batch([&](const RowBatch& batch, const InputView& weights) {
        for (const Index feature : wanted) columns_[feature]->copy_from(batch, weights, first);
        first += batch.rows;
      });
    });
  }

  void add_means(HostArray<CodedFeature>& coded, HostArray<Encoding>& encodings) {
    const Targets targets = rows_.targets();
    team_.on_all([&] {
      require(rows_.outputs() < SetOrigin::most_statistics, "cat_encoding=target takes fewer than ",
              SetOrigin::most_statistics, " outputs, and there are ", rows_.outputs());
    });
    ConstantFit<BackendT> fit(config_, rows_, config_.fitted_base_score(targets, rows_.outputs()));
    for (Index output = 0; output < rows_.outputs(); ++output) {
      const std::span<const Quantised<2>> values = fit.quantise(output);
      for (Encoding& encoding : encodings) {
        CodedFeature& feature = coded[encoding.place];
        const HostArray<Totals<2>> sums = columns_[feature.feature]->sum(values, feature.code_of, feature.codes(),
                                                                         folds_of(targets, config_.parameters));
        if (fit.compare(over_folds(sums), ChanceMargin::of_labels()).differ) encoding.means_differ = true;
        feature.statistics.push_back(out_of_fold_means(sums, fit));
      }
    }
  }

  const TrainerConfig<BackendT>& config_;
  const Team<BackendT>& team_;
  ScoredRows<BackendT>& rows_;
  const Schema& schema_;
  HostArray<std::optional<CategoryColumn<BackendT>>> columns_;  // for each feature, if its rows must be counted
};

}  // namespace hedgerow::inline v1::detail
