// Training under MPI: mpirun -n 2 under_mpi. Each rank has a share of the rows, and all get the model of the whole.
#include <cstdio>

#include <hedgerow/collective/mpi.hpp>

#include "instances.hpp"
#include "table.hpp"

void train() {
  const hr::Mpi world{MPI_COMM_WORLD};
  const Table share(world.rank() * 2000, 2000);

  hr::DeviceContext<Backend> context;
  hr::HistTrainer trainer{context, hr::SquaredError{}, {.subsample = 0.5}, world};
  const hr::Forest forest = trainer.fit(share.dataset(), 10);

  if (world.rank() > 0) return;
  hr::HistTrainer alone{context, hr::SquaredError{}, {.subsample = 0.5}};
  const bool same = forest == alone.fit(Table(0, world.size() * 2000).dataset(), 10);
  std::printf("%d ranks give the model of one: %d\n", world.size(), same);
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  train();
  MPI_Finalize();
}

//> 2 ranks give the model of one: 1
