// Trains on several processes, each with a share of the rows, and compares the model with that of one process.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include <hedgerow/collective/mpi.hpp>
#include <hedgerow/hedgerow.hpp>

namespace hr = hedgerow;

std::vector<float> read_numbers(const char* path) {
  std::ifstream file(path);
  return {std::istream_iterator<float>(file), {}};
}

void train() {
  const std::vector<float> x = read_numbers("train_x.txt"), y = read_numbers("train_y.txt");
  const auto rows_between = [&](hr::Index begin, hr::Index end) {
    return hr::Dataset{.features = hr::row_major(x.data() + 6 * begin, end - begin, 6),
                       .labels = hr::row_major(y.data() + begin, end - begin, 1)};
  };

  const hr::Mpi world{MPI_COMM_WORLD};
  const hr::Index rows = std::ssize(y), rank = world.rank(), ranks = world.size();
  const hr::Dataset share = rows_between(rows * rank / ranks, rows * (rank + 1) / ranks);

  hr::DeviceContext<hr::Cpu> context{{.threads = 1}};
  hr::HistTrainer together{context, hr::SquaredError{}, {.max_depth = 8}, world};
  const hr::Forest forest = together.fit(share, 50);
  if (rank > 0) return;

  hr::HistTrainer alone{context, hr::SquaredError{}, {.max_depth = 8}};
  std::puts(forest == alone.fit(rows_between(0, rows), 50) ? "the models are the same" : "the models differ");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  train();  // the collective must be gone before MPI ends
  MPI_Finalize();
}

//> the models are the same
