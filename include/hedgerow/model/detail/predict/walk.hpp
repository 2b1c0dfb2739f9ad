// What a walk of rows through trees is given, and the version for a backend that has no tuned one.
#pragma once

#include <hedgerow/model/detail/predict/margins.hpp>
#include <hedgerow/model/detail/predict/packed_trees.hpp>
#include <hedgerow/model/detail/predict/row_source.hpp>

namespace hedgerow::inline v1::detail {

/// A walk writes margins to `out`, or with `leaves` the number of each row's leaf in each tree. Of a forest with vector
/// leaves it can give only those numbers.
struct WalkWork {
  RowSource features;
  TreeRange range;
  MatrixView<float> out;                      // a column for each output, or with `leaves` for each tree of the range
  bool leaves;                                // whether to write the leaves' numbers
  InputView start = {};                       // the margins before any tree
  Transform transform = Transform::identity;  // applied in place to the margins after the last
};

template <Backend BackendT>
class ReferenceWalk {
 public:
  ReferenceWalk(DeviceContext<BackendT>& context, const Packing& packing)
      : context_(&context), trees_(context, packing) {}

  void run(const WalkWork& work) const {
    if (work.leaves) {
      const WriteLeaves<RowSource> write{packed(), work.features, work.out, work.range};
      return context_->for_each(work.out.rows, write, trees_.grain);
    }
    set_margins(work);
    context_->for_each(work.out.rows, AddLeaves<RowSource>{packed(), work.features, work.out, work.range},
                       trees_.grain);
    transform_margins(work);
  }

 protected:
  DeviceContext<BackendT>& context() const { return *context_; }
  PackedView packed() const { return trees_.view(); }

  void set_margins(const WalkWork& work) const {
    if (!work.leaves) context_->for_each(work.out.rows, SetMargins{work.start, work.out});
  }

  void transform_margins(const WalkWork& work) const {
    if (work.transform != Transform::identity)
      context_->for_each(work.out.rows, TransformRow{work.transform, work.out, work.out});
  }

 private:
  DeviceContext<BackendT>* context_;
  PackedTrees<BackendT> trees_;
};

template <class BackendT>
class port::Walk : public ReferenceWalk<BackendT> {
 public:
  using ReferenceWalk<BackendT>::ReferenceWalk;
};

}  // namespace hedgerow::inline v1::detail
