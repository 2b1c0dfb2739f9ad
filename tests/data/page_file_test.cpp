// A matrix whose pages are in a file: who can see that, and what its faults give.
#include <csignal>
#include <filesystem>

#include <sys/resource.h>

#include "support/backend.hpp"
#include "support/tables.hpp"

namespace page_file_test {

namespace fs = std::filesystem;

class PageFiles : public OnBackend {
 protected:
  PageFiles() { fs::create_directory(folder); }
  ~PageFiles() override { fs::remove_all(folder); }

  hr::BinnedMatrix<Tested> empty_matrix() {
    hr::Cuts cuts;
    for (Index feature = 0; feature < table.features; ++feature) cuts.add_feature(std::vector{-1.0F, 0.0F, 1.0F});
    return {context(), hr::BinLayout(context(), cuts), {table.rows()}, hr::Paging{.budget = 8000, .folder = folder}};
  }

  /// The one way to a file without a name is through the descriptor that this process holds.
  fs::path open_file() const {
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
      if (std::error_code gone; fs::read_symlink(entry, gone).string().starts_with(folder)) return entry.path();
    }
    return {};
  }

  const std::string folder = fs::weakly_canonical(testing::TempDir() + hr::join("pages-", getpid()));
  const Table table = Table::random({.rows = 2000});
};

TEST_F(PageFiles, ArePrivateAndHaveNoName) {
  {
    hr::BinnedMatrix matrix = empty_matrix();
    EXPECT_REFUSED(matrix.for_each_page([](const hr::PageView&) {}), "append the rest");
    matrix.append(table.view());
    EXPECT_TRUE(fs::is_empty(folder));
    EXPECT_EQ(fs::status(open_file()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_EQ(static_cast<Index>(fs::file_size(open_file())), matrix.paging().file_bytes);
    EXPECT_EQ(matrix.paging().file_bytes + matrix.paging().resident_bytes, 16 * table.rows());
    EXPECT_REFUSED(matrix.pages(), "for_each_page");
  }
  EXPECT_EQ(open_file(), fs::path());
}

TEST_F(PageFiles, ThatAreCutShortAreAnError) {
  hr::BinnedMatrix read = empty_matrix();
  read.append(table.view());
  fs::resize_file(open_file(), 5000);
  EXPECT_TRUE(raises<hr::DeviceError>({folder, "cut short"}, [&] { read.for_each_page([](const hr::PageView&) {}); }));

  read = empty_matrix();
  read.append(table.view().slice(0, 1000));
  fs::resize_file(open_file(), 0);
  EXPECT_TRUE(raises<hr::DeviceError>({folder, "cut short"}, [&] { read.append(table.view().slice(1000, 1000)); }));
}

TEST_F(PageFiles, ThatCannotGrowAreAnError) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{10000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto raised =
      raises<hr::DeviceError>({folder, "cannot grow to", "page_folder"}, [&] { empty_matrix().append(table.view()); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(raised);
}

}  // namespace page_file_test
