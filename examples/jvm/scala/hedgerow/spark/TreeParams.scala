package hedgerow.spark

import org.apache.spark.TaskContext
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.ml.param._
import org.apache.spark.ml.param.shared._
import org.apache.spark.sql.types.{StructField, StructType}

/** The Params of the estimators and of their models. */
trait TreeParams
    extends HasFeaturesCol
    with HasLabelCol
    with HasPredictionCol
    with HasWeightCol
    with HasValidationIndicatorCol {
  final val numWorkers = new IntParam(this, "numWorkers", "how many tasks train together", ParamValidators.gt(0))
  final val shapCol = new Param[String](this, "shapCol", "a column to add, of SHAP values and then the bias")
  final val parameters = new StringArrayParam(this, "parameters", "any others of the library's, each as name=value")

  // Each of these is the library's parameter whose name has underscores instead of capitals.
  final val numRound = new IntParam(this, "numRound", "how many rounds to train")
  final val maxDepth = new IntParam(this, "maxDepth", "the deepest that a tree grows")
  final val eta = new DoubleParam(this, "eta", "the learning rate")
  final val lambda = new DoubleParam(this, "lambda", "the L2 penalty on a leaf's value")
  final val minChildWeight = new DoubleParam(this, "minChildWeight", "the least Hessian in a leaf")
  final val subsample = new DoubleParam(this, "subsample", "the share of the rows that a tree is grown on")
  final val colsampleBytree = new DoubleParam(this, "colsampleBytree", "the share of the features that a tree may use")
  final val objective = new Param[String](this, "objective", "the loss, by its name in XGBoost")
  final val device = new Param[String](this, "device", "cpu, or cuda for the GPU in a task's resources")

  setDefault(numWorkers -> 1, parameters -> Array.empty[String])

  /** By the library's names. A Param that is set overrides `parameters`. */
  protected def settings: Map[String, String] = {
    val words = $(parameters).map(_.split("=", 2)).map {
      case Array(name, value) => name -> value
      case other => throw new IllegalArgumentException(s"'${other.mkString}' is not a parameter: write name=value")
    }
    require(words.map(_._1).distinct.length == words.length, "parameters has a name twice")
    require(!words.exists(_._1 == "absent"), "absent cannot be set: what Spark's vectors leave out is zero")
    val typed = Seq(numRound, maxDepth, eta, lambda, minChildWeight, subsample, colsampleBytree, objective, device)
    words.toMap ++ typed.filter(isSet).map(of => of.name.replaceAll("([A-Z])", "_$1").toLowerCase(java.util.Locale.ROOT) -> $(of).toString)
  }

  protected def named(column: Param[String]): Option[String] = get(column).orElse(getDefault(column)).filter(_.nonEmpty)

  /** The columns that a model adds, but for that of SHAP values. */
  protected def resultFields: Seq[StructField]

  protected def withResults(schema: StructType): StructType = {
    require(schema($(featuresCol)).dataType == VectorType, s"the column ${$(featuresCol)} must hold vectors")
    val added = (resultFields ++ named(shapCol).map(StructField(_, VectorType))).filter(_.name.nonEmpty)
    added.foreach(field => require(!schema.fieldNames.contains(field.name), s"the column ${field.name} exists already"))
    StructType(schema.fields ++ added)
  }
}

private object Placement {
  def wantsGpu(settings: Map[String, String]): Boolean = settings.get("device").exists(!_.equalsIgnoreCase("cpu"))

  /** With the cores and the GPU that Spark gave this task. An ordinal or `nthread` of the user's own stands. */
  def of(settings: Map[String, String]): Map[String, String] = {
    val task = TaskContext.get()
    val isBare = settings.get("device").exists(name => Seq("cuda", "gpu").exists(name.equalsIgnoreCase))
    val gpu = task.resources().get("gpu").filter(_ => isBare).map { resource =>
      val place = sys.env.getOrElse("CUDA_VISIBLE_DEVICES", "").split(",").indexOf(resource.addresses.head)
      "device" -> s"cuda:${if (place >= 0) place else resource.addresses.head}"
    }
    val cores = task.cpus(): @scala.annotation.nowarn // its successor is not in Spark before 4.3
    Map("nthread" -> cores.toString) ++ settings ++ gpu
  }
}
