// A histogram builder of one's own: an atomic addition for each value. It gives the shipped builder's model.
#include <cstdio>

#include <hedgerow/testing/level.hpp>

#include "instances.hpp"
#include "table.hpp"

template <class BackendT, int ChannelCount>
struct AtomicBuilder : hr::HistogramBuilder<BackendT, ChannelCount> {  // which clears, subtracts and merges the ranks
  using Cell = hr::Totals<ChannelCount>;
  using Value = hr::Quantised<ChannelCount>;

  struct AddRow {
    hr::PageView page;
    const Value* values;
    hr::NodeRows rows;
    Cell* histograms;

    HEDGEROW_HOST_DEVICE void operator()(hr::Index nth) const {
      hr::Index node = 0;  // whose rows include the nth of them all
      for (; node < std::ssize(rows.segments) && nth >= rows.segments[node].count; ++node)
        nth -= rows.segments[node].count;
      if (node == std::ssize(rows.segments)) return;
      const hr::Index row = rows[rows.segments[node].begin + nth];
      for (const hr::FeatureBins& feature : page.layout.features) {
        if (feature.codes == 0) continue;  // it is not in the tree's sample
        Cell& cell = histograms[node * page.layout.cells + feature.first_cell + page.code(row, feature)];
        for (int channel = 0; channel < ChannelCount; ++channel)
          BackendT::atomic_add(&cell[channel], hr::Index{values[row][channel]});
      }
    }
  };

  void add(const hr::PageView& page, std::span<const Value> values, const hr::NodeRows& rows,
           std::span<Cell> histograms) {
    context.for_each(page.rows, AddRow{page, values.data(), rows, histograms.data()});
  }

  hr::DeviceContext<BackendT>& context;
};

struct AtomicHistograms {
  template <class BackendT, class StatisticT, class CriterionT>
  auto make(const hr::StageSetup<BackendT, StatisticT, CriterionT>& setup) const {
    return AtomicBuilder<BackendT, StatisticT::channels>{hr::TunedHistograms{}.make(setup), setup.context()};
  }
};

int main() {
  hr::DeviceContext<Backend> context;
  hr::check_histograms(context, AtomicHistograms{});

  const Table table(0, 5000);
  const hr::Parameters parameters{.subsample = 0.5, .colsample_bytree = 0.7};
  hr::Trainer mine{context, hr::SquaredError{}, parameters,
                   hr::Parts{.stages = hr::Stages{.histograms = AtomicHistograms{}}}};
  hr::HistTrainer shipped{context, hr::SquaredError{}, parameters};
  std::printf("the same model: %s\n", mine.fit(table.dataset(), 10) == shipped.fit(table.dataset(), 10) ? "yes" : "no");
}

//> the same model: yes
