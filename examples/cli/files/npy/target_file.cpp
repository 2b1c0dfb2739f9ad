#include "files/npy/target_file.hpp"

#include "files/messages.hpp"

namespace cli {

TargetFile::TargetFile(const DatasetSource& source, const TargetOption& option, const Extent& extent)
    : file_(source.peers, source.*option.given), array_(file_.name(), file_.bytes()) {
  const bool shared = is_shared(source.peers, source.*option.given);
  const std::int64_t rows = shared ? extent.total : extent.rows;
  if (array_.rows() != rows || (array_.columns() != 1 && !option.takes_several())) {
    const std::filesystem::path data = shared ? source.path : path_for_rank(source.path, source.peers.rank);
    refuse(file_.name(), "the array has ", count_of(array_.rows(), "row"), " and ",
           count_of(array_.columns(), "column"), ", but ", data.string(), " has ", count_of(rows, "row"), "; give one ",
           option.noun, " for each row");
  }
  check_same_columns(source.peers, file_.name(), {count_of(array_.columns(), "column")});
  if (shared) array_ = array_.slice(extent.first, extent.rows);
}

}  // namespace cli
