// The reader of each format. They take bytes, so that tests and fuzzers need no file.
#pragma once

#include <string_view>

#include "files/columns/columns.hpp"

namespace cli {

Dataset read_delimited(const Request& request, std::string_view bytes);
Dataset read_libsvm(const Request& request, std::string_view bytes);
Dataset read_npy(const Request& request, std::string_view bytes);

/// In a build without Arrow, it says so.
Dataset read_parquet(const Request& request, std::string_view bytes);

}  // namespace cli
