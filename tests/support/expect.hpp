// Assertions that many tests share.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include <hedgerow/core/errors.hpp>

/// Whether `work` raises an error of this type whose message holds all the words.
template <class Error = hedgerow::InputError, class Work>
testing::AssertionResult raises(std::initializer_list<std::string_view> words, Work work) {
  try {
    work();
  } catch (const Error& error) {
    for (const std::string_view word : words) {
      if (std::string_view(error.what()).find(word) == std::string_view::npos) {
        return testing::AssertionFailure() << "'" << word << "' is not in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was raised";
}

#define EXPECT_REFUSED(statement, ...) EXPECT_TRUE(raises({__VA_ARGS__}, [&] { statement; }))

/// On a machine that should have a GPU, set HEDGEROW_REQUIRE_GPU=1 so that a skip cannot pass for success.
inline void skip_without_gpu(const std::string& reason) {
  const char* required = std::getenv("HEDGEROW_REQUIRE_GPU");
  if (required != nullptr && *required != '\0' && std::string_view(required) != "0") {
    FAIL() << "HEDGEROW_REQUIRE_GPU is set, but " << reason;
  }
  GTEST_SKIP() << reason;
}
