package hedgerow.spark

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.hadoop.fs.Path
import org.apache.spark.ml.Model
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.util._
import org.apache.spark.sql.{DataFrame, Dataset, Encoders, Row}
import org.apache.spark.sql.types.StructType

import hedgerow.Model.Output

/** What the models have in common. A saved one keeps its trees in XGBoost's format, as `trees.ubj`. */
abstract class TreeModel[M <: TreeModel[M]] extends Model[M] with TreeParams with DefaultParamsWritable {
  private var held: hedgerow.Model = _

  def trees: hedgerow.Model = held
  def setFeaturesCol(name: String): M = set(featuresCol, name).asInstanceOf[M]
  def setPredictionCol(name: String): M = set(predictionCol, name).asInstanceOf[M]
  def setShapCol(name: String): M = set(shapCol, name).asInstanceOf[M]
  def setDevice(name: String): M = set(device, name).asInstanceOf[M]

  override def transform(frame: Dataset[_]): DataFrame = {
    val (schema, place) = (transformSchema(frame.schema), frame.schema.fieldIndex($(featuresCol)))
    val (features, shared) = (Features.of(frame.schema(place)), frame.sparkSession.sparkContext.broadcast(trees))
    val chosen = settings.filter { case (name, _) => name == "device" || name == "nthread" } + ("absent" -> "zero")
    val shap = named(shapCol).map(_ => Result(Output.CONTRIBS, Vectors.dense(_: Array[Double])))
    val wanted = resultFields.zip(results).collect { case (field, result) if field.name.nonEmpty => result } ++ shap
    frame.toDF().mapPartitions { rows =>
      val placed = Placement.of(chosen).asJava
      rows.grouped(8192).flatMap { batch =>
        val like = Option(batch.head.getAs[Vector](place)).getOrElse(Vectors.zeros(1))
        val numbers = Using.resource(features.table(like)) { table =>
          batch.foreach(row => features.add(table, like, row.getAs[Vector](place)))
          wanted.map(_.output).distinct.map { output =>
            val all = shared.value.predict(table, output, placed).map(_.toDouble)
            output -> all.grouped(all.length / batch.size).toIndexedSeq
          }.toMap
        }
        for ((row, at) <- batch.zipWithIndex) yield Row.fromSeq(row.toSeq ++ wanted.map(of => of.cell(numbers(of.output)(at))))
      }
    }(Encoders.row(schema))
  }

  override def transformSchema(schema: StructType): StructType = withResults(schema)
  override def copy(extra: ParamMap): M = defaultCopy[M](extra).withTrees(trees).setParent(parent)

  override def write: MLWriter = {
    val ofParams = super.write
    new MLWriter {
      override protected def saveImpl(folder: String): Unit = {
        ofParams.session(sparkSession).save(folder)
        val path = new Path(folder, "trees.ubj")
        Using.resource(path.getFileSystem(sc.hadoopConfiguration).create(path))(_.write(trees.toBytes))
      }
    }
  }

  /** One for each of `resultFields`. */
  private[spark] def results: Seq[Result]

  private[spark] def withTrees(trees: hedgerow.Model): M = {
    held = trees
    this.asInstanceOf[M]
  }
}

/** How a column's cell is made from a row's numbers. */
private final case class Result(output: Output, cell: Array[Double] => Any)

/** What loads a model. */
abstract class TreeModelReadable[M <: TreeModel[M]] extends MLReadable[M] {
  override def load(folder: String): M = read.load(folder)

  override def read: MLReader[M] = new MLReader[M] {
    override def load(folder: String): M = {
      val path = new Path(folder, "trees.ubj")
      val bytes = Using.resource(path.getFileSystem(sc.hadoopConfiguration).open(path))(_.readAllBytes)
      new DefaultParamsReadable[M] {}.read.session(sparkSession).load(folder).withTrees(hedgerow.Model.fromBytes(bytes))
    }
  }
}
