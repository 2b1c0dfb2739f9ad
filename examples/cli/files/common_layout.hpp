// Makes the ranks agree on the delimiter and the header of delimited text.
#pragma once

#include "files/dataset.hpp"
#include "files/layout.hpp"

namespace cli {

/// The layout of this rank's file, with the warnings of all. Refuses files whose columns differ, and a table that has
/// no row on any rank.
Layout find_common_layout(const DatasetSource& source, const TextFile& file, const HeaderHints& hints);

}  // namespace cli
