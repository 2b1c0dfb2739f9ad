// The parts that a column can play, and the options that give them out.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "files/dataset.hpp"

namespace cli {

enum class Role { ignored, feature, label, weight, upper_label, base_margin, group, row_id };

/// An option that names columns, or a .npy file, to be something other than features.
struct TargetOption {
  Role role;
  std::string_view name;  ///< As typed after "--" or "--valid-".
  std::string_view noun;  ///< For messages.
  std::string DatasetSource::* given;
  std::vector<float> Dataset::* floats = nullptr;
  std::vector<std::int64_t> Dataset::* ids = nullptr;  ///< Instead of floats, which would merge the large ones.
  std::int64_t Dataset::* width = nullptr;             ///< If it may have several columns.

  bool takes_several() const { return width != nullptr; }
};

inline constexpr std::array target_options = {
    TargetOption{Role::label, "label", "label", &DatasetSource::label, &Dataset::labels, nullptr,
                 &Dataset::label_columns},
    TargetOption{Role::weight, "weight", "weight", &DatasetSource::weight, &Dataset::weights},
    TargetOption{Role::upper_label, "label-upper", "upper label", &DatasetSource::upper_label, &Dataset::upper_labels},
    TargetOption{Role::base_margin, "base-margin", "base margin", &DatasetSource::base_margin, &Dataset::base_margins,
                 nullptr, &Dataset::margin_columns},
    TargetOption{Role::group, "group", "group", &DatasetSource::group, nullptr, &Dataset::groups},
    TargetOption{Role::row_id, "row-id", "row id", &DatasetSource::row_id, nullptr, &Dataset::row_ids}};

inline bool is_target(Role role) { return role != Role::ignored && role != Role::feature; }

inline const TargetOption& option_of(Role target) {
  return *std::ranges::find(target_options, target, &TargetOption::role);
}

}  // namespace cli
