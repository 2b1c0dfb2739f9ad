"""The Params of Spark's estimators and models: their columns, and those of the estimator that they run."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import (
    HasFeaturesCol,
    HasLabelCol,
    HasPredictionCol,
    HasValidationIndicatorCol,
    HasWeightCol,
)
from pyspark.sql import Column, DataFrame
from pyspark.sql.functions import unwrap_udt
from pyspark.sql.types import ArrayType, DecimalType

from .._errors import InputError
from .._estimator import Estimator
from .._parameters import explanations


def _plain(value: Any) -> Any:
    """Params are saved as JSON."""
    return value.tolist() if hasattr(value, "tolist") else value


def _param(name: str, meaning: str, convert: Any = _plain) -> Param[Any]:
    return Param(Params._dummy(), name, meaning, convert)


def _setter(name: str) -> Callable[["TreeParams", str], "TreeParams"]:
    return lambda params, value: params.setParams(**{name: value})


def column_of(frame: DataFrame, name: str) -> Column:
    """Vectors become lists, and decimals doubles."""
    kind = frame.select(name).schema[0].dataType
    if isinstance(kind, VectorUDT):
        return vector_to_array(frame[name], "float64")
    if isinstance(kind, ArrayType) and isinstance(kind.elementType, DecimalType):
        return frame[name].cast("array<double>")
    if isinstance(kind, DecimalType):
        return frame[name].cast("long" if kind.scale == 0 and kind.precision <= 18 else "double")
    return frame[name]


def features_of(frame: DataFrame, name: str) -> Column:
    """Vectors become their fields, so that sparse ones stay so."""
    is_vector = isinstance(frame.select(name).schema[0].dataType, VectorUDT)
    return unwrap_udt(frame[name]) if is_vector else column_of(frame, name)


class TreeParams(HasFeaturesCol, HasLabelCol, HasPredictionCol, HasWeightCol, HasValidationIndicatorCol):
    num_workers = _param("num_workers", "how many tasks train together", TypeConverters.toInt)
    collective = _param("collective", "how GPUs talk: nccl, or staged to share one", TypeConverters.toString)
    collective_timeout = _param(
        "collective_timeout", "seconds that a task waits for the others", TypeConverters.toFloat
    )
    baseMarginCol = _param("baseMarginCol", "the margins to start from", TypeConverters.toString)
    qidCol = _param("qidCol", "each row's query, of any type", TypeConverters.toString)
    shapCol = _param("shapCol", "a column to add, of SHAP values and then the bias", TypeConverters.toString)

    _local: ClassVar[type[Estimator]]

    def __init_subclass__(cls, local: type[Estimator] | None = None) -> None:
        super().__init_subclass__()
        if local is not None:
            cls._local = local
            for name, meaning in explanations(local).items():
                setattr(cls, name, _param(name, meaning))
        for name in dir(cls):
            if name.endswith("Col") and isinstance(getattr(cls, name), Param):
                setattr(cls, f"set{name[0].upper()}{name[1:]}", _setter(name))

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(num_workers=1, **self._local().get_params())
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        """Takes any of the Params by name."""
        for name in params:
            if not isinstance(getattr(self, name, None), Param):
                raise InputError(f"{type(self).__name__} has no parameter {name!r}: explainParams() lists them")
        self._set(**params)
        return self

    def _value_of(self, name: str) -> Any:
        return self.getOrDefault(name) if self.isDefined(name) else None

    def _estimator(self) -> Estimator:
        return self._local(**{name: self.getOrDefault(name) for name in self._local().get_params() if self.isSet(name)})
