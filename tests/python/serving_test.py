"""The ways from a model to other libraries, each against the real one."""

import matplotlib
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import shap
import treelite
import xgboost
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from support import frame, grades, table

import hedgerow
from hedgerow import Classifier, InputError, Regressor

matplotlib.use("agg")

X, y = table()
data, score = frame()
data = data.assign(
    city=np.where(score > 2, "Lima", data.colour.astype(object)),
    day=pd.Timestamp(0) + data["count"] * pd.Timedelta("9D"),
)
STOPPED = {"validation_fraction": 0.2, "early_stopping_rounds": 3}


@pytest.fixture(scope="module")
def regressor():
    return Regressor(**STOPPED).fit(data, score)


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    hedgerow.plot.pyplot.close("all")


def test_xgboost_predicts_the_same():
    rows, labels = frame()
    model = Classifier(**STOPPED).fit(rows, grades(labels))
    np.testing.assert_allclose(model.to_xgboost().predict_proba(rows), model.predict_proba(rows), atol=1e-6)
    marked = np.nan_to_num(X, nan=-1)
    model = Regressor(missing=-1).fit(marked, y)
    np.testing.assert_allclose(model.to_xgboost().predict(marked), model.predict(X), atol=1e-5)
    np.testing.assert_allclose(model.model_.to_xgboost().predict(xgboost.DMatrix(X)), model.predict(X), atol=1e-5)


def test_shap_explains_the_same(regressor):
    explanation = shap.TreeExplainer(regressor.to_xgboost(coded=True))(regressor.model_.encode(data))
    np.testing.assert_allclose(explanation.values, regressor.shap_values(data)[:, :-1], atol=1e-4)
    plain = Classifier(n_estimators=5).fit(pd.DataFrame(X, columns=list("abcde")), y > 0)
    values = shap.TreeExplainer(plain.to_xgboost()).shap_values(pd.DataFrame(X, columns=list("abcde")))
    np.testing.assert_allclose(values, plain.shap_values(X)[:, :-1], atol=1e-4)


def by_onnx(model, rows):
    inputs = [("x", FloatTensorType([None, model.n_features_in_]))]
    graph = convert_xgboost(model.to_xgboost(coded=True), initial_types=inputs)
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"x": model.model_.encode(rows)})[-1]


def test_onnx_predicts_the_same(regressor):
    np.testing.assert_allclose(by_onnx(regressor, data)[:, 0], regressor.predict(data), atol=1e-4)
    for labels in (score > 2, grades(score - 1)):
        model = Classifier(n_estimators=5).fit(data, labels)
        np.testing.assert_allclose(by_onnx(model, data), model.predict_proba(data), atol=1e-5)


def test_treelite_predicts_the_same_with_categories(regressor):
    compiled = treelite.frontend.from_xgboost(regressor.model_.to_xgboost(coded=True))
    found = treelite.gtil.predict(compiled, regressor.model_.encode(data)).ravel()
    np.testing.assert_allclose(found, regressor.predict(data), atol=1e-5)


@pytest.mark.filterwarnings("ignore::hedgerow.UnseenCategoryWarning")
@pytest.mark.parametrize("settings", [{}, {"cat_encoding": "target"}, {"grow_policy": "symmetric"}])
def test_a_name_that_training_never_saw_is_served_as_it_is_predicted(settings):
    draw = np.random.default_rng(0)
    shop = np.minimum(draw.integers(0, 40, 2000), draw.integers(0, 40, 2000))
    rows = pd.DataFrame({"x": draw.random(2000), "shop": [f"s{of}" if of else None for of in shop]})
    model = Regressor(n_estimators=20, **settings).fit(rows, rows.x * (shop % 3) + 5 * (shop == 0))
    new = rows.head(100).assign(shop="new")
    theirs = model.to_xgboost(coded=True).predict(model.model_.encode(new))
    np.testing.assert_allclose(theirs, model.predict(new), atol=1e-5)
    np.testing.assert_allclose(by_onnx(model, new)[:, 0], model.predict(new), atol=1e-4)


def test_the_table_of_trees_is_enough_to_predict_by():
    rows, labels = frame(100)
    model = Regressor(n_estimators=3, base_score=0).fit(rows, labels)
    nodes = model.model_.trees_to_dataframe()
    assert nodes.categories.notna().any() and set(nodes["round"]) == {0, 1, 2}
    by_place = nodes.set_index(["tree", "node"])

    def leaf(tree, row):
        node = by_place.loc[tree, 0]
        while pd.isna(node.value):
            value = row[node.feature]
            right = str(value) in node.categories if node.categories else np.float32(value) >= node.threshold
            node = by_place.loc[tree, node.missing if pd.isna(value) else node.right if right else node.left]
        return node.value

    found = [sum(leaf(tree, row) for tree in range(3)) for row in rows.to_dict("records")]
    np.testing.assert_allclose(found, model.predict(rows), atol=1e-5)


def test_the_plots_show_the_models_numbers(regressor):
    names, gains = regressor.feature_names_in_, regressor.model_.importance("total_gain")
    ax = hedgerow.plot.importance(regressor, top=3)
    assert [bar.get_width() for bar in ax.patches] == sorted(gains)[:-4:-1]
    assert ax.get_yticklabels()[0].get_text() == names[gains.argmax()]

    ax = hedgerow.plot.shap_values(regressor, data, top=1)
    feature = names.tolist().index(ax.get_yticklabels()[0].get_text())
    np.testing.assert_array_equal(ax.collections[0].get_offsets()[:, 0], regressor.shap_values(data)[:, feature])

    line, best = hedgerow.plot.learning_curves(regressor).lines
    assert best.get_xdata()[0] == regressor.best_iteration_ + 1
    assert line.get_ydata().tolist() == regressor.evals_result_["held_out"]["rmse"]
    result = hedgerow.cv(Regressor(n_estimators=4), X, y)
    assert hedgerow.plot.learning_curves(result).lines[0].get_ydata().tolist() == result.means["rmse"]
    with pytest.raises(InputError, match="no scores"):
        hedgerow.plot.learning_curves(Regressor(n_estimators=1).fit(X, y))


def test_a_drawn_tree_has_its_splits_and_names_stay_text():
    name = r"$\cost$"
    model = Regressor(n_estimators=1, learning_rate=1, reg_lambda=0, base_score=0).fit(
        pd.DataFrame({name: [1, 2]}), [3, 5]
    )
    ax = hedgerow.plot.tree(model)
    assert {text.get_text() for text in ax.texts} == {f"{name} < 2", "3", "5"}
    for drawn in (ax, hedgerow.plot.importance(model)):
        drawn.figure.canvas.draw()  # which fails if the name is taken for mathematics
