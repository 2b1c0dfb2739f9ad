"""scikit-learn's own checks, and its tools."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import grades, table

from hedgerow import Classifier, Ranker, Regressor


def one_query(X):
    return np.zeros(X.shape[0] if hasattr(X, "shape") else len(np.asarray(X)), int)


class RankerOfOneQuery(Ranker):
    """The checks know nothing of `qid`."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, y, sample_weight, qid=one_query(X))

    def score(self, X, y, sample_weight=None):
        return super().score(X, y, sample_weight, qid=one_query(X))


ROUNDED = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")],
    "A weighted gradient is rounded once, and a repeated row's for each copy. They agree to 1e-6, not to 1e-7.",
)
EXPECTED_FAILURES = {
    Regressor: ROUNDED | {"check_regressor_multioutput": "It wants float64 predictions, and ours are float32."},
    Classifier: ROUNDED,
    RankerOfOneQuery: dict.fromkeys(
        [*ROUNDED, "check_sample_weights_not_overwritten"], "Its weights differ within the query, which is an error."
    ),
}


@pytest.mark.parametrize("kind", EXPECTED_FAILURES)
def test_check_estimator(kind):
    expected = EXPECTED_FAILURES[kind]
    results = check_estimator(kind(n_estimators=20), expected_failed_checks=expected, on_fail=None, on_skip=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(expected)
    assert len(results) > 40


def test_a_search_over_a_pipeline_in_other_processes():
    X, y = table()
    pipeline = make_pipeline(StandardScaler(), Classifier(n_estimators=10, n_jobs=1))
    search = GridSearchCV(pipeline, {"classifier__learning_rate": np.array([0.0, 0.3])}, cv=2, n_jobs=2)
    assert search.fit(X, grades(y)).best_params_ == {"classifier__learning_rate": 0.3}
    assert search.best_score_ > 0.55
