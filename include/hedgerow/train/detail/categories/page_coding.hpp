// The columns that a run's trees are grown on, beside the features that its model has.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <hedgerow/data/schema.hpp>
#include <hedgerow/train/detail/categories/decoding.hpp>
#include <hedgerow/tree/detail/check_parameters.hpp>

namespace hedgerow::inline v1::detail {

/// The same on every rank. Copies share the tables.
class PageCoding {
 public:
  PageCoding(const Schema& model, HostArray<CodedFeature> chosen) : features_(model.features), schema_(model) {
    HostArray<CodedFeature> kept;
    for (CodedFeature& feature : chosen) {
      if (feature.changes_nothing()) continue;
      if (feature.statistics.empty()) {
        list_codes(feature, model);
      } else {
        add_statistics(feature, model);
      }
      kept.push_back(std::move(feature));
    }
    coded_ = share(std::move(kept));
  }

  const Schema& schema() const { return schema_; }  ///< Of the page.

  /// Whether the page has the model's own features and codes.
  bool changes_nothing() const { return coded().empty(); }

  /// Whether any column was made from the labels.
  bool has_statistics() const {
    bool found = false;
    for_each_statistic([&](Index, Index) { found = true; });
    return found;
  }

  /// The model's feature for each column, or nothing if the page has no more columns than the model has features.
  std::vector<std::int32_t> sources() const {
    if (schema_.features == features_) return {};
    std::vector<std::int32_t> found(schema_.features);
    for (std::int32_t column = 0; column < features_; ++column) found[column] = column;
    for_each_statistic([&](Index feature, Index column) { found[column] = static_cast<std::int32_t>(feature); });
    return found;
  }

  /// Gives each statistic its feature's weight and constraints, or raises an InputError.
  Parameters for_page(Parameters parameters, const Schema& model) const {
    check_against_features(parameters, model.levels(), model.feature_names);
    std::vector<std::vector<int>>& sets = parameters.interaction_constraints;
    if (!parameters.feature_weights.empty()) parameters.feature_weights.resize(schema_.features);
    for_each_statistic([&](Index feature, Index column) {
      if (!parameters.feature_weights.empty()) parameters.feature_weights[column] = parameters.feature_weights[feature];
      if (sets.empty()) return;
      if (column == feature) return sets.push_back({static_cast<int>(feature)});
      for (std::vector<int>& set : sets) {
        if (std::count(set.begin(), set.end(), feature) > 0) set.push_back(static_cast<int>(column));
      }
    });
    return parameters;
  }

  /// From the model's codes. Only rows that no tree is grown on may have the code for a name that it lacks.
  Recoding recoding(bool takes_unseen) const { return recoding_of(takes_unseen, false); }

  /// The same with only the statistics, for the trees that `as_grown` gives.
  Recoding statistics() const { return recoding_of(false, true); }

  /// A tree that was grown on the page, for the model.
  Tree decoded(Tree tree) const {
    if (changes_nothing()) return tree;
    bool only_renumbered = true;
    for (const CodedFeature& feature : coded()) {
      SetWriter(feature).rewrite(tree);
      only_renumbered = only_renumbered && feature.only_reordered();
    }
    if (only_renumbered) return tree;
    return in_canonical_order(tree);
  }

  /// A model's tree with its thresholds on the statistics again, if those are the very ones that gave its sets. The
  /// rows are then its own, and must take their out-of-fold paths, or their margins would know their labels.
  std::optional<Tree> as_grown(const Tree& tree) const {
    std::optional<Tree> grown;
    for (const CodedFeature& feature : coded()) {
      if (feature.statistics.empty()) continue;
      if (!grown) grown = tree;
      if (!restore_thresholds(*grown, feature)) return std::nullopt;
    }
    if (!grown) return std::nullopt;
    Tree again = *grown;
    for (const CodedFeature& feature : coded()) {
      if (!feature.statistics.empty()) SetWriter(feature).rewrite(again);
    }
    return in_canonical_order(again) == in_canonical_order(tree) ? grown : std::nullopt;
  }

 private:
  const HostArray<CodedFeature>& coded() const { return *static_cast<const HostArray<CodedFeature>*>(coded_.get()); }

  void list_codes(const CodedFeature& feature, const Schema& model) {
    std::vector<std::string>& names = schema_.categories[feature.feature];
    names.clear();
    for (const std::int32_t category : feature.category_of)
      names.push_back(model.categories[feature.feature][category]);
    if (!feature.rare.empty()) names.push_back(model.categories[feature.feature][feature.rare[0]]);
  }

  void add_statistics(CodedFeature& feature, const Schema& model) {
    schema_.categories[feature.feature].clear();
    feature.statistics[0].column = feature.feature;
    for (Index nth = 1; nth < length(feature.statistics); ++nth) {
      feature.statistics[nth].column = schema_.features++;
      schema_.categories.emplace_back();
      if (!model.feature_names.empty()) schema_.feature_names.push_back(model.feature_names[feature.feature]);
    }
  }

  template <class Visit>
  void for_each_statistic(Visit visit) const {
    for (const CodedFeature& feature : coded()) {
      for (const CategoryStatistic& statistic : feature.statistics) visit(feature.feature, statistic.column);
    }
  }

  Recoding recoding_of(bool takes_unseen, bool only_statistics) const {
    Recoding recoding(features_);
    for (const CodedFeature& feature : coded()) {
      if (only_statistics && feature.statistics.empty()) continue;
      RecodedColumn column{feature.feature, length(recoding.new_codes), feature.categories() + (takes_unseen ? 1 : 0)};
      recoding.set(feature.feature, column);
      for (const std::int32_t code : feature.code_of) recoding.new_codes.push_back(code);
      for (const CategoryStatistic& statistic : feature.statistics) {
        column.first_bin = length(recoding.bins);
        recoding.set(statistic.column, column);
        for (const std::uint8_t bin : statistic.bins) recoding.bins.push_back(bin);
      }
    }
    return recoding;
  }

  Index features_;
  Schema schema_;
  std::shared_ptr<void> coded_;
};

}  // namespace hedgerow::inline v1::detail
