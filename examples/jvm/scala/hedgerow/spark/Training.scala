package hedgerow.spark

import java.util.Base64

import scala.jdk.CollectionConverters._
import scala.reflect.ClassTag
import scala.util.{Try, Using}

import org.apache.spark.{BarrierTaskContext, HashPartitioner}
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.rdd.RDD

import hedgerow.{Booster, HedgerowException, Model}

private final case class Example(features: Vector, label: Double, weight: Double, heldOut: Boolean, group: Long)

/** A fit in a barrier stage, with a rank in each task. */
private final case class Training(settings: Map[String, String], workers: Int) {

  /** Raises what opening the tasks' devices would, such as two ranks on one GPU. */
  def tryDevices(context: org.apache.spark.SparkContext): Unit =
    onRanks(context.parallelize(Seq.empty[Int], workers))((_, _) => None)

  /** Each row keeps its place in the frame as its id, so the model is the same for any number of workers. */
  def fit(rows: RDD[Example], features: Features, weighted: Boolean, grouped: Boolean, validates: Boolean): Model = {
    val like = rows.take(1).headOption.getOrElse(throw new IllegalArgumentException("there are no rows")).features
    require(like != null, "a row has null for its features")
    val keyed = rows.zipWithIndex().map { case (row, id) => (if (grouped) row.group else id, id) -> row }
    val byFirst = new HashPartitioner(workers) {
      override def getPartition(key: Any): Int = super.getPartition(key.asInstanceOf[(Long, Long)]._1)
    }
    val shares = if (grouped) keyed.repartitionAndSortWithinPartitions(byFirst) else keyed.partitionBy(byFirst)
    onRanks(shares) { (booster, share) =>
      Using.resources(features.table(like), features.table(like)) { (training, heldOut) =>
        for (((_, id), row) <- share) {
          val table = if (row.heldOut) heldOut else training
          features.add(table, like, row.features)
          table.addTargets("labels", row.label).addIds("row_ids", id)
          if (weighted) table.addTargets("weights", row.weight)
          if (grouped) table.addIds("groups", row.group)
        }
        val model = if (validates) booster.fit(training, heldOut) else booster.fit(training)
        Option.when(BarrierTaskContext.get().partitionId() == 0)(model)
      }
    }.head
  }

  /** A task opens its device before it reads a row. Later errors are results, since Spark would report whichever
    * task failed first, and that is seldom the cause.
    */
  private def onRanks[T: ClassTag](shares: RDD[T])(work: (Booster, Iterator[T]) => Option[Model]): Seq[Model] = {
    val outcomes = shares.barrier().mapPartitions { share =>
      val task = BarrierTaskContext.get()
      Using.resource(new Booster(Placement.of(settings).asJava, null, new TaskRanks(task))) { booster =>
        val outcome = Try(work(booster.listener((_, _) => task.isInterrupted()), share))
        if (task.isInterrupted() || Thread.currentThread.isInterrupted) throw new InterruptedException
        Iterator(outcome)
      }
    }.collect()
    val errors = outcomes.flatMap(_.failed.toOption).sortBy {
      case error: HedgerowException => error.kind == HedgerowException.Kind.COLLECTIVE
      case _ => false
    }
    errors.headOption.foreach(throw _)
    outcomes.toSeq.flatMap(_.get)
  }
}

/** Spark's all-gather is slow, so the ranks use it only to meet. */
private final class TaskRanks(task: BarrierTaskContext) extends Booster.Ranks {
  override def rank: Int = task.partitionId()
  override def size: Int = task.getTaskInfos().length
  override def address: String = task.getTaskInfos()(rank).address.replaceAll(":\\d+$|[\\[\\]]", "")

  override def allGather(mine: Array[Byte]): Array[Byte] =
    task.allGather(Base64.getEncoder.encodeToString(mine)).flatMap(Base64.getDecoder.decode(_: String))
}
