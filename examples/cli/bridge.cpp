#include "bridge.hpp"

#include <algorithm>
#include <locale>
#include <utility>

#include <unistd.h>

#include "views/printable.hpp"

namespace cli {

namespace hr = hedgerow;
namespace fs = std::filesystem;

hr::Settings parse_settings(std::span<const std::string> words, hr::Settings settings) {
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      throw hr::InputError("'" + word + "' is neither an option nor a parameter: write name=value, with no spaces");
    }
    settings.set(word.substr(0, equals), word.substr(equals + 1));
  }
  return settings;
}

void join_job(Job& job, const std::string& subcommand, std::span<const std::string> words) {
  hr::Settings settings;
  for (const std::string& word : words) {
    try {
      if (word.starts_with("collective_timeout=")) settings = parse_settings({&word, 1});
    } catch (const hr::InputError&) {
      continue;  // it is refused with the others, once the ranks can do so together
    }
  }
  job.join(settings.collective_timeout);
  job.agree_on({subcommand}, "subcommands");
}

hr::Settings fit_to_job(hr::Settings settings, const Job& job) {
  const int share = job.threads();
  if (settings.nthread == 0) settings.nthread = share;
  // On the CPU a page_budget is of the memory that the floats would take too.
  const hr::Parameters& parameters = settings.parameters;
  const bool is_bounded = settings.device.backend == "cpu" && parameters.page_budget;
  spool_beyond(std::min(room_for_tables(job.memory()), is_bounded ? *parameters.page_budget : INT64_MAX),
               parameters.page_folder);
  return settings;
}

std::unique_ptr<hr::Booster> open_booster(const hr::Settings& settings, const Job& job) {
  return boosters::open(settings, boosters::ranks_of(job.collective(), settings));
}

void set_classes(int counted, hr::Settings& settings, std::unique_ptr<hr::Booster>& booster) {
  if (counted == 0) return;
  settings.num_class = counted;
  booster = booster->with(settings);
}

void check_format(const fs::path& path, std::initializer_list<std::string_view> written) {
  constexpr std::string_view formats[] = {
      ".7z",  ".arff", ".arrow",  ".avro", ".br",     ".bz2", ".csv",  ".db",      ".dta",    ".feather",
      ".gz",  ".h5",   ".hdf",    ".hdf5", ".html",   ".ipc", ".json", ".jsonl",   ".libsvm", ".lz4",
      ".mat", ".nc",   ".ndjson", ".npy",  ".npz",    ".ods", ".orc",  ".parquet", ".pickle", ".pkl",
      ".pq",  ".pt",   ".rds",    ".sav",  ".sqlite", ".svm", ".tar",  ".tgz",     ".tsv",    ".ubj",
      ".xls", ".xlsx", ".xml",    ".xz",   ".yaml",   ".yml", ".zip",  ".zst"};
  std::string ending = path.extension().string();
  for (char& letter : ending) letter = std::tolower(letter, std::locale::classic());
  hr::require(std::ranges::count(formats, ending) == std::ranges::count(written, ending), "cannot write ",
              path.string(), ": it would not be in the format that ", ending, " stands for. End the name with ",
              *written.begin(), ", and convert the file afterwards");
}

void check_output(const fs::path& path, const std::vector<fs::path>& others) {
  if (path.empty()) return;
  const auto refuse = [&](const std::string& reason) {
    throw hr::InputError("cannot write " + path.string() + ": " + reason);
  };
  if (fs::is_directory(path)) refuse("it is a folder. Name a file");
  if (fs::exists(path) && !fs::is_regular_file(path)) return;
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  if (!fs::is_directory(target.parent_path())) refuse("its folder does not exist. Create it first");
  if (access(target.parent_path().c_str(), W_OK) != 0) refuse("its folder is not writable");
  for (const fs::path& other : others) {
    if (!other.empty() && fs::is_regular_file(other) == fs::is_regular_file(path) &&
        fs::weakly_canonical(fs::absolute(other)) == target) {
      refuse("this run uses that file for something else. Choose another name");
    }
  }
}

void review(const Dataset& data, const fs::path& path) {
  for (const std::string& warning : data.warnings) warn(warning);
  if (data.dropped_rows > 0) say(hr::join("Skipped ", data.dropped_rows, " unlabelled rows of ", shown(path)));
}

hr::Dataset view_of(const Dataset& data, hr::Absent absent) {
  hr::Features features = hr::row_major(data.features.data(), data.features.rows, data.features.columns);
  if (const auto& sparse = data.sparse) {
    hr::SparseView view = hr::csr(data.rows(), sparse->columns, sparse->offsets.data(), sparse->indices.data(),
                                  sparse->values.data(), std::ssize(sparse->values));
    view.absent = data.schema.missing == 0 ? hr::Absent::missing : absent;
    features = view;
  }
  features.set_narrowing(data.narrowing.get());
  const auto table = [&](const std::vector<float>& cells, std::int64_t columns) {
    return columns == 0 ? hr::InputView() : hr::row_major(cells.data(), data.rows(), columns);
  };
  return {.features = features,
          .labels = table(data.labels, data.label_columns),
          .weights = data.weights,
          .upper_labels = data.upper_labels,
          .base_margin = table(data.base_margins, data.margin_columns),
          .groups = data.groups,
          .row_ids = data.row_ids,
          .feature_names = data.schema.feature_names,
          .categories = data.schema.categories};
}

void naming_the_data(const fs::path& path, const Dataset& data, const Job& job, const std::function<void()>& work) {
  using hr::join;
  std::string starts;
  hr::Index next = 0;
  for (const auto& rows : job.peers().gather({join(data.rows())}))
    starts += join(starts.empty() ? "" : ",", std::exchange(next, next + std::stoll(rows[0])));
  try {
    work();
  } catch (const hr::InputError& error) {
    std::string message = join("cannot train on ", shown(path), ": ", error.what());
    if (job.size() > 1 && path_for_rank(path, 0) == path && message.find("'train' data, row ") != std::string::npos) {
      message += join(". That row is counted within the rank's share, and the shares begin at rows [", starts, "]");
    }
    if (raised_on_all(error)) throw hr::Agreed<hr::InputError>(message);
    throw hr::InputError(message);
  }
}

}  // namespace cli
