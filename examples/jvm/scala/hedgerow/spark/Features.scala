package hedgerow.spark

import scala.jdk.CollectionConverters._

import org.apache.spark.ml.attribute.{AttributeGroup, NominalAttribute}
import org.apache.spark.ml.linalg.{SparseVector, Vector}
import org.apache.spark.sql.types.StructField

import hedgerow.Table

/** What Spark's attributes say of a vector column: its features' names, and the categories that indexers found. */
private final case class Features(names: Seq[String], categories: Map[Int, Seq[String]]) {
  def table(like: Vector): Table = {
    val table = new Table(like.size)
    if (names.nonEmpty) table.names(names.asJava)
    for ((feature, list) <- categories) table.categories(feature, list.asJava)
    table
  }

  /** Spark makes each vector dense or sparse by itself, but a table's rows are all `like` one. */
  def add(table: Table, like: Vector, row: Vector): Unit = {
    require(row != null, "a row has null for its features")
    require(row.size == like.size, s"one row has ${like.size} features and another ${row.size}")
    if (like.isInstanceOf[SparseVector] && like.size > 64) {
      val sparse = row.toSparse
      table.addSparse(sparse.indices, sparse.values)
    } else {
      table.addDense(row.toArray)
    }
  }
}

private object Features {
  /** A Bucketizer's buckets have an order, and are best split as numbers. */
  def of(column: StructField): Features = {
    val attributes = AttributeGroup.fromStructField(column).attributes.toSeq.flatten
    val names = attributes.flatMap(_.name).distinct
    val lists = attributes.zipWithIndex.collect {
      case (nominal: NominalAttribute, feature) if !nominal.isOrdinal.contains(true) =>
        feature -> nominal.values.fold(Seq.tabulate(nominal.numValues.getOrElse(0))(_.toString))(_.toSeq)
    }
    Features(if (names.size == attributes.size) names else Nil, lists.filter(_._2.nonEmpty).toMap)
  }
}
