// Ranks that each have a GPU. This header needs NCCL 2.14 or later: link hedgerow::nccl.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/collective/detail/gpu_claims.hpp>
#include <hedgerow/collective/detail/nccl_communicator.cuh>
#include <hedgerow/collective/team.hpp>

namespace hedgerow::inline v1 {

/// A device collective whose calls are queued on a context's stream. Each constructor takes that context, which must
/// outlive it. Copies share one state.
class Nccl {
 public:
  /// Collective. Starts a communicator for the ranks of a host collective, which is not used afterwards. Ranks that
  /// have the same GPU are an InputError on all, before NCCL is called.
  Nccl(Cuda& gpu, const AnyCollective& host, const CollectiveOptions& options = {})
      : Nccl(gpu, options, host.rank(), host.size()) {
    DeviceContext<Cpu> cpu(Cpu::Options{.threads = 1});
    const Team<Cpu> team(cpu, host);
    const detail::GpuClaim mine = claim(gpu);
    std::vector<detail::GpuClaim> claims;
    for (const auto& texts : team.all_gather_texts({mine.identity, mine.description, mine.remedy})) {
      claims.push_back({texts[0], texts[1], texts[2]});
    }
    team.on_all([&] { detail::check_distinct_gpus(claims); });

    ncclUniqueId id{};
    team.agree([&] {
      const auto binding = gpu.bind();
      if (rank_ == 0) id = unique_id();
    });
    host.broadcast(std::as_writable_bytes(std::span<ncclUniqueId>(&id, 1)), 0);
    connect(gpu, id, /*compared=*/true);
  }

  /// Collective. Starts one from an id that one rank made and gave to all. With no other way to compare GPUs, it is
  /// NCCL that finds a shared one, and each rank can then describe only its own.
  Nccl(Cuda& gpu, const ncclUniqueId& id, int rank, int size, const CollectiveOptions& options = {})
      : Nccl(gpu, options, rank, size) {
    connect(gpu, id, /*compared=*/false);
  }

  /// Borrows a communicator of this GPU. Only ncclCommAbort can end a call that has failed, and it frees the
  /// communicator: once `aborted`, do not use or destroy it. If it is a blocking one, a call that has to connect cannot
  /// time out.
  Nccl(Cuda& gpu, ncclComm_t communicator, const CollectiveOptions& options = {})
      : Nccl(gpu, options, ask(ncclCommUserRank, communicator), ask(ncclCommCount, communicator)) {
    const int ordinal = ask(ncclCommCuDevice, communicator);
    require(ordinal == gpu.ordinal(), "the communicator is on cuda:", ordinal,
            " but the context is on cuda:", gpu.ordinal(), ". Use device=cuda:", ordinal);
    communicator_->borrow(communicator);
  }

  /// For one rank to make, and to give to all.
  static ncclUniqueId unique_id() {
    ncclUniqueId id{};
    const ncclResult_t result = ncclGetUniqueId(&id);
    if (result != ncclSuccess) throw CollectiveError(join("NCCL cannot start: ", ncclGetErrorString(result)));
    return id;
  }

  CollectiveTraits traits() const { return {Memory::device, true}; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  void all_reduce(std::span<std::int64_t> numbers, Reduction how) {
    const ncclRedOp_t operation = how == Reduction::sum ? ncclSum : how == Reduction::min ? ncclMin : ncclMax;
    communicator_->enqueue("all_reduce", [&](ncclComm_t handle, cudaStream_t stream) {
      return ncclAllReduce(numbers.data(), numbers.data(), numbers.size(), ncclInt64, operation, handle, stream);
    });
  }

  void all_gather(std::span<const std::byte> mine, std::span<std::byte> all) {
    detail::check_gather(mine, all, size_);
    communicator_->enqueue("all_gather", [&](ncclComm_t handle, cudaStream_t stream) {
      return ncclAllGather(mine.data(), all.data(), mine.size(), ncclUint8, handle, stream);
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) {
    detail::check_root(root, size_);
    communicator_->enqueue("broadcast", [&](ncclComm_t handle, cudaStream_t stream) {
      return ncclBroadcast(bytes.data(), bytes.data(), bytes.size(), ncclUint8, root, handle, stream);
    });
  }

  void confirm() {
    if (aborted()) throw CollectiveError(communicator_->failure());
  }

  /// The peers see a closed connection or a timeout. The reason stays on this rank.
  void abort(std::string_view reason) { communicator_->abort(join("rank ", rank_, " aborted: ", reason)); }
  /// Whether it has failed, and so has freed its communicator.
  bool aborted() const { return !communicator_->failure().empty(); }

 private:
  Nccl(Cuda& gpu, const CollectiveOptions& options, int rank, int size)
      : rank_(rank),
        size_(size),
        communicator_(std::make_shared<detail::NcclCommunicator>(gpu, rank, options.timeout)) {
    detail::check_timeout(options);
    detail::check_rank(rank, size);
  }

  static int ask(ncclResult_t (*question)(ncclComm_t, int*), ncclComm_t communicator) {
    int answer = 0;
    require(communicator != nullptr && question(communicator, &answer) == ncclSuccess,
            "the NCCL communicator is null or not ready");
    return answer;
  }

  static detail::GpuClaim claim(const Cuda& gpu) {
    return detail::GpuClaim::of_this_process(gpu.ordinal(), gpu.properties().uuid.bytes,
                                             [](const char* name) { return std::getenv(name); });
  }

  void connect(const Cuda& gpu, const ncclUniqueId& id, bool compared) {
    if (communicator_->connect(id, size_) == ncclInvalidUsage) {
      int version = 0;
      ncclGetVersion(&version);
      throw InputError(communicator_->failure() + detail::invalid_usage_causes(rank_, claim(gpu), version, compared));
    }
    confirm();
  }

  int rank_, size_;
  std::shared_ptr<detail::NcclCommunicator> communicator_;
};

}  // namespace hedgerow::inline v1
