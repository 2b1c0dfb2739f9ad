"""scikit-learn's own checks, and its tools."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import grades, table

from hedgerow import Classifier, Ranker, Regressor

EXPECTED_FAILURES = {}


@pytest.mark.parametrize("kind", [Regressor, Classifier, Ranker])
def test_check_estimator(kind):
    expected = EXPECTED_FAILURES.get(kind, {})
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
