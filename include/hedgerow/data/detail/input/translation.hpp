// Reading rows that were coded with their own lists of categories as if they had another schema's.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <hedgerow/data/detail/input/check_schema.hpp>
#include <hedgerow/data/detail/input/recoder.hpp>

namespace hedgerow::inline v1::detail {

/// `own` has a list for each of the first features, which is empty for a numeric one. A name that the schema lacks gets
/// the code after its last. Blocks.
template <Backend BackendT>
Recoder<BackendT> translator(DeviceContext<BackendT>& context, const Categories& own, const Schema& schema) {
  const std::vector<std::string> numeric;
  const auto list = [&](const Categories& lists, Index f) -> auto& { return f < length(lists) ? lists[f] : numeric; };
  Recoding recoding(schema.features);
  for (Index feature = 0; feature < schema.features; ++feature) {
    const std::vector<std::string>&from = list(own, feature), &to = list(schema.categories, feature);
    if (from == to) continue;
    require(!to.empty(), describe_feature(feature, schema.feature_names),
            " has categories, but is numeric in the training data");
    recoding.set(feature, RecodedColumn{feature, length(recoding.new_codes), length(from)});
    const NameOrder order(to);
    for (const std::string& name : from) recoding.new_codes.push_back(static_cast<std::int32_t>(order.place_of(name)));
  }
  return Recoder<BackendT>(context, std::move(recoding), schema.feature_names);
}

}  // namespace hedgerow::inline v1::detail
