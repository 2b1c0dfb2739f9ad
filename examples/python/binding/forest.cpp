#include <map>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <hedgerow/io/model_file.hpp>
#include <hedgerow/model/coded.hpp>
#include <hedgerow/model/importance.hpp>
#include <hedgerow/model/slice.hpp>

#include "module.hpp"

namespace binding {
namespace {

using hr::Forest;

hr::Forest from_bytes(const nb::bytes& bytes) {
  const std::string_view text(bytes.c_str(), bytes.size());
  const nb::gil_scoped_release unlocked;
  return hr::from_bytes(text);
}

nb::bytes to_bytes(const Forest& forest, bool json) {
  const std::string bytes = [&] {
    const nb::gil_scoped_release unlocked;
    return json ? hr::to_json(forest) : hr::to_ubjson(forest);
  }();
  return nb::bytes(bytes.data(), bytes.size());
}

auto importance(const Forest& forest) {
  std::map<hr::Index, std::map<std::string, double>> features;
  for (const auto& [feature, of] : hr::feature_importance(forest)) {
    features[feature] = {{"weight", static_cast<double>(of.count)},
                         {"gain", of.mean_gain()},
                         {"cover", of.mean_cover()},
                         {"total_gain", of.total_gain},
                         {"total_cover", of.total_cover}};
  }
  return features;
}

void bind_trees(nb::module_& module) {
  using hr::TreeNode;
  nb::class_<TreeNode>(module, "Node")
      .def_ro("left", &TreeNode::left)
      .def_ro("right", &TreeNode::right)
      .def_ro("feature", &TreeNode::feature)
      .def_ro("missing_left", &TreeNode::missing_left)
      .def_ro("threshold", &TreeNode::threshold)
      .def_ro("value", &TreeNode::value)
      .def_ro("gain", &TreeNode::gain)
      .def_ro("cover", &TreeNode::cover)
      .def_ro("categories", &TreeNode::categories);
  nb::class_<hr::Tree>(module, "Tree")
      .def_ro("nodes", &hr::Tree::nodes)
      .def_ro("output", &hr::Tree::output)
      .def_ro("weight", &hr::Tree::weight)
      .def_ro("category_sets", &hr::Tree::category_sets)
      .def_ro("vector_values", &hr::Tree::vector_values);
}

}  // namespace

void bind_forest(nb::module_& module) {
  bind_trees(module);
  using enum hr::CategoryType;
  nb::enum_<hr::CategoryType>(module, "CategoryType")
      .value("text", text)
      .value("int8", int8)
      .value("uint8", uint8)
      .value("int16", int16)
      .value("uint16", uint16)
      .value("int32", int32)
      .value("uint32", uint32)
      .value("int64", int64)
      .value("uint64", uint64);

  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Forest>(module, "Forest")
      .def_static("from_bytes", from_bytes)
      .def_static("load", hr::load_model, unlocked)
      .def("to_bytes", to_bytes)
      .def("save", hr::save_model, unlocked)
      .def("importance", importance)
      .def("slice",
           [](const Forest& forest, hr::Index begin, hr::Index end) { return hr::slice(forest, {begin, end}); })
      .def("without_names", hr::without_names)
      .def_ro("trees", &Forest::trees)
      .def_ro("round_ends", &Forest::round_ends)
      .def_ro("objective", &Forest::objective)
      .def_ro("features", &Forest::features)
      .def_ro("feature_names", &Forest::feature_names)
      .def_rw("category_types", &Forest::category_types)
      .def_rw("attributes", &Forest::attributes)
      .def_ro("categories", &Forest::categories)
      .def_prop_ro("needs_base_margin", &Forest::needs_base_margin)
      .def_prop_ro("best_rounds", &Forest::best_rounds)
      .def_prop_ro("outputs", &Forest::outputs)
      .def_prop_ro("rounds", &Forest::rounds);
}

}  // namespace binding
