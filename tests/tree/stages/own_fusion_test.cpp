// An evaluator of one's own that builds its histograms, and keeps them when it is asked to.
#include "support/trees/growing.hpp"

namespace own_fusion_test {

struct Calls {
  int stored = 0, fused = 0, derived = 0;
};

class FusingEvaluator {
 public:
  FusingEvaluator(const hr::StageSetup<Tested>& setup, Calls* calls)
      : builder_(setup.context()),
        best_(setup.context(), setup.regularisation()),
        own_(setup.context()),
        calls_(calls) {}

  void evaluate(const hr::LayoutView& layout, const hr::Scales<2>* scales, std::span<const hr::Node<2>> nodes,
                std::span<const hr::Totals<2>> histograms, std::span<hr::Split<2>> splits,
                std::span<std::uint32_t> sets, const hr::SplitLimits& limits) {
    ++calls_->stored;
    best_.evaluate(layout, scales, nodes, histograms, splits, sets, limits);
  }

  Index cells_to_fuse(const hr::PageView& page, Index /*own_bytes*/) const { return page.layout.cells; }

  Index build_and_evaluate(const hr::NodeBatch<2>& batch, const hr::FusedRows<2>& from) {
    ++calls_->fused;
    const std::size_t cells = batch.layout.cells, built = from.rows.segments.size();
    if (from.kept == nullptr) own_.reset(static_cast<Index>(batch.nodes.size() * cells));
    const std::span<hr::Totals<2>> all(from.kept != nullptr ? from.kept : own_.data(), batch.nodes.size() * cells);
    builder_.build(from.page, from.values, from.rows, all.first(built * cells));
    if (from.parents != nullptr) {
      ++calls_->derived;
      builder_.subtract({from.above, cells}, {from.parents, built}, all.first(built * cells), all.last(built * cells));
    }
    best_.evaluate(batch.layout, batch.scales, batch.nodes, all, batch.splits, batch.sets, batch.limits);
    return own_.capacity() * Index{sizeof(hr::Totals<2>)};
  }

 private:
  hr::HistogramBuilder<Tested> builder_;
  hr::SplitEvaluator<Tested> best_;
  hr::Buffer<hr::Totals<2>, Tested> own_;
  Calls* calls_;
};

struct FusingSplits {
  Calls* calls;
  FusingEvaluator make(const hr::StageSetup<Tested>& setup) const { return {setup, calls}; }
};

constexpr bool on_cpu = Tested::memory == hr::Memory::host;

class OwnFusion : public Growing {
 protected:
  Calls calls_for(const hr::Parameters& parameters, Index page_rows = 1 << 30) {
    Calls calls;
    const hr::BinnedMatrix bins(context(), coded.cuts, coded.table.view(), page_rows);
    hr::Grower grower(context(), parameters, {}, {}, {},
                      hr::Stages<hr::TunedHistograms, FusingSplits>{.splits = {&calls}});
    EXPECT_TRUE(grower.grow(bins, upload(gradients).span()) == grow(parameters).tree);
    return calls;
  }
};

TEST_F(OwnFusion, TakesAWideTableFromTheRootAndSubtractsWhileNodesAreLarge) {
  use(CodedTable(9000, std::vector(250, 255)));
  const Calls calls = calls_for({.max_depth = 5});
  EXPECT_EQ(calls.stored, 0);
  EXPECT_EQ(calls.fused, 5);
  EXPECT_EQ(calls.derived, on_cpu ? 4 : 3) << "a CPU keeps smaller nodes";
  EXPECT_EQ(calls_for({.max_depth = 3}, 5000).fused, 0) << "there are two pages";
}

TEST_F(OwnFusion, TakesANarrowTableFromTheRootOnACpuAndElseOnceItsNodesAreManyAndSmall) {
  use(CodedTable(20000, std::vector(60, 100)));
  const Calls calls = calls_for({.max_depth = 12});
  EXPECT_TRUE(on_cpu ? calls.stored == 0 : calls.stored >= 7) << calls.stored;
  EXPECT_GE(calls.fused, 2);
  EXPECT_EQ(calls.derived, on_cpu ? 7 : 0);
}

}  // namespace own_fusion_test
