// A key-value store for ranks that are threads of one process.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

class MapStore {
 public:
  void set(const std::string& key, const std::string& value) {
    const std::scoped_lock lock(mutex_);
    values_[key] = value;
  }

  std::optional<std::string> get(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return values_.contains(key) ? std::optional(values_.at(key)) : std::nullopt;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> values_;
};
