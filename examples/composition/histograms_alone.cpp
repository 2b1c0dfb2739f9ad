// The histogram builder as a "group by": the number of orders and their takings, for each band of age in each shop.
#include <cstdint>
#include <cstdio>
#include <vector>

#include "instances.hpp"

int main() {
  const std::vector<float> ages = {15, 25, 70, 30, 17, 41};
  const std::vector<hr::Quantised<2>> orders = {{{1, 5}}, {{1, 20}}, {{1, 7}}, {{1, 30}}, {{1, 4}}, {{1, 12}}};
  const std::vector<std::uint32_t> rows_by_shop = {0, 2, 4, 1, 3, 5};
  const std::vector<hr::Segment> shops = {{.begin = 0, .count = 3}, {.begin = 3, .count = 3}};

  hr::Cuts cuts;
  cuts.add_feature(std::vector<float>{18, 65});

  hr::DeviceContext<Backend> context;
  const hr::EllpackPage page(context, hr::BinLayout(context, cuts), hr::Features(ages));
  const hr::Index cells = page.view().layout.cells;
  const hr::Buffer values(context, orders);
  const hr::Buffer list(context, rows_by_shop);
  const hr::Buffer segments(context, shops);

  hr::HistogramBuilder<Backend> builder(context);
  hr::Buffer<hr::Totals<2>, Backend> histograms(context, segments.size() * cells);
  builder.clear(histograms.span());
  builder.add(page.view(), values.span(), {list.data(), segments.span()}, histograms.span());

  const char* bands[] = {"unknown", "under 18", "18 to 64", "from 65"};  // code 0 is for missing values
  for (hr::Index cell = 0; const hr::Totals<2>& totals : context.download(histograms.span())) {
    if (totals[0] > 0)
      std::printf("shop %ld, %s: %ld for %ld\n", cell / cells, bands[cell % cells], totals[0], totals[1]);
    ++cell;
  }
}

//> shop 0, under 18: 2 for 9
//> shop 0, from 65: 1 for 7
//> shop 1, 18 to 64: 3 for 62
