// Compiling the components with their default policies once, for all the files of a program.
#pragma once

#include <hedgerow/model/predictor.hpp>
#include <hedgerow/train/trainer.hpp>

/// Lets a file link the components for a backend instead of compiling them. Write it at global scope, before any use.
#define HEDGEROW_DECLARE_INSTANCES(BackendT) HEDGEROW_DETAIL_INSTANCES(extern template, BackendT)

/// Compiles them, in one file of the program.
#define HEDGEROW_DEFINE_INSTANCES(BackendT) HEDGEROW_DETAIL_INSTANCES(template, BackendT)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDGEROW_DETAIL_INSTANCES(KEYWORDS, BackendT)                                                  \
  KEYWORDS class hedgerow::DeviceContext<BackendT>;                                                    \
  KEYWORDS class hedgerow::Team<BackendT>;                                                             \
  KEYWORDS class hedgerow::BinLayout<BackendT>;                                                        \
  KEYWORDS class hedgerow::QuantileSketch<BackendT>;                                                   \
  KEYWORDS class hedgerow::EllpackPage<BackendT>;                                                      \
  KEYWORDS class hedgerow::BinnedMatrix<BackendT>;                                                     \
  KEYWORDS class hedgerow::Quantiser<BackendT>;                                                        \
  KEYWORDS class hedgerow::HistogramBuilder<BackendT>;                                                 \
  KEYWORDS class hedgerow::SplitEvaluator<BackendT>;                                                   \
  KEYWORDS class hedgerow::RowPartitioner<BackendT>;                                                   \
  KEYWORDS class hedgerow::SymmetricEvaluator<BackendT>;                                               \
  KEYWORDS class hedgerow::RandomThresholdEvaluator<BackendT>;                                         \
  KEYWORDS class hedgerow::Grower<BackendT>;                                                           \
  KEYWORDS class hedgerow::Refitter<BackendT>;                                                         \
  KEYWORDS class hedgerow::TrainingRows<BackendT>;                                                     \
  KEYWORDS class hedgerow::Trainer<BackendT>;                                                          \
  KEYWORDS class hedgerow::Trainer<BackendT, hedgerow::Approx>;                                        \
  KEYWORDS class hedgerow::Predictor<BackendT>;                                                        \
  KEYWORDS class hedgerow::detail::CheckedData<BackendT>;                                              \
  KEYWORDS struct hedgerow::detail::TrainerConfig<BackendT>;                                           \
  KEYWORDS class hedgerow::detail::Run<BackendT>;                                                      \
  KEYWORDS class hedgerow::detail::TreeGradients<BackendT, hedgerow::GradientAndHessian>;              \
  KEYWORDS class hedgerow::detail::FeatureSampler<BackendT>;                                           \
  KEYWORDS class hedgerow::detail::Constraints<BackendT>;                                              \
  KEYWORDS class hedgerow::detail::ColumnSubset<BackendT>;                                             \
  KEYWORDS class hedgerow::detail::CategorySets<BackendT>;                                             \
  KEYWORDS class hedgerow::detail::LevelHistograms<BackendT, 2, hedgerow::HistogramBuilder<BackendT>>; \
  KEYWORDS class hedgerow::detail::PagePartitioners<BackendT, hedgerow::RowPartitioner<BackendT>>
// NOLINTEND(bugprone-macro-parentheses)
