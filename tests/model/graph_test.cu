// Predictions in a CUDA graph. Capturing fails if a call waits for the stream or uses another.
#include "support/backend.hpp"
#include "support/forms.hpp"
#include "support/trees/random_forests.hpp"

namespace graph_test {

using PredictionGraphs = OnBackend;

TEST_F(PredictionGraphs, ReplayOnNewValues) {
  const ForestShape shape{.features = 100, .outputs = 3};
  hr::Forest forest = random_forest(shape);
  forest.objective = "multi:softmax";
  const hr::Predictor predictor(context(), forest, {.shap = true});
  const Table table = random_rows(shape, 20);
  const auto values = upload(table.x);
  hr::Buffer<float, Tested> cells(context(), values.size());
  std::vector<int> offsets, indices;
  for (int row = 0; row <= 20; ++row) offsets.push_back(100 * row);
  for (int cell = 0; cell < 2000; ++cell) indices.push_back(cell % 100);
  const auto near_offsets = upload(offsets), near_indices = upload(indices);

  const auto binding = context().bind();
  cudaStream_t stream = context().backend().stream();
  const auto expect_replay = [&](const auto& make_features, const hr::Features& on_host, hr::Output output) {
    const std::vector<float> expected = predictor.predict(on_host, {output});
    hr::Buffer<float, Tested> out(context(), std::ssize(expected));
    context().fill(cells.span(), 0);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    predictor.predict(make_features(), hr::row_major(out.data(), 20, out.size() / 20, Tested::memory), {output});
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    for (int replay = 0; replay < 2; ++replay) {
      ASSERT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
      EXPECT_EQ(download(out.span()) == expected, replay == 1);
      context().copy(values.data(), values.size(), cells.data());
    }
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
  };

  const auto dense = [&] { return hr::row_major(cells.data(), 20, 100, Tested::memory); };
  const auto sparse = [&] {
    hr::SparseView view =
        hr::csr(20, 100, near_offsets.data(), near_indices.data(), cells.data(), 2000, Tested::memory);
    view.trusted = true;
    return view;
  };
  const auto columnar = [&] {  // the list of columns is gone before the graph runs
    hr::ColumnarView view{20, {}, Tested::memory};
    for (Index feature = 0; feature < 100; ++feature)
      view.columns.push_back(hr::column_of(cells.data() + 20 * feature));
    return view;
  };
  for (const hr::Output output :
       {hr::Output::value, hr::Output::margin, hr::Output::leaf, hr::Output::contribs, hr::Output::interactions}) {
    expect_replay(dense, table.view(), output);
    expect_replay(sparse, table.view(), output);
    expect_replay(columnar, hr::column_major(table.x.data(), 20, 100), output);
  }
}

}  // namespace graph_test
