import java.nio.file.{Files, Paths}

import scala.util.{Failure, Try, Using}

import org.apache.spark.ml.{Pipeline, PipelineModel}
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator
import org.apache.spark.ml.feature.{StringIndexer, VectorAssembler}
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.tuning.{CrossValidator, CrossValidatorModel, ParamGridBuilder}
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.functions.{col, lit, udf, when}

import hedgerow.spark._

/** The estimators on a cluster of two executors, which Spark is told have one GPU each.
  *
  * Its arguments are the jars for the executors, a scratch folder, the device, and the address that both GPUs have.
  */
object SparkTest {
  def refuses(words: String*)(call: => Any): Unit = Try(call) match {
    case Failure(error) if words.forall(error.toString.contains) =>
    case other => throw new AssertionError(s"no error about $words: $other")
  }

  def column(frame: DataFrame, name: String): Seq[Any] = frame.select(name).collect().toSeq.map(_.get(0))

  def main(arguments: Array[String]): Unit = {
    val Array(jars, folder, device, address) = arguments
    val script = Paths.get(folder, "gpus")
    Files.writeString(script, s"#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"$address\"]}'\n")
    script.toFile.setExecutable(true)
    val settings = Map(
      "spark.executor.extraClassPath" -> jars,
      "spark.executor.extraJavaOptions" -> "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
      "spark.worker.resource.gpu.discoveryScript" -> script.toString,
      "spark.worker.resource.gpu.amount" -> "1",
      "spark.executor.resource.gpu.amount" -> "1",
      "spark.task.resource.gpu.amount" -> "1",
      "spark.scheduler.minRegisteredResourcesRatio" -> "1",
      "spark.scheduler.barrier.maxConcurrentTasksCheck.interval" -> "1s",
      "spark.driver.host" -> "127.0.0.1",
      "spark.driver.bindAddress" -> "127.0.0.1",
      "spark.sql.shuffle.partitions" -> "2",
      "spark.sql.warehouse.dir" -> s"$folder/warehouse",
      "spark.log.level" -> "OFF",
      "spark.ui.enabled" -> "false"
    )
    Using.resource(SparkSession.builder().master("local-cluster[2,1,1024]").config(settings).getOrCreate()) { spark =>
      val rows = spark.range(0, 900, 1, 3).selectExpr(
        "id",
        "element_at(array('b', 'a', 'c'), int(id % 3) + 1) as name",
        "if(id % 7 = 0, double('nan'), id % 5) as size",
        "double(id % 3 = 2 or id % 7 = 0) as label"
      )
      val stages = Array(
        new StringIndexer().setInputCol("name").setOutputCol("shop").setStringOrderType("alphabetAsc"),
        new VectorAssembler().setInputCols(Array("shop", "size")).setOutputCol("features").setHandleInvalid("keep")
      )
      val assembled = new Pipeline().setStages(stages).fit(rows).transform(rows).cache()
      val shared = if (device == "cpu") Array.empty[String] else Array("collective=staged")
      def placed[E <: TreeEstimator[E, _]](estimator: E) = estimator.setDevice(device).setParameters(shared).setNumWorkers(2).setNumRound(5)

      devices(assembled, device, address)
      oneModel(assembled, placed(new Regressor).setSubsample(0.5))
      tuning(rows, new Pipeline().setStages(stages :+ placed(new Classifier)), folder)
      tasks(assembled, placed(new Classifier), placed(new Ranker))
      errors(assembled, placed(new Regressor))
    }
  }

  /** Reading a row would fail, so these errors come first. */
  def devices(frame: DataFrame, device: String, address: String): Unit = {
    val unreadable = frame.withColumn("label", udf((_: Long) => sys.error("a row was read"): Double).apply(col("id")))
    val words = if (device == "cpu") Seq(s"cuda:$address cannot be used") else Seq("same CUDA device", "rank 0: host", "rank 1: host", "collective=staged", "Under Spark")
    refuses(words: _*)(new Classifier().setDevice("cuda").setNumWorkers(2).fit(unreadable))
  }

  def oneModel(frame: DataFrame, regressor: Regressor): Unit = {
    val model = regressor.setShapCol("shap").fit(frame)
    val parameters = java.util.Map.of[String, Any]("num_round", 5, "subsample", 0.5)
    Using.resources(new hedgerow.Booster(parameters), new hedgerow.Table(2)) { (booster, table) =>
      table.names(java.util.List.of("shop", "size")).categories(0, java.util.List.of("a", "b", "c"))
      for (row <- frame.collect()) table.addDense(row.getAs[Vector]("features").toArray).addTargets("labels", row.getAs[Double]("label"))
      val alone = booster.fit(table)
      assert(model.trees.toBytes.sameElements(alone.toBytes))
      assert(regressor.setNumWorkers(1).fit(frame).trees.toBytes.sameElements(alone.toBytes))
      assert(column(model.transform(frame), "prediction") == alone.predict(table).toSeq.map(_.toDouble))
    }
    val first = model.transform(frame).head()
    assert((first.getAs[Vector]("shap").toArray.sum - first.getAs[Double]("prediction")).abs < 1e-5)
  }

  def tuning(rows: DataFrame, pipeline: Pipeline, folder: String): Unit = {
    val classifier = pipeline.getStages.last.asInstanceOf[Classifier]
    val search = new CrossValidator().setEstimator(pipeline).setEvaluator(new BinaryClassificationEvaluator).setNumFolds(2).setSeed(1)
      .setEstimatorParamMaps(new ParamGridBuilder().addGrid(classifier.maxDepth, Array(1, 3)).build())
    val (inARow, inParallel) = (search.fit(rows), search.setParallelism(2).fit(rows))
    assert(inARow.avgMetrics.sameElements(inParallel.avgMetrics) && inARow.avgMetrics(1) > 0.999)
    inParallel.save(s"$folder/search")
    val loaded = CrossValidatorModel.load(s"$folder/search")
    assert(column(loaded.transform(rows), "probability") == column(inARow.transform(rows), "probability"))
    assert(column(loaded.transform(rows), "prediction") == column(rows, "label"))
    assert(loaded.bestModel.asInstanceOf[PipelineModel].stages.last.asInstanceOf[ClassifierModel].trees.rounds == 5)
    val saved = loaded.getEstimator.asInstanceOf[Pipeline].getStages.last.asInstanceOf[Classifier]
    assert(saved.getOrDefault(saved.numWorkers) == 2)
  }

  def tasks(frame: DataFrame, classifier: Classifier, ranker: Ranker): Unit = {
    val wide = udf((id: Long) => Vectors.sparse(100, Array((id % 3).toInt * 40), Array(1.0)))
    val three = frame.select(wide(col("id")).as("features"), (col("id") % 3).as("label"), (col("id") > 800).as("late"))
    val words = classifier.getOrDefault(classifier.parameters) :+ "early_stopping_rounds=2"
    val found = classifier.setValidationIndicatorCol("late").setParameters(words).fit(three).transform(three)
    assert(found.where("prediction != label").isEmpty && found.head().getAs[Vector]("probability").size == 3)

    val queries = frame.withColumn("group", (col("id") % 30).cast("string")).withColumn("label", (col("id") % 7 === 0).cast("int"))
    val scores = ranker.fit(queries).transform(queries)
    assert(scores.selectExpr("min(if(label = 1, prediction, null)) > max(if(label = 0, prediction, null))").head().getBoolean(0))
  }

  def errors(frame: DataFrame, regressor: Regressor): Unit = {
    refuses("finite label")(regressor.fit(frame.withColumn("label", when(col("id") =!= 5, col("label")))))
    refuses("null for its features")(regressor.fit(frame.withColumn("features", when(col("id") =!= 5, col("features")))))
    refuses("exists already")(regressor.fit(frame.withColumn("prediction", lit(1))))
    refuses("did you mean max_bin")(regressor.setDevice("cpu").setParameters(Array("max_bins=3")).fit(frame))
  }
}
