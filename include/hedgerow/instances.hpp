// Compiling the components with their default policies once, for all the files of a program.
#pragma once

#include <hedgerow/model/predictor.hpp>
#include <hedgerow/train/trainer.hpp>

/// Lets a file link the components for a backend instead of compiling them. Write it at global scope, before any use.
#define HEDGEROW_DECLARE_INSTANCES(B) HEDGEROW_DETAIL_INSTANCES(extern template, B)

/// Compiles them, in one file of the program.
#define HEDGEROW_DEFINE_INSTANCES(B) HEDGEROW_DETAIL_INSTANCES(template, B)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDGEROW_DETAIL_INSTANCES(KEYWORDS, B)           \
  KEYWORDS class hedgerow::QuantileSketch<B>;            \
  KEYWORDS class hedgerow::EllpackPage<B>;               \
  KEYWORDS class hedgerow::Quantiser<B>;                 \
  KEYWORDS class hedgerow::HistogramBuilder<B>;          \
  KEYWORDS class hedgerow::SplitEvaluator<B>;            \
  KEYWORDS class hedgerow::RowPartitioner<B>;            \
  KEYWORDS class hedgerow::SymmetricEvaluator<B>;        \
  KEYWORDS class hedgerow::RandomThresholdEvaluator<B>;  \
  KEYWORDS class hedgerow::Grower<B>;                    \
  KEYWORDS class hedgerow::Refitter<B>;                  \
  KEYWORDS class hedgerow::detail::Run<B>;               \
  KEYWORDS class hedgerow::Trainer<B>;                   \
  KEYWORDS class hedgerow::Trainer<B, hedgerow::Approx>; \
  KEYWORDS class hedgerow::Predictor<B>
// NOLINTEND(bugprone-macro-parentheses)
