// The usual set for the CPU. Model files are in <hedgerow/io/model_file.hpp>, which needs nlohmann-json.
#pragma once

#include <hedgerow/backend/cpu.hpp>
#include <hedgerow/instances.hpp>
#include <hedgerow/metric/auc.hpp>
#include <hedgerow/model/importance.hpp>
#include <hedgerow/model/predictor.hpp>
#include <hedgerow/model/slice.hpp>
#include <hedgerow/objective/classification.hpp>
#include <hedgerow/objective/quantiles.hpp>
#include <hedgerow/objective/ranking.hpp>
#include <hedgerow/objective/regression.hpp>
#include <hedgerow/objective/survival.hpp>
#include <hedgerow/train/trainer.hpp>
