// Metrics that are a weighted mean over rows, and over targets where there are several.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hedgerow/metric/detail/ranges.hpp>
#include <hedgerow/metric/detail/row_loss.hpp>

namespace hedgerow::inline v1 {

/// The root of the mean squared error.
struct Rmse {
  std::string_view name() const { return "rmse"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return sqrt(detail::MeanLoss{name(), detail::Formula::squared}.of(team, rows));
  }
};

/// The rmse of log(1 + value).
struct Rmsle {
  std::string_view name() const { return "rmsle"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return sqrt(detail::MeanLoss{name(), detail::Formula::squared_log, "labels above -1"}.of(team, rows));
  }
};

struct MeanAbsoluteError {
  std::string_view name() const { return "mae"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::absolute}.of(team, rows);
  }
};

/// As a share of the label, not in per cent.
struct MeanRelativeError {
  std::string_view name() const { return "mape"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::relative, "labels other than 0"}.of(team, rows);
  }
};

/// The loss of PseudoHuber.
struct PseudoHuberLoss {
  double slope = 1;  ///< XGBoost's huber_slope.

  std::string_view name() const { return "mphe"; }
  void validate() const { detail::check_positive("huber_slope", slope); }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::pseudo_huber}.of(team, rows, slope);
  }
};

/// The pinball loss.
struct QuantileLoss {
  std::vector<double> alphas = {};  ///< The quantile of each output.

  std::string_view name() const { return "quantile"; }
  void validate() const { detail::check_alphas("quantile_alpha", alphas); }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::quantile}.of(team, rows, std::span<const double>(alphas));
  }
};

/// The loss of Expectile.
struct ExpectileLoss {
  std::vector<double> alphas = {};  ///< The expectile of each output.

  std::string_view name() const { return "expectile"; }
  void validate() const { detail::check_alphas("expectile_alpha", alphas); }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::expectile}.of(team, rows, std::span<const double>(alphas));
  }
};

/// A negative log-likelihood, as are GammaLoss and TweedieLoss.
struct PoissonLoss {
  std::string_view name() const { return "poisson-nloglik"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    const detail::MeanLoss loss{name(), detail::Formula::poisson, "labels of 0 or more, and finite predictions"};
    return loss.of(team, rows);
  }
};

/// For labels from a gamma distribution.
struct GammaLoss {
  std::string_view name() const { return "gamma-nloglik"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    const detail::MeanLoss loss{name(), detail::Formula::gamma, "labels of 0 or more, and finite predictions"};
    return loss.of(team, rows);
  }
};

/// Twice GammaLoss, less that of a perfect prediction.
struct GammaDeviance {
  std::string_view name() const { return "gamma-deviance"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    const detail::MeanLoss loss{name(), detail::Formula::gamma_deviance, "labels and finite predictions of 0 or more"};
    return loss.of(team, rows);
  }
};

/// For labels from a Tweedie distribution.
struct TweedieLoss {
  double variance_power = 1.5;  ///< From 1 up to 2.

  std::string name() const { return join("tweedie-nloglik@", static_cast<float>(variance_power)); }
  void validate() const { detail::check_variance_power(variance_power); }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    const std::string own_name = name();
    const detail::MeanLoss loss{own_name, detail::Formula::tweedie, "labels of 0 or more, and finite predictions"};
    return loss.of(team, rows, variance_power);
  }
};

/// The negative log-likelihood under a mean and a logarithm of the variance, which Normal predicts.
struct NormalLoss {
  std::string_view name() const { return "normal-nloglik"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::normal}.of(team, rows);
  }
};

/// The cross-entropy of two classes.
struct LogLoss {
  bool of_margins = false;  ///< Takes the margins as log-odds, for a model that does not predict probabilities.

  std::string_view name() const { return "logloss"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    const detail::MeanLoss loss{name(),
                                of_margins ? detail::Formula::cross_entropy_of_margin : detail::Formula::cross_entropy,
                                "labels from 0 to 1"};
    return loss.of(team, rows);
  }
};

/// A prediction above the threshold counts as class 1.
struct ErrorRate {
  double threshold = 0.5;  ///< Between the classes.

  std::string name() const { return threshold == 0.5 ? "error" : join("error@", static_cast<float>(threshold)); }
  void validate() const {
    require(abs(threshold) <= detail::largest_float, "error@", threshold, " needs a finite threshold");
  }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    const std::string own_name = name();
    const detail::MeanLoss loss{own_name, detail::Formula::mistake, "labels from 0 to 1"};
    return loss.of(team, rows, static_cast<float>(threshold));
  }
};

/// The cross-entropy of several classes.
struct MulticlassLogLoss {
  std::string_view name() const { return "mlogloss"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::class_cross_entropy, "labels that are classes"}.of(team, rows);
  }
};

/// The share of the rows whose likeliest class is not their label.
struct MulticlassErrorRate {
  std::string_view name() const { return "merror"; }

  template <Backend BackendT>
  Real evaluate(const Team<BackendT>& team, const Evaluation& rows) const {
    return detail::MeanLoss{name(), detail::Formula::class_mistake, "labels that are classes"}.of(team, rows);
  }
};

}  // namespace hedgerow::inline v1
