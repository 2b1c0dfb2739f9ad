// The processes that read a table together.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cli {

struct Peers {
  int rank = 0;
  int size = 1;

  /// Every rank's texts, which may hold any bytes, in rank order. All ranks call it at the same points.
  std::function<std::vector<std::vector<std::string>>(const std::vector<std::string>&)> gather =
      [](const std::vector<std::string>& mine) { return std::vector<std::vector<std::string>>{mine}; };
};

}  // namespace cli
