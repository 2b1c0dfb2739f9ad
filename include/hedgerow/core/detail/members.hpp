// Finding the optional members of a policy or a stage.
//
// A member is sought by its name alone, and only then checked for its form. If the form decided, a member that is
// nearly right, such as a constant where a function is wanted, would be passed over without a word.
#pragma once

#include <type_traits>

namespace hedgerow::inline v1::detail {

struct OptionalMembers {
  int accepts, base_score, build, build_and_evaluate, changes_leaves, derive_and_evaluate, evaluate_level,
      higher_is_better, label_rule, make, metric, name, parameters, saved_as, sort_key, takes_several_trees, validate;
};

struct NoMembers {};

/// A name is ambiguous here exactly if the policy has it too, whether as data, a function, overloads or a template.
template <class Policy>
struct MemberProbe : std::conditional_t<std::is_final_v<Policy>, NoMembers, Policy>, OptionalMembers {};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDGEROW_DETAIL_OPTIONAL(member) \
  template <class Policy>                \
  concept declares_##member = requires { &Policy::member; } || !requires { &MemberProbe<Policy>::member; }
// NOLINTEND(bugprone-macro-parentheses)

HEDGEROW_DETAIL_OPTIONAL(accepts);
HEDGEROW_DETAIL_OPTIONAL(base_score);
HEDGEROW_DETAIL_OPTIONAL(build);
HEDGEROW_DETAIL_OPTIONAL(build_and_evaluate);
HEDGEROW_DETAIL_OPTIONAL(changes_leaves);
HEDGEROW_DETAIL_OPTIONAL(derive_and_evaluate);
HEDGEROW_DETAIL_OPTIONAL(evaluate_level);
HEDGEROW_DETAIL_OPTIONAL(higher_is_better);
HEDGEROW_DETAIL_OPTIONAL(label_rule);
HEDGEROW_DETAIL_OPTIONAL(make);
HEDGEROW_DETAIL_OPTIONAL(metric);
HEDGEROW_DETAIL_OPTIONAL(name);
HEDGEROW_DETAIL_OPTIONAL(parameters);
HEDGEROW_DETAIL_OPTIONAL(saved_as);
HEDGEROW_DETAIL_OPTIONAL(sort_key);
HEDGEROW_DETAIL_OPTIONAL(takes_several_trees);
HEDGEROW_DETAIL_OPTIONAL(validate);

#undef HEDGEROW_DETAIL_OPTIONAL

/// For `decltype`: a pointer to the class that declares a member, which for an inherited member is the base.
template <class Member, class Class>
Class* declaring_class(Member Class::*);

template <class Pointer, class Class>
concept PointsToOtherThan = !std::is_same_v<Pointer, Class*>;

}  // namespace hedgerow::inline v1::detail
