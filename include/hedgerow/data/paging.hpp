// Where binned rows are kept if they do not all fit in backend memory.
#pragma once

#include <cstdint>
#include <string>

#include <hedgerow/core/config.hpp>

namespace hedgerow::inline v1 {

/// Pages stay in backend memory as far as they fit, then go to pinned host memory, and then to a file.
struct Paging {
  Index budget = INT64_MAX;  ///< The bytes of backend memory that pages may take.
  Index pinned_budget = 0;   ///< Likewise of host memory.
  std::string folder = {};   ///< For the file. By default it is $TMPDIR, or else /var/tmp.

  /// @cond the library's own
  bool is_tight = false;  ///< Whether there is no room for the copies of codes that make one whole page quicker.
  /// @endcond
};

/// What was paged.
struct PagingReport {
  Index pages = 0;
  Index streamed_pages = 0;  ///< Those that are not in backend memory.
  Index resident_bytes = 0;  ///< Of the others.
  Index pinned_bytes = 0;
  Index file_bytes = 0;
  Index moved_bytes = 0;  ///< Read from host memory or the file so far.

  /// Calls `visit(name, figure)` on each of those.
  template <class Visit>
  void for_each_figure(Visit visit) const {
    visit("pages", pages);
    visit("streamed_pages", streamed_pages);
    visit("resident_bytes", resident_bytes);
    visit("pinned_bytes", pinned_bytes);
    visit("file_bytes", file_bytes);
    visit("moved_bytes", moved_bytes);
  }

  /// Counts another's too.
  PagingReport& operator+=(const PagingReport& more) {
    pages += more.pages;
    streamed_pages += more.streamed_pages;
    resident_bytes += more.resident_bytes;
    pinned_bytes += more.pinned_bytes;
    file_bytes += more.file_bytes;
    moved_bytes += more.moved_bytes;
    return *this;
  }
};

}  // namespace hedgerow::inline v1
