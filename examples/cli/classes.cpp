#include "classes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "files/limits.hpp"
#include "files/messages.hpp"
#include "files/ranks/agreement.hpp"

namespace cli {
namespace {

/// Beyond this, floats may have merged labels that differ.
bool can_name_class(float label) { return label == std::trunc(label) && std::abs(label) < 0x1p24F; }

std::string class_name(float label) { return join(static_cast<int>(label)); }

}  // namespace

std::vector<float> numbered_classes(std::span<const std::string> names) {
  std::vector<float> classes;
  for (const std::string& name : names) {
    const float label = hedgerow::parse_number<float>(name).value_or(0.5F);
    if (!can_name_class(label) || class_name(label) != name || (!classes.empty() && label <= classes.back())) return {};
    classes.push_back(label);
  }
  return classes;
}

std::vector<float> count_classes(const Dataset& data, const std::filesystem::path& path, const Job& job) {
  std::set<float> found;
  const auto add = [&](const std::vector<float>& labels) {
    for (const float label : labels) {
      if (!can_name_class(label)) {
        refuse(shown(path), "the label ", label,
               " cannot be a class; use names, with --categorical if they are long numbers");
      }
      if (found.insert(label).second && found.size() > max_classes)
        refuse(shown(path), "there are more than ", max_classes, " classes; check --label, or use a regression");
    }
  };
  job.agree([&] { add(data.labels); });
  const auto of_ranks = gather_arrays(job.peers(), std::vector(found.begin(), found.end()));
  job.agree([&] { std::ranges::for_each(of_ranks, add); });
  return {found.begin(), found.end()};
}

void code_classes(const std::vector<float>& classes, const std::filesystem::path& path, Dataset& data) {
  std::vector<std::string> names(classes.size());
  std::ranges::transform(classes, names.begin(), class_name);
  for (float& label : data.labels) {
    const auto place = std::ranges::lower_bound(classes, label);
    if (place == classes.end() || *place != label)
      refuse(shown(path), "the model has no class ", label, "; use one of ", list_of(names));
    label = static_cast<float>(place - classes.begin());
  }
  if (classes.front() != 0 || classes.back() != static_cast<float>(classes.size() - 1)) data.schema.class_names = names;
}

}  // namespace cli
