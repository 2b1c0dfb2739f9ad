// Stands for the Parquet reader and writer in a build without Arrow.
#include "files/messages.hpp"
#include "files/readers.hpp"
#include "files/writers/writers.hpp"

namespace cli {

constexpr const char* no_parquet =
    "this build has no Parquet; install pyarrow or Arrow's C++ library and build again, or use CSV";

Dataset read_parquet(const Request& request, std::string_view) { refuse(request.file_name(), no_parquet); }

void check_parquet(const std::filesystem::path& path) { refuse(path.string(), no_parquet); }

std::unique_ptr<Writer> parquet_writer(std::ostream&, const Results&) { throw hedgerow::InputError(no_parquet); }

}  // namespace cli
