package hedgerow.spark

import org.apache.spark.ml.attribute.{Attribute, NominalAttribute}
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.ml.linalg.Vectors
import org.apache.spark.ml.param.Param
import org.apache.spark.ml.param.shared.{HasProbabilityCol, HasRawPredictionCol}
import org.apache.spark.ml.util.{DefaultParamsReadable, Identifiable}
import org.apache.spark.sql.{Column, Dataset}
import org.apache.spark.sql.functions.{col, max, nanvl, lit}
import org.apache.spark.sql.types.{DoubleType, StructField}

import hedgerow.Model.Output

trait ScoringParams extends TreeParams {
  override protected def resultFields: Seq[StructField] = Seq(StructField($(predictionCol), DoubleType))
}

/** Predicts one number for each row, as a Regressor and a Ranker do. */
class ScoringModel(override val uid: String) extends TreeModel[ScoringModel] with ScoringParams {
  override private[spark] def results: Seq[Result] = {
    require(trees.outputs == 1, s"the model has ${trees.outputs} outputs, and a column one: predict with its trees")
    Seq(Result(Output.VALUE, _(0)))
  }
}

object ScoringModel extends TreeModelReadable[ScoringModel]

/** Boosted trees that predict a number, by default under the squared error. */
class Regressor(override val uid: String) extends TreeEstimator[Regressor, ScoringModel] with ScoringParams {
  def this() = this(Identifiable.randomUID("hedgerowRegressor"))
  override protected def emptyModel = new ScoringModel(uid)
}

object Regressor extends DefaultParamsReadable[Regressor] {
  override def load(folder: String): Regressor = super.load(folder)
}

/** Boosted trees that order the rows of each group, by default for NDCG. */
class Ranker(override val uid: String) extends TreeEstimator[Ranker, ScoringModel] with ScoringParams {
  def this() = this(Identifiable.randomUID("hedgerowRanker"))

  final val groupCol = new Param[String](this, "groupCol", "each row's query, of any type")
  setDefault(groupCol -> "group")
  def setGroupCol(name: String): Ranker = having(groupCol, name)

  override protected def emptyModel = new ScoringModel(uid)
  override protected def groups: Option[Column] = Some(col($(groupCol)))
  override protected def task(frame: Dataset[_], chosen: Map[String, String]) = Map("objective" -> "rank:ndcg") ++ chosen
}

object Ranker extends DefaultParamsReadable[Ranker] {
  override def load(folder: String): Ranker = super.load(folder)
}

trait ClassifierParams extends TreeParams with HasRawPredictionCol with HasProbabilityCol {
  override protected def resultFields: Seq[StructField] = Seq(
    StructField($(rawPredictionCol), VectorType),
    StructField($(probabilityCol), VectorType),
    StructField($(predictionCol), DoubleType)
  )
}

class ClassifierModel(override val uid: String) extends TreeModel[ClassifierModel] with ClassifierParams {
  override private[spark] def results: Seq[Result] = {
    import ClassifierModel.{margins, probabilities}
    Seq(
      Result(Output.MARGIN, row => Vectors.dense(margins(row))),
      Result(Output.VALUE, row => Vectors.dense(probabilities(row))),
      Result(Output.MARGIN, row => Vectors.dense(margins(row)).argmax.toDouble)
    )
  }
}

/** Spark wants a number for each of two classes, where the trees give one. */
object ClassifierModel extends TreeModelReadable[ClassifierModel] {
  private def margins(row: Array[Double]) = if (row.length == 1) Array(-row(0), row(0)) else row
  private def probabilities(row: Array[Double]) = if (row.length == 1) Array(1 - row(0), row(0)) else row
}

/** Boosted trees that predict classes, which are numbered from 0 as a StringIndexer's are. */
class Classifier(override val uid: String) extends TreeEstimator[Classifier, ClassifierModel] with ClassifierParams {
  def this() = this(Identifiable.randomUID("hedgerowClassifier"))
  def setRawPredictionCol(name: String): Classifier = having(rawPredictionCol, name)
  def setProbabilityCol(name: String): Classifier = having(probabilityCol, name)

  override protected def emptyModel = new ClassifierModel(uid)

  override protected def task(frame: Dataset[_], chosen: Map[String, String]): Map[String, String] = {
    val described = Attribute.fromStructField(frame.schema($(labelCol))) match {
      case nominal: NominalAttribute => nominal.getNumValues
      case _ => None
    }
    def highest = frame.select(max(nanvl(col($(labelCol)).cast("double"), lit(0.0)))).head().getAs[Double](0)
    val classes = chosen.get("num_class").map(_.toInt).orElse(described).getOrElse(highest.toInt + 1)
    val loss = chosen.getOrElse("objective", if (classes > 2) "multi:softprob" else "binary:logistic")
    require(loss == "multi:softprob" || loss == "binary:logistic", s"a Classifier cannot give probabilities by $loss")
    val counted = Option.when(loss == "multi:softprob")("num_class" -> classes.toString)
    chosen ++ counted + ("objective" -> loss)
  }
}

object Classifier extends DefaultParamsReadable[Classifier] {
  override def load(folder: String): Classifier = super.load(folder)
}
