// The usual set for the CPU. Model files are in <hedgerow/io/model_file.hpp>, which needs nlohmann-json.
#pragma once

// The concepts come first, so that the error for a wrong policy or stage lists few includes.
#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/collective/collective.hpp>
#include <hedgerow/objective/any_objective.hpp>
#include <hedgerow/train/binning.hpp>
#include <hedgerow/tree/criterion.hpp>
#include <hedgerow/tree/histogram_builder.hpp>
#include <hedgerow/tree/split_evaluator.hpp>
#include <hedgerow/tree/stages/leaves.hpp>
// Then the grower, which calls the stages.
#include <hedgerow/tree/grower.hpp>
// Then their checks.
#include <hedgerow/train/trainer.hpp>
// The rest.
#include <hedgerow/instances.hpp>
#include <hedgerow/metric/auc.hpp>
#include <hedgerow/model/apply.hpp>
#include <hedgerow/model/importance.hpp>
#include <hedgerow/model/predictor.hpp>
#include <hedgerow/model/slice.hpp>
#include <hedgerow/objective/classification.hpp>
#include <hedgerow/objective/normal.hpp>
#include <hedgerow/objective/quantiles.hpp>
#include <hedgerow/objective/ranking.hpp>
#include <hedgerow/objective/regression.hpp>
#include <hedgerow/objective/survival.hpp>
