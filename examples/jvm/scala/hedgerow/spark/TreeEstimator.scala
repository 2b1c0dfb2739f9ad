package hedgerow.spark

import org.apache.spark.ml.Estimator
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.ml.param.{Param, ParamMap}
import org.apache.spark.ml.util.DefaultParamsWritable
import org.apache.spark.sql.{Column, Dataset}
import org.apache.spark.sql.functions.{coalesce, col, lit, xxhash64}
import org.apache.spark.sql.types.StructType

/** What the estimators have in common. */
abstract class TreeEstimator[E <: TreeEstimator[E, M], M <: TreeModel[M]]
    extends Estimator[M]
    with TreeParams
    with DefaultParamsWritable {
  def setFeaturesCol(name: String): E = having(featuresCol, name)
  def setLabelCol(name: String): E = having(labelCol, name)
  def setPredictionCol(name: String): E = having(predictionCol, name)
  def setWeightCol(name: String): E = having(weightCol, name)
  def setValidationIndicatorCol(name: String): E = having(validationIndicatorCol, name)
  def setShapCol(name: String): E = having(shapCol, name)
  def setNumWorkers(count: Int): E = having(numWorkers, count)
  def setParameters(words: Array[String]): E = having(parameters, words)
  def setNumRound(count: Int): E = having(numRound, count)
  def setMaxDepth(depth: Int): E = having(maxDepth, depth)
  def setEta(rate: Double): E = having(eta, rate)
  def setLambda(penalty: Double): E = having(lambda, penalty)
  def setMinChildWeight(weight: Double): E = having(minChildWeight, weight)
  def setSubsample(share: Double): E = having(subsample, share)
  def setColsampleBytree(share: Double): E = having(colsampleBytree, share)
  def setObjective(name: String): E = having(objective, name)
  def setDevice(name: String): E = having(device, name)

  override def fit(frame: Dataset[_]): M = {
    transformSchema(frame.schema)
    val chosen = Map("num_round" -> "100") ++ settings
    if (Placement.wantsGpu(chosen)) {
      val ofDevices = chosen.filter { case (name, _) => name == "device" || name.startsWith("collective") }
      Training(ofDevices, $(numWorkers)).tryDevices(frame.sparkSession.sparkContext)
    }
    def number(name: String) = coalesce(col(name).cast("double"), lit(Double.NaN))
    val (weights, heldOut) = (named(weightCol), named(validationIndicatorCol))
    val rows = frame
      .select(
        col($(featuresCol)),
        number($(labelCol)),
        weights.fold(lit(1.0))(number),
        heldOut.fold(lit(false))(name => coalesce(col(name).cast("boolean"), lit(false))),
        groups.fold(lit(0L))(xxhash64(_))
      )
      .rdd
      .map(row => Example(row.getAs[Vector](0), row.getDouble(1), row.getDouble(2), row.getBoolean(3), row.getLong(4)))
    val trees = Training(task(frame, chosen), $(numWorkers))
      .fit(rows, Features.of(frame.schema($(featuresCol))), weights.nonEmpty, groups.nonEmpty, heldOut.nonEmpty)
    copyValues(emptyModel.withTrees(trees).setParent(this))
  }

  override def transformSchema(schema: StructType): StructType = withResults(schema)
  override def copy(extra: ParamMap): E = defaultCopy[E](extra)

  protected def having[T](param: Param[T], value: T): E = set(param, value).asInstanceOf[E]
  protected def emptyModel: M
  protected def groups: Option[Column] = None

  /** The settings with what the kind of estimator implies. */
  protected def task(frame: Dataset[_], chosen: Map[String, String]): Map[String, String] = chosen
}
