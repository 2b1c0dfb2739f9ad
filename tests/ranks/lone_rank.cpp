// One rank of a group that no launcher watches over, so that only the transport can notice a fault.
//
//     lone_rank FOLDER RANK SIZE SIGNAL
//
// It uses Gloo on a CPU and NCCL on a GPU. Rank 1 raises the signal, unless that is 0, in its third round.
#include <csignal>
#include <iostream>
#include <thread>

#include <hedgerow/train/booster.hpp>

#include "support/ranks/folder_store.hpp"
#include "support/tables.hpp"

#ifdef __CUDACC__
#include <hedgerow/collective/nccl.cuh>
#else
#include <hedgerow/collective/gloo.hpp>
#endif

namespace hr = hedgerow;
using namespace std::chrono_literals;

namespace {

#ifdef __CUDACC__
std::unique_ptr<hr::Booster> open(hr::Settings settings, const FolderStore& store, int rank, int size) {
  ncclUniqueId id = rank == 0 ? hr::Nccl::unique_id() : ncclUniqueId{};
  if (rank == 0) store.set("id", std::string(id.internal, sizeof id.internal));
  while (!store.get("id")) std::this_thread::sleep_for(10ms);
  store.get("id").value_or("").copy(id.internal, sizeof id.internal);
  settings.set("device", "cuda");
  return hr::make_booster<hr::Cuda>(settings,
                                    {{}, [&](hr::Cuda& gpu) { return hr::Nccl(gpu, id, rank, size, {10s}); }});
}
#else
std::unique_ptr<hr::Booster> open(const hr::Settings& settings, const FolderStore& store, int rank, int size) {
  return hr::make_booster<hr::Cpu>(settings, {hr::Gloo(store, {rank, size, "127.0.0.1", 5s})});
}
#endif

}  // namespace

int main(int count, char** words) try {
  hr::require(count == 5, "give FOLDER RANK SIZE SIGNAL");
  const int rank = std::stoi(words[2]), size = std::stoi(words[3]), signal = std::stoi(words[4]);
  const hr::Settings settings{.nthread = 1};
  const Table table = Table::random({});
  hr::FitOptions options;
  options.learning_rate = [&](hr::Index round) {
    if (rank == 1 && round == 2 && signal != 0) std::raise(signal);
    return settings.parameters.eta;
  };
  const hr::Forest forest = open(settings, {words[1]}, rank, size)->fit(table.shards(size)[rank].dataset(), options);
  std::cout << (forest == hr::make_booster<hr::Cpu>(settings)->fit(table.dataset()) ? "one model" : "another model");
  return 0;
} catch (const std::exception& error) {
  std::cout << (dynamic_cast<const hr::CollectiveError*>(&error) != nullptr ? "CollectiveError: " : "") << error.what();
  return 1;
}
