#include <hedgerow/model/coded.hpp>

#include "support/expect.hpp"

namespace coded_test {

using namespace hedgerow;

TEST(WithoutNames, SendsTheUnseenCodeToTheHeavierChildAndPassesOverNodesOutOfReach) {
  const Tree tree{.nodes = {TreeNode{.left = 1, .right = 2, .categories = 0}, TreeNode{.cover = 1},
                            TreeNode{.cover = 2}, TreeNode{.left = 7, .feature = 1 << 30}},
                  .category_sets = {{1}}};
  Forest forest{.features = 1, .base_score = {0}, .trees = {tree}, .round_ends = {1}};
  forest.categories = {{"a", "b"}};
  const Tree coded = without_names(forest).trees[0];
  EXPECT_EQ(coded.category_sets[coded.nodes[0].categories], (std::vector<std::int32_t>{1, 2}));
}

}  // namespace coded_test
