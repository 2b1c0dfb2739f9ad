"""Estimators and models for `pyspark.ml`. A fit is one stage of `num_workers` tasks."""

import math
import os
import posixpath
import re
from decimal import Decimal
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pyspark import cloudpickle
from pyspark.ml import Estimator, Model
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import DenseVector
from pyspark.ml.param import Param, Params
from pyspark.ml.param.shared import HasProbabilityCol, HasRawPredictionCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLWritable,
)
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]

from . import _estimators, _model
from ._engines.cluster import cause_among
from ._engines.spark_features import Attributes
from ._engines.spark_params import TreeParams, column_of, features_of
from ._engines.spark_tasks import predict_batch, train_rank
from ._errors import InputError
from ._estimator import model_in
from ._functions import Metric
from ._team import Fitted

__all__ = ["Classifier", "ClassifierModel", "Ranker", "RankerModel", "Regressor", "RegressorModel"]


def _holds_code(value: Any) -> bool:
    return (
        any(map(_holds_code, value))
        if isinstance(value, list | tuple)
        else callable(value) or isinstance(value, Metric)
    )


class _Writer(DefaultParamsWriter):
    instance: "_Model"

    def saveImpl(self, path: str) -> None:
        # Python's objectives, metrics and callbacks are not JSON, and the model has no use for them.
        params = {param.name: value for param, value in self.instance._paramMap.items() if not _holds_code(value)}
        self.saveMetadata(self.instance, path, self.sparkSession, paramMap=params or {"num_workers": 1})
        content = self.sparkSession.createDataFrame([(self.instance.model.to_bytes(),)], "model binary")
        content.coalesce(1).write.parquet(posixpath.join(path, "data"))


class _Reader(DefaultParamsReader[Any]):
    def load(self, path: str) -> Any:
        instance = super().load(path)
        (row,) = self.sparkSession.read.parquet(posixpath.join(path, "data")).collect()
        instance._fitted = Fitted(_model.Model.from_bytes(row.model))
        return instance


class _Model(TreeParams, Model, MLWritable, MLReadable[Any]):
    _fitted: Fitted
    _outputs: ClassVar[dict[str, str]] = {"predictionCol": "predict", "shapCol": "shap_values"}

    @property
    def model(self) -> _model.Model:
        return self._fitted.model

    @property
    def numFeatures(self) -> int:
        return self.model.n_features

    @property
    def featureImportances(self) -> DenseVector:
        return DenseVector(self.to_local().feature_importances_)

    def to_local(self) -> Any:
        """The fitted scikit-learn estimator, which has the importances and the validation scores."""
        estimator = self._estimator()
        estimator._adopt(self._fitted)
        return estimator

    def write(self) -> _Writer:
        return _Writer(self)

    @classmethod
    def read(cls) -> _Reader:
        return _Reader(cls)  # type: ignore[arg-type]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        estimator = self.to_local().set_params(objective=None, eval_metric=None, callbacks=None)
        if self.model.needs_base_margin and not self._value_of("baseMarginCol"):
            raise InputError("the model was trained with a base margin for each row: name these rows' in baseMarginCol")
        attributes = Attributes.of(dataset, self.getFeaturesCol()).for_model(self.model._schema)
        shared = dataset.sparkSession.sparkContext.broadcast((estimator, attributes))
        inputs = [features_of(dataset, self.getFeaturesCol())]
        if margins := self._value_of("baseMarginCol"):
            inputs.append(column_of(dataset, margins))
        on_host = self.to_local().set_params(device="cpu", n_jobs=1)

        def column_by(method: str) -> Column:
            sample = getattr(on_host, method)(np.empty((0, self.model.n_features)))
            is_vector = sample.ndim > 1 or method == "decision_function"
            kind = "array<double>" if is_vector else "double" if sample.dtype.kind in "biuf" else "string"
            values: Column = arrow_udf(
                lambda *batch: predict_batch(shared.value[0], method, shared.value[1], *batch), kind
            )(*inputs)
            return array_to_vector(values) if is_vector else values

        wanted = {
            name: method
            for param, method in self._outputs.items()
            if (name := self._value_of(param)) and hasattr(on_host, method)
        }
        if taken := sorted(set(wanted) & set(dataset.columns)):
            raise InputError(f"the data already has a column {taken[0]!r}: drop it, or give the output another name")
        return dataset.withColumns({name: column_by(method) for name, method in wanted.items()})


class _Estimator(TreeParams, Estimator[Any], DefaultParamsWritable, DefaultParamsReadable[Any]):
    init_model: Param[Any] = Param(
        Params._dummy(), "init_model", "a model to add the rounds to, or the path of its file on the driver"
    )

    _model_class: ClassVar[type[_Model]]

    def _fit(self, dataset: DataFrame) -> Any:
        overrides = {name: self._value_of(name) for name in ("collective", "collective_timeout")}
        attributes, workers = Attributes.of(dataset, self.getFeaturesCol()), self._workers(dataset)
        validates = bool(self._value_of("validationIndicatorCol"))
        given = self._value_of("init_model")
        start = given.model if isinstance(given, _Model) else model_in(given)
        attributes = attributes if start is None else attributes.for_model(start._schema)
        task = partial(train_rank, self._estimator(), start, overrides, attributes, validates)
        results = self._divided(dataset, workers).mapInArrow(task, "outcome binary", barrier=workers > 1).collect()
        if not results:
            raise InputError("there are no rows to train on")
        shares, failures = zip(*(cloudpickle.loads(row.outcome) for row in results), strict=True)
        model = None
        if (fitted := next(filter(None, shares), None)) is not None:
            model = self._copyValues(self._model_class()._resetUid(self.uid))
            model._fitted = fitted
        if errors := [failure for failure in failures if failure is not None]:
            cause = cause_among(errors)
            if model is not None:
                vars(cause)["model"] = model
                cause.add_note(f"This exception's `model` has the {model.model.n_rounds} rounds that were finished.")
            raise cause
        return model

    def _divided(self, dataset: DataFrame, workers: int) -> DataFrame:
        """A partition for each worker. Rows carry their positions, which for validation rows are negative."""
        params = {"X": "featuresCol", "y": "labelCol", "sample_weight": "weightCol", "base_margin": "baseMarginCol"}
        names = {field: self._value_of(param) for field, param in (params | {"qid": "qidCol"}).items()}
        fields = [
            (features_of if field == "X" else column_of)(dataset, name).alias(field)
            for field, name in names.items()
            if name
        ]
        position = functions.monotonically_increasing_id()
        if flag := self._value_of("validationIndicatorCol"):
            held_out = functions.coalesce(dataset[flag], functions.lit(False))
            training = dataset.filter(~held_out).select(*fields, position.alias("row_ids"))
            rows = training.union(dataset.filter(held_out).select(*fields, (-1 - position).alias("row_ids")))
        else:
            rows = dataset.select(*fields, position.alias("row_ids"))
        if not names["qid"]:
            return rows.repartition(workers, "row_ids")
        return rows.repartition(workers, "qid").sortWithinPartitions("qid", functions.abs("row_ids"))

    def _workers(self, dataset: DataFrame) -> int:
        """Spark would wait ten minutes for slots that a local master can never have."""
        workers: int = self.getOrDefault(self.num_workers)
        context = dataset.sparkSession.sparkContext
        settings = context.getConf()
        local = re.fullmatch(r"local(?:\[(\d+|\*).*\])?", str(context.master))
        cores = math.inf if not local else (os.cpu_count() or 1) if local[1] == "*" else int(local[1] or 1)
        if workers < 1 or workers * Decimal(settings.get("spark.task.cpus") or 1) > cores:
            raise InputError(
                f"num_workers={workers} is out of range: use from 1 to the number of tasks that run at once"
            )
        enabled, testing = (
            str(settings.get(f"spark.dynamicAllocation.{name}")).strip().lower() == "true"
            for name in ("enabled", "testing")
        )
        if workers > 1 and enabled and (testing or not local):  # a local master otherwise ignores the setting
            raise InputError(
                f"num_workers={workers} needs a barrier stage, which Spark cannot run with dynamic allocation: "
                "start the session with spark.dynamicAllocation.enabled=false, or use num_workers=1"
            )
        return workers


class _ClassColumns(TreeParams, HasProbabilityCol, HasRawPredictionCol, local=_estimators.Classifier):
    pass


class RegressorModel(_Model, local=_estimators.Regressor):
    """With several outputs, the prediction is a vector."""


class ClassifierModel(_ClassColumns, _Model):
    """Adds the margins as `rawPredictionCol`, and `probabilityCol` if the objective gives probabilities."""

    _outputs = _Model._outputs | {"rawPredictionCol": "decision_function", "probabilityCol": "predict_proba"}

    @property
    def numClasses(self) -> int:
        return len(self.to_local().classes_)


class RankerModel(_Model, local=_estimators.Ranker):
    """The prediction is a score to order a query's rows by."""


class Regressor(_Estimator, local=_estimators.Regressor):
    """Has the parameters of `hedgerow.Regressor`. For several targets, the label is a vector or an array."""

    _model_class = RegressorModel


class Classifier(_ClassColumns, _Estimator):
    """Has the parameters of `hedgerow.Classifier`."""

    _model_class = ClassifierModel


class Ranker(_Estimator, local=_estimators.Ranker):
    """Has the parameters of `hedgerow.Ranker`. `qidCol` gives the queries, whose rows may be anywhere."""

    _model_class = RankerModel
