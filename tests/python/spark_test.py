"""Spark's local[2], on loopback, gives the model of one process."""

import os
import sys
import time
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pyspark import SparkConf
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import Bucketizer, StringIndexer, VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder
from pyspark.sql import SparkSession
from scipy import sparse
from support import MEANS, SAMPLED, bytes_of, grades, table

import hedgerow
from hedgerow._engines.spark_tasks import place_of_task
from hedgerow.spark import Classifier, Ranker, Regressor, RegressorModel

X, y = table()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # for so short a life
        "spark.task.cpus": "0.9",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "128",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session


def frame_of(spark, sizes=(100, 0, 20, 480), **columns):
    """Its partitions have those sizes."""
    rows = list(
        zip(
            *(list(values) if isinstance(values, list) else values.tolist() for values in columns.values()), strict=True
        )
    )
    ends = np.cumsum(sizes).tolist()
    blocks = [rows[end - size : end] for size, end in zip(sizes, ends, strict=True)]
    return spark.sparkContext.parallelize(blocks, len(blocks)).flatMap(list).toDF(list(columns))


def collected(frame, name):
    return np.array([row[name] for row in frame.select(name).collect()])


def test_a_regressor_with_weights_and_early_stopping(spark):
    weights, held = np.arange(len(y)) % 3, np.arange(len(y)) % 4 == 0
    parameters = SAMPLED | {"n_estimators": 60, "early_stopping_rounds": 2}
    validation = hedgerow.Rows(X[held], y[held], sample_weight=weights[held])
    expected = hedgerow.Regressor(**parameters).fit(X[~held], y[~held], weights[~held], eval_set=[validation])
    data = frame_of(spark, features=X, label=y, w=weights, held=held)
    model = Regressor(num_workers=2, weightCol="w", validationIndicatorCol="held", shapCol="why", **parameters).fit(
        data
    )
    assert model.model.to_bytes() == expected.model_.to_bytes()
    assert model.to_local().evals_result_ == expected.evals_result_
    np.testing.assert_array_equal(collected(model.transform(data), "prediction"), expected.predict(X))
    np.testing.assert_array_equal(collected(model.transform(data), "why"), expected.shap_values(X))


def test_a_classifier_of_vectors_that_leave_out_zeros(spark):
    dense = np.nan_to_num(X)
    vectors = [Vectors.sparse(len(row), {at: value for at, value in enumerate(row.tolist()) if value}) for row in dense]
    expected = hedgerow.Classifier(tree_method="approx", **SAMPLED).fit(dense, grades(y))
    data = frame_of(spark, features=vectors, label=grades(y) * 1.0)
    model = Classifier(num_workers=2, tree_method="approx", **SAMPLED).fit(data)
    assert model.model.to_bytes() == expected.model_.to_bytes()
    for name, method in {
        "prediction": "predict",
        "probability": "predict_proba",
        "rawPrediction": "decision_function",
    }.items():
        np.testing.assert_array_equal(collected(model.transform(data), name), getattr(expected, method)(dense))
    assert (model.numFeatures, model.numClasses) == (5, 3)
    np.testing.assert_array_equal(model.featureImportances.toArray(), expected.feature_importances_)
    with pytest.raises(hedgerow.InputError, match="already has a column 'label'"):
        model.setPredictionCol("label").transform(data)


def test_wide_vectors_stay_sparse_for_a_new_model_and_an_earlier_one(spark):
    dense, width = np.nan_to_num(X), 3_000_000  # made dense, a batch would take gigabytes
    wide = sparse.csr_array(sparse.hstack([sparse.csr_array((len(y), width - 5)), dense]))
    vectors = [Vectors.sparse(width, row.indices, row.data) for row in sparse.csr_matrix(wide)]
    data = frame_of(spark, features=vectors, label=y * 1.0)
    model = Regressor(n_estimators=2).fit(data)
    expected = hedgerow.Regressor(n_estimators=2).fit(dense, y).predict(dense)
    np.testing.assert_array_equal(collected(model.transform(data), "prediction"), expected)

    earlier = hedgerow.Regressor(n_estimators=2, absent="missing").fit(dense, y)
    mixed = [
        Vectors.dense(row) if row.all() else Vectors.sparse(5, np.flatnonzero(row), row[row != 0]) for row in dense
    ]
    data = frame_of(spark, features=mixed, label=y * 1.0)
    longer = Regressor(n_estimators=1, init_model=earlier.model_).fit(data)
    expected = hedgerow.Regressor(n_estimators=1).fit(dense, y, init_model=earlier.model_).predict(dense)
    np.testing.assert_array_equal(collected(longer.transform(data), "prediction"), expected)


@pytest.mark.parametrize("queries", [30, 1], ids=["scattered queries", "a task has no rows"])
def test_a_ranker(spark, queries):
    qid = np.arange(len(y)) * queries // len(y)
    parameters = SAMPLED | {"lambdarank_pair_method": "mean"}
    expected = hedgerow.Ranker(**parameters).fit(X, grades(y), qid=qid)
    data = frame_of(spark, (110, 0, 490), features=X, label=grades(y), query=qid)
    model = Ranker(num_workers=2, qidCol="query", **parameters).fit(data)
    assert model.model.to_bytes() == expected.model_.to_bytes()


def test_a_pipeline_is_cross_validated_saved_and_loaded(spark, tmp_path):
    data = frame_of(spark, a=X[:, 0], b=X[:, 1], label=(y > 0) * 1.0).cache()
    trees = Classifier(num_workers=2, n_estimators=5)
    pipeline = Pipeline(
        stages=[VectorAssembler(inputCols=["a", "b"], outputCol="features", handleInvalid="keep"), trees]
    )
    grid = ParamGridBuilder().addGrid(trees.learning_rate, np.array([0, 0.3])).build()
    search = CrossValidator(
        estimator=pipeline,
        estimatorParamMaps=grid,
        evaluator=BinaryClassificationEvaluator(),
        numFolds=2,
        parallelism=2,
    )
    best = search.fit(data)
    assert best.avgMetrics[0] == 0.5
    assert best.avgMetrics[1] > 0.7

    best.save(str(tmp_path / "search"))
    loaded = CrossValidatorModel.load(str(tmp_path / "search"))
    assert isinstance(loaded.bestModel, PipelineModel)
    assert loaded.bestModel.stages[1].model.to_bytes() == best.bestModel.stages[1].model.to_bytes()
    assert loaded.getEstimator().getStages()[1].getOrDefault("n_estimators") == 5
    np.testing.assert_array_equal(*(collected(model.transform(data), "probability") for model in (best, loaded)))


def indexed(spark, shops, order=("shop", "x"), **columns):
    """Each call fits an indexer of its own, which numbers the shops by how often they come."""
    data = frame_of(spark, (len(shops),), name=shops, x=[0.0] * len(shops), **columns)
    stages = [StringIndexer(inputCol="name", outputCol="shop"), VectorAssembler(inputCols=order, outputCol="features")]
    return Pipeline(stages=stages).fit(data).transform(data)


def test_an_indexers_categories_are_split_as_sets_and_matched_by_name(spark, tmp_path):
    shops = ["30"] * 4 + ["10"] * 3 + ["20"] * 2
    labels, stump = [5.0 if shop == "10" else 1.0 for shop in shops], MEANS | {"max_depth": 1}
    data = indexed(spark, shops, label=labels)
    Regressor(num_workers=2, **stump).fit(data).save(str(tmp_path / "model"))
    model = RegressorModel.load(str(tmp_path / "model"))
    local = pd.DataFrame({"shop": pd.Categorical(shops, ["30", "10", "20"]), "x": 0.0})
    assert model.model.to_bytes() == hedgerow.Regressor(**stump).fit(local, labels).model_.to_bytes()
    with pytest.warns(hedgerow.UnseenCategoryWarning, match="'40'"):
        others = model.transform(indexed(spark, ["10", "10", "20", "40"], ("x", "shop")))
    assert collected(others, "prediction").tolist() == [5, 5, 1, 1]
    assert collected(model.transform(data.withMetadata("features", {})), "prediction").tolist() == labels
    with pytest.raises(hedgerow.InputError, match="lacks 'x'"):
        model.transform(indexed(spark, shops, ("shop", "z"), z=labels))


def test_indices_that_a_model_took_as_numbers_stay_numbers(spark):
    data = indexed(spark, ["a", "a", "b"], label=[1.0, 1.0, 2.0])
    model = Regressor(**MEANS).fit(data.withMetadata("features", {}))
    assert collected(model.transform(data), "prediction").tolist() == [1, 1, 2]
    buckets = Bucketizer(splits=[0, 1.5, 3], inputCol="label", outputCol="bucket").transform(data.drop("features"))
    model = Regressor(**MEANS).fit(VectorAssembler(inputCols=["bucket"], outputCol="features").transform(buckets))
    assert model.to_local().predict(pd.DataFrame({"bucket": [0.5, 7]})).tolist() == [1, 2]


def test_decimals_base_margins_and_doubles(spark):
    def exact(values):
        return [Decimal(str(value)) for value in values]

    numbers, classes = np.round(y, 2), (y > 0) * 2
    features = [exact([value]) for value in numbers]
    data = frame_of(spark, features=features, label=exact(classes), start=exact(numbers))
    expected = hedgerow.Classifier(**SAMPLED).fit(numbers[:, None], classes, base_margin=numbers)
    model = Classifier(baseMarginCol="start", predictionCol="class", **SAMPLED).fit(data)
    assert model.model.to_bytes() == expected.model_.to_bytes()
    predictions = expected.predict(numbers[:, None], base_margin=numbers)
    np.testing.assert_array_equal(collected(model.transform(data), "class"), predictions)
    with pytest.raises(hedgerow.InputError, match="baseMarginCol"):
        model.setBaseMarginCol("").transform(data)
    with pytest.raises(hedgerow.InputError, match="32-bit float"):
        Regressor().fit(frame_of(spark, (2,), features=[Vectors.dense(1e9), Vectors.dense(1e9 + 1)], label=[0, 1]))


def test_an_objectives_exception_carries_the_finished_rounds(spark):
    def fails_in_the_second_round(labels, margins):
        return 1 / 0 if margins.any() else (margins - labels, margins * 0 + 1)

    with pytest.raises(ZeroDivisionError) as raised:
        Regressor(objective=fails_in_the_second_round, base_score=0).fit(frame_of(spark, features=X, label=y))
    assert raised.value.model.model.n_rounds == 1


@pytest.mark.parametrize(
    ("master", "settings", "most", "cause"),
    [
        ("local[2]", {"spark.task.cpus": "0.2"}, 10, "out of range"),
        ("local[4]", {"spark.task.cpus": "1.5"}, 2, "out of range"),
        ("local[2]", {"spark.dynamicAllocation.enabled": "true"}, 2, "out of range"),
        ("yarn", {"spark.dynamicAllocation.enabled": "True"}, 1, "dynamicAllocation.enabled=false"),
    ],
)
def test_only_workers_that_can_run_together_are_accepted(master, settings, most, cause):
    context = SimpleNamespace(master=master, getConf=lambda: SparkConf(False).setAll(settings.items()))
    data = SimpleNamespace(sparkSession=SimpleNamespace(sparkContext=context))
    assert Regressor(num_workers=most)._workers(data) == most
    with pytest.raises(hedgerow.InputError, match=cause):
        Regressor(num_workers=most + 1)._workers(data)


def test_a_failure_in_one_task_gives_its_cause_and_the_session_goes_on(spark):
    def dies_with_the_last_row(labels, margins):
        return os._exit(1) if y[-1] in labels else (margins - labels, margins * 0 + 1)

    def hangs_with_the_last_row(labels, margins):
        return time.sleep(3600) if y[-1] in labels else (margins - labels, margins * 0 + 1)

    data = frame_of(spark, features=X, label=y)
    with pytest.raises(hedgerow.InputError, match="label"):
        Regressor(num_workers=2).fit(frame_of(spark, features=X, label=np.r_[y[:-1], np.nan]))
    with pytest.raises(hedgerow.InputError, match="some have 1 and some 5"):
        Regressor(num_workers=2).fit(frame_of(spark, features=[*X[:-1].tolist(), [1.0]], label=y))
    with pytest.raises(Exception, match="exited unexpectedly"):
        Regressor(num_workers=2, objective=dies_with_the_last_row).fit(data)
    with pytest.raises(Exception, match="CollectiveError"):
        Regressor(num_workers=2, objective=hangs_with_the_last_row, collective_timeout=5).fit(data)
    with pytest.raises(hedgerow.InputError, match="no rows"):
        Regressor().fit(data.limit(0))
    with pytest.raises(hedgerow.InputError, match="num_workers=3"):
        Regressor(num_workers=3).fit(data)
    with pytest.raises(hedgerow.InputError, match="'maxDepth'"):
        Regressor(maxDepth=3)
    expected = hedgerow.Regressor(**SAMPLED).fit(X, y).model_.to_bytes()
    for workers in (1, 2):
        assert Regressor(num_workers=workers, **SAMPLED).fit(data).model.to_bytes() == expected


@pytest.mark.parametrize(
    ("device", "visible", "expected"),
    [("cuda", None, "cuda:3"), ("cuda", "2,3", "cuda:1"), ("cuda:0", None, "cuda:0"), ("cpu", None, "cpu")],
)
def test_a_task_takes_the_gpu_of_its_resources(device, visible, expected, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible) if visible else monkeypatch.delenv(
        "CUDA_VISIBLE_DEVICES", False
    )
    task = SimpleNamespace(resources=lambda: {"gpu": SimpleNamespace(addresses=["3"])}, cpus=lambda: 4)
    assert place_of_task(hedgerow.Regressor(device=device), task) == {"device": expected, "n_jobs": 4}


def test_held_out_rows_class_weights_and_a_metric_that_is_a_function(spark, tmp_path):
    parameters = SAMPLED | {"n_estimators": 40, "early_stopping_rounds": 2, "validation_fraction": 0.2, "missing": -9}
    parameters |= {"class_weight": {0: 3}, "eval_metric": [lambda y, shares, **_: np.mean(shares.argmax(1) != y)]}
    marked = np.nan_to_num(X, nan=-9)
    rows = frame_of(spark, features=marked, label=grades(y))
    model = Classifier(num_workers=2, **parameters).fit(rows)
    expected = hedgerow.Classifier(**parameters).fit(marked, grades(y))
    assert model.model.to_bytes() == bytes_of(expected)
    model.save(str(tmp_path / "model"))
    loaded = type(model).load(str(tmp_path / "model"))
    np.testing.assert_array_equal(collected(loaded.transform(rows), "prediction"), expected.predict(X))


def test_several_labels_and_named_queries(spark):
    flags, names = np.stack([y > 0, y > 1], 1).astype(int), np.array([f"q{row % 30}" for row in range(len(y))])
    rows = frame_of(spark, features=X, label=flags, grade=grades(y), query=names)
    expected = hedgerow.Classifier(**SAMPLED).fit(X, flags).predict(X)
    np.testing.assert_array_equal(collected(Classifier(**SAMPLED).fit(rows).transform(rows), "prediction"), expected)
    model = Ranker(num_workers=2, labelCol="grade", qidCol="query", **SAMPLED).fit(rows)
    assert model.model.to_bytes() == bytes_of(hedgerow.Ranker(**SAMPLED).fit(X, grades(y), qid=names))


def test_more_rounds_for_a_model_or_its_file(spark, tmp_path):
    rows = frame_of(spark, features=X, label=y)
    first = Regressor(**SAMPLED | {"n_estimators": 2}).fit(rows)
    first.model.save(tmp_path / "first.ubj")
    whole = bytes_of(hedgerow.Regressor(**SAMPLED | {"n_estimators": 5}).fit(X, y))
    for workers, start in enumerate((first, str(tmp_path / "first.ubj")), 1):
        model = Regressor(num_workers=workers, init_model=start, **SAMPLED | {"n_estimators": 3}).fit(rows)
        assert model.model.to_bytes() == whole
