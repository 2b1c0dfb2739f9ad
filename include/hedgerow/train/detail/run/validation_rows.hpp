// Rows that no tree is grown on. They are binned as the training rows are, and walk each new tree as it was grown.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <hedgerow/train/detail/page_planner.hpp>
#include <hedgerow/train/detail/run/binned_schema.hpp>
#include <hedgerow/train/detail/run/scored_rows.hpp>

namespace hedgerow::inline v1::detail {

/// Not collective. `layout` is that of the training rows. Each categorical feature gets one more bin, for the
/// categories that training never saw.
template <Backend BackendT>
BinnedMatrix<BackendT> bin_for_validation(DeviceContext<BackendT>& context, CheckedData<BackendT>& rows,
                                          const Dataset& data, const BinnedSchema& training,
                                          const BinLayout<BackendT>& layout, PagePlanner& planner) {
  const Schema& schema = training.schema;
  const Index columns = rows.columns();
  require(columns < 0 || columns == schema.features || (columns < schema.features && rows.sparse()), "there are ",
          columns, " features where ", schema.features, " are expected");
  require(data.feature_names.empty() || schema.feature_names.empty() || data.feature_names == schema.feature_names,
          "the feature names are not the training data's: give the same features in the same order");
  if (!data.categories.empty()) check_schema(columns > 0 ? columns : schema.features, {}, data.categories);
  rows.read_by(schema, data.categories.empty() ? schema.categories : data.categories);
  rows.recode(training.coding.recoding(true), schema);
  const bool numeric = layout.view().categorical.empty();
  const BinLayout<BackendT> own =
      numeric ? layout : BinLayout<BackendT>(context, cuts_of(context, layout, 1), layout.feature_names());
  BinnedMatrix<BackendT> matrix = rows.bin(own, planner.for_reading(own.view(), rows.shape()));
  rows.stop_recoding();
  return matrix;
}

/// Not collective. Rows that are binned already must have been binned in that way.
template <Backend BackendT>
BinnedMatrix<BackendT> checked_for_validation(DeviceContext<BackendT>& context, const Dataset& data,
                                              const BinnedSchema& training, const BinLayout<BackendT>& layout) {
  constexpr const char* remedy = ": make them with trainer.bin(data, training_bins)";
  const BinnedMatrix<BackendT>& matrix = matrix_of(context, data.bins);
  const BinnedSchema* own = data.bins.schema.get();
  const bool plain =
      training.coding.changes_nothing() &&
      (own == nullptr || (own->coding.changes_nothing() && own->schema.categories == training.schema.categories));
  require(own == &training || plain, "the bins do not code the categories as the training rows' do", remedy);
  check_names_match(data, training.schema);
  const Cuts cuts = cuts_of(context, matrix.layout());
  require(cuts == cuts_of(context, layout, 1) || cuts == cuts_of(context, layout),
          "the bins have other cuts than the training rows'", remedy);
  return matrix.shared();
}

/// A round's trees in backend memory. Unlike PackedTrees it never waits for the backend.
template <Backend BackendT>
class RoundTrees {
 public:
  explicit RoundTrees(DeviceContext<BackendT>& context) : context_(&context) {}

  /// The view lasts until the next call, before which there must be a blocking one.
  PackedView upload(std::span<const Tree> trees, const Categories& categories) {
    const Packing& packing = packing_.emplace(trees, categories);
    trees_ = queue_upload(*context_, packing.trees);
    nodes_ = queue_upload(*context_, packing.nodes);
    sets_ = queue_upload(*context_, packing.bounds.sets());
    vectors_ = queue_upload(*context_, packing.vectors);
    return {trees_.span(), nodes_.data(), nullptr, sets_.data(), vectors_.data()};
  }

 private:
  DeviceContext<BackendT>* context_;
  std::optional<Packing> packing_;  // which the queued copies read
  Buffer<PackedTree, BackendT> trees_{*context_};
  Buffer<PackedNode, BackendT> nodes_{*context_};
  Buffer<std::uint32_t, BackendT> sets_{*context_};
  Buffer<float, BackendT> vectors_{*context_};
};

/// No metric reads a row of weight zero, and most rows have none where the validation set is held out by weights.
struct AddWhereWeighted {
  AddLeaves<PageView> add;
  Targets targets;
  Index first_row;

  HEDGEROW_HOST_DEVICE void operator()(Index row) const {
    if (targets.weight(first_row + row) > 0) add(row);
  }
};

template <Backend BackendT>
class ValidationRows : public ScoredRows<BackendT> {
 public:
  /// Collective.
  ValidationRows(const Team<BackendT>& team, const Validation& set, const BinnedSchema& training,
                 const BinLayout<BackendT>& layout, const AnyObjective<BackendT>& objective, PagePlanner& planner)
      : ScoredRows<BackendT>(team, set.name, set.data, objective) {
    DeviceContext<BackendT>& context = team.context();
    this->agree(team, [&] {
      bins_ = std::make_unique<BinnedMatrix<BackendT>>(
          set.data.bins ? checked_for_validation(context, set.data, training, layout)
                        : bin_for_validation(context, this->data(), set.data, training, layout, planner));
    });
    planner.watch(*bins_);
  }

  const BinnedMatrix<BackendT>& bins() const { return *bins_; }

  void add(DeviceContext<BackendT>& context, const PackedView& trees) {
    AnyPages<BackendT>(*bins_).for_each_placed([&](const PlacedPage& page) {
      const MatrixView<float> margins = this->margins().slice(page.first_row, page.view.rows);
      const AddLeaves<PageView> add{trees, page.view, margins};
      context.for_each(page.view.rows, AddWhereWeighted{add, this->targets(), page.first_row});
    });
  }

 private:
  std::unique_ptr<BinnedMatrix<BackendT>> bins_;
};

}  // namespace hedgerow::inline v1::detail
