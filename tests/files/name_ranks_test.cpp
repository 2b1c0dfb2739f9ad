// The table of names, against a std::map.
#include "files/columns/name_ranks.hpp"

#include <map>

#include "support.hpp"

namespace cli::test {
namespace {

TEST(NameRanks, TellsApartNamesThatDifferInOneByteOrInLength) {
  Names names;
  for (std::size_t length = 0; length <= 26; ++length) {
    for (const char filler : {'\0', 'a', '\xFF'}) {
      names.emplace_back(length, filler);
      for (std::size_t place = 0; place < length; ++place) names.emplace_back(length, filler)[place] = 'b';
    }
  }
  NameRanks ranks;
  std::map<std::string_view, std::uint32_t> wanted;
  for (const std::string& name : names) {
    const auto [entry, is_new] = wanted.try_emplace(name, wanted.size());
    ASSERT_EQ(ranks.find(name).has_value(), !is_new);
    if (is_new) {
      ASSERT_EQ(ranks.add(name), entry->second);
    }
  }
  for (const auto& [name, rank] : wanted) {
    EXPECT_EQ(ranks.find(std::string(name)), rank);
    EXPECT_EQ(ranks.names()[rank], name);
  }
}

}  // namespace
}  // namespace cli::test
