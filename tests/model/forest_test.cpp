#include <hedgerow/model/detail/check_forest.hpp>
#include <hedgerow/model/detail/node_order.hpp>

#include "support/expect.hpp"
#include "support/tables.hpp"
#include "support/trees/forests.hpp"

namespace forest_test {

using namespace hedgerow;

TEST(Forest, CanonicalOrderMovesVectorsWithTheirNodes) {
  const Tree scattered{.nodes = {{.left = 3, .right = 1}, {}, {.left = 99}, {}},
                       .weight = 2,
                       .vector_values = {0, 0, 1, -1, 9, 9, 3, -3},
                       .vector_base_weights = {10, 11, 12, 13}};
  const Tree ordered{.nodes = {{.left = 1, .right = 2}, {}, {}},
                     .weight = 2,
                     .vector_values = {0, 0, 3, -3, 1, -1},
                     .vector_base_weights = {10, 13, 11}};
  EXPECT_EQ(detail::in_canonical_order(scattered), ordered);
}

TEST(Forest, WeightsAndVectorsAreChecked) {
  const auto check = [](const Tree& tree) {
    detail::check_forest({.features = 1, .base_score = {0, 0}, .trees = {tree}, .round_ends = {1}});
  };
  EXPECT_NO_THROW(check({.nodes = {{.value = missing}, {.left = 7}}, .vector_values = {1, 2, missing, infinite}}));
  EXPECT_REFUSED(check({.nodes = {{}}, .weight = missing}), "tree 0", "weight nan");
  EXPECT_REFUSED(check({.nodes = {{.value = 1e30F}}, .weight = 1e30F}), "node 0", "1e+30", "finite");
  EXPECT_REFUSED(check({.nodes = {{}}, .weight = 0, .vector_values = {1, infinite}}), "node 0", "value inf");
  EXPECT_REFUSED(check({.nodes = {{}}, .vector_values = {1, 2, 3}}), "3 vector values", "2 outputs");
  EXPECT_REFUSED(check({.nodes = {{}}, .vector_base_weights = {1}}), "1 vector base weights");
}

TEST(Forest, CategoriesMustFitTheirTypes) {
  Forest forest = small_forest();
  forest.category_types = {CategoryType::text, CategoryType::uint8};
  EXPECT_REFUSED(detail::check_forest(forest), "0 lists", "2 types");
  for (const char* name : {"256", "-1", "007", "+7", "seven"}) {
    forest.categories = {{}, {"255", name}};
    EXPECT_REFUSED(detail::check_forest(forest), "feature 1", name);
  }
}

}  // namespace forest_test
