// A model, with the texts that the C interface lends from it.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "library/boundary.hpp"

struct hedgerow_model {  // NOLINT(readability-identifier-naming)
  explicit hedgerow_model(hedgerow::Forest trees);

  const hedgerow::Forest forest;
  const std::vector<std::string> class_names;
  const std::vector<const char*> feature_texts, class_texts;
  const hedgerow_description description;

  mutable std::mutex mutex;
  mutable std::map<std::string, std::string> bytes;  ///< In each format that has been asked for.
};
