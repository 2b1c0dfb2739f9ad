// The pages that backend memory has no room for, and their way back into it.
//
// A page in a file is always read whole. One in host memory that functors can read crosses the bus only as far as it
// is needed: the partition takes the columns that a level splits on, and histograms take the rows that they add.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/backend/detail/host_block.hpp>
#include <hedgerow/backend/detail/transfer.hpp>
#include <hedgerow/data/detail/paging/page_file.hpp>
#include <hedgerow/data/page_source.hpp>
#include <hedgerow/data/paging.hpp>

namespace hedgerow::inline v1::detail {

/// Copies some rows to their own places. Taking them in order is twice as quick as taking them node by node.
struct FetchRows {
  struct alignas(16) Piece {
    std::uint64_t words[2];
  };

  const std::uint8_t* wanted;
  Index row_pieces;
  const Piece* from;
  Piece* to;

  HEDGEROW_HOST_DEVICE void operator()(Share share) const {
    for (GridWalk at(share, row_pieces); !at.done(); at.advance()) {
      if (wanted[at.row] != 0) to[at.item] = from[at.item];
    }
  }
};

template <Backend BackendT>
class PageStore {
 public:
  PageStore(DeviceContext<BackendT>& context, Paging paging) : context_(&context), paging_(std::move(paging)) {}

  Index size() const { return count_; }
  const std::shared_ptr<PagingReport>& report() const { return report_; }

  /// Forgets the pages, but keeps their memory for the next ones.
  void clear() {
    count_ = 0;
    loaded_ = -1;
    *report_ = PagingReport{.moved_bytes = report_->moved_bytes};
    if (file_) file_->rewind();
  }

  /// Takes a copy of the page, with its columns if it has them and stays in host memory. Blocks.
  void add(const PageView& page) {
    if (count_ == length(pages_)) pages_.emplace_back();
    Stored& stored = pages_[count_];
    stored.shape = page;
    stored.shape.by_row = stored.shape.by_column = nullptr;
    stored.shape.row_starts = nullptr;
    stored.shape.edition = 0;
    stored.is_sparse = page.sparse();
    stored.first_bytes = page.sparse() ? (page.rows + 1) * Index{sizeof(Index)} : page.rows * page.layout.row_bytes;
    stored.bytes = stored.first_bytes + page.entries * Index{sizeof(std::uint32_t)};
    const auto* first = page.sparse() ? bytes_of(page.row_starts) : bytes_of(page.by_row);
    const Index column_bytes = page.by_column != nullptr ? page.rows * end_of_codes(page.layout) : 0;
    if (pin(stored, stored.bytes + column_bytes)) {
      stored.has_columns = column_bytes > 0;
      context_->copy(first, stored.first_bytes, stored.block->on_host());
      context_->copy(page.sparse() ? bytes_of(page.cells) : bytes_of(page.by_column),
                     stored.bytes + column_bytes - stored.first_bytes, stored.block->on_host() + stored.first_bytes);
      context_->synchronize();
    } else {
      if (!file_) file_ = std::make_unique<PageFile>(paging_.folder);
      stored.offset = file_->size();
      write(first, stored.first_bytes);
      write(bytes_of(page.cells), stored.bytes - stored.first_bytes);
      report_->file_bytes += stored.bytes;
    }
    report_->streamed_pages = ++count_;
  }

  void for_each_page(LazyVisitor visit) {
    for (Index number = 0; number < count_; ++number) {
      Fetcher fetcher(*this, number);
      visit(pages_[number].shape, &fetcher);
    }
  }

 private:
  /// Its bytes are a dense page's rows, or a sparse page's starts and then its entries.
  struct Stored {
    PageView shape;
    bool is_sparse = false;
    bool has_columns = false;  // whether a copy by column follows those bytes in the block
    Index first_bytes = 0, bytes = 0;
    std::unique_ptr<HostBlock<BackendT>> block;  // or null, if it is in the file
    Index block_bytes = 0, offset = 0;

    const std::uint8_t* readable_rows() const {
      return block && !is_sparse ? reinterpret_cast<const std::uint8_t*>(block->for_functors()) : nullptr;
    }
  };

  struct Fetcher final : PageFetcher {
    Fetcher(PageStore& of, Index page) : store(&of), number(page) {}

    bool fetches_parts() const override {
      return store->pages_[number].readable_rows() != nullptr && store->loaded_ != number;
    }
    PageView whole() override { return store->fetch_whole(number); }
    PageView with_features(std::span<const FeatureBins> features) override {
      return store->fetch_features(store->pages_[number], features);
    }
    PageView with_rows(const std::uint8_t* wanted, Index count) override {
      return store->fetch_rows(store->pages_[number], wanted, count);
    }

    PageStore* store;
    Index number;
  };

  static const std::byte* bytes_of(const void* data) { return static_cast<const std::byte*>(data); }

  /// Whether the page now has a block of so many bytes.
  bool pin(Stored& stored, Index bytes) {
    const bool is_allowed = report_->pinned_bytes + bytes <= paging_.pinned_budget;
    if (!is_allowed || stored.block_bytes < bytes) stored.block.reset();
    if (is_allowed && !stored.block) {
      stored.block = std::make_unique<HostBlock<BackendT>>(*context_, bytes);
      stored.block_bytes = bytes;
      if (stored.block->on_host() == nullptr) stored.block.reset();
    }
    if (stored.block) report_->pinned_bytes += bytes;
    return stored.block != nullptr;
  }

  void write(const std::byte* bytes, Index count) {
    if constexpr (BackendT::memory == Memory::host) {
      file_->append({bytes, static_cast<std::size_t>(count)});
    } else {
      HostArray<std::byte> piece(min(count, Tuning::least_page_bytes));
      for (Index first = 0; first < count; first += length(piece)) {
        const Index size = min(length(piece), count - first);
        context_->download(bytes + first, size, piece.data());
        file_->append({piece.data(), static_cast<std::size_t>(size)});
      }
    }
  }

  /// The threads that convert a table on its way to a device serve as well to read a file.
  void read(const Stored& stored, std::byte* to) {
    const auto read_part = [&](Index first, Index count, void* out) {
      file_->read(stored.offset + first, {static_cast<std::byte*>(out), static_cast<std::size_t>(count)});
    };
    if constexpr (std::same_as<BackendT, Cpu>) {
      const auto read_share = [&](Share share) { read_part(share.begin, share.end - share.begin, to + share.begin); };
      context_->for_each_share(stored.bytes, read_share, Tuning::least_staged_bytes / 8);
    } else {
      const auto read_cells = [&](Index first, Index count, float* out) { read_part(4 * first, 4 * count, out); };
      HostUpload<BackendT>::run(*context_, stored.bytes / 4, read_cells, reinterpret_cast<float*>(to));
    }
  }

  /// Backend memory for the page that is being visited. The page that was there before is lost.
  std::uint8_t* room_for(const Stored& stored) {
    loaded_ = -1;
    visited_.reset(stored.bytes);
    return visited_.data();
  }

  PageView fetch_whole(Index number) {
    const Stored& stored = pages_[number];
    if (loaded_ != number) {
      auto* const to = reinterpret_cast<std::byte*>(room_for(stored));
      if (stored.block) {
        context_->copy(stored.block->on_host(), stored.bytes, to);
      } else {
        read(stored, to);
        if (const Stored& next = pages_[(number + 1) % count_]; !next.block) file_->read_ahead(next.offset, next.bytes);
      }
      report_->moved_bytes += stored.bytes;
      loaded_ = number;
    }
    PageView page = stored.shape;
    if (stored.is_sparse) {
      page.row_starts = reinterpret_cast<const Index*>(visited_.data());
      page.cells = reinterpret_cast<const std::uint32_t*>(visited_.data() + stored.first_bytes);
    } else {
      page.by_row = visited_.data();
    }
    return page;
  }

  /// Without a copy by column, or where that would move more, each row's code is read where it lies.
  PageView fetch_features(const Stored& stored, std::span<const FeatureBins> features) {
    PageView page = stored.shape;
    page.by_row = stored.readable_rows();
    Index bytes = 0;
    for (const FeatureBins& feature : features) bytes += feature.wide() ? 2 : 1;
    if (!stored.has_columns || bytes > Tuning::bytes_per_scattered_read) {
      report_->moved_bytes += page.rows * min<Index>(page.layout.row_bytes, 32);
      return page;
    }
    std::uint8_t* const columns = room_for(stored);
    const auto* const from = reinterpret_cast<const std::uint8_t*>(stored.block->on_host() + stored.bytes);
    for (const FeatureBins& feature : features) {
      const Index first = feature.offset * page.rows;
      context_->copy(from + first, page.rows * (feature.wide() ? 2 : 1), columns + first);
    }
    report_->moved_bytes += page.rows * bytes;
    page.by_column = columns;
    return page;
  }

  PageView fetch_rows(const Stored& stored, const std::uint8_t* wanted, Index count) {
    using Piece = FetchRows::Piece;
    PageView page = stored.shape;
    std::uint8_t* const rows = room_for(stored);
    const Index row_pieces = page.layout.row_bytes / Index{sizeof(Piece)};
    context_->for_each_share(count > 0 ? page.rows * row_pieces : 0,
                             FetchRows{wanted, row_pieces, reinterpret_cast<const Piece*>(stored.readable_rows()),
                                       reinterpret_cast<Piece*>(rows)});
    report_->moved_bytes += count * page.layout.row_bytes;
    page.by_row = rows;
    return page;
  }

  DeviceContext<BackendT>* context_;
  Paging paging_;
  HostArray<Stored> pages_;  // of which the first `count_` are in use
  Index count_ = 0;
  std::unique_ptr<PageFile> file_;
  Buffer<std::uint8_t, BackendT> visited_{*context_};
  Index loaded_ = -1;  // the page that is there whole
  std::shared_ptr<PagingReport> report_ = std::make_shared<PagingReport>();
};

}  // namespace hedgerow::inline v1::detail
