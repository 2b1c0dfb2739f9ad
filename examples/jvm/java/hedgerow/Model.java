package hedgerow;

import java.io.IOException;
import java.io.Serializable;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;

/** Trained trees. They never change, so any number of threads may use them. */
public final class Model implements Serializable {
  private static final long serialVersionUID = 1;

  /** What a prediction gives: values, margins, each tree's node, SHAP values, or their interactions. */
  public enum Output { VALUE, MARGIN, LEAF, CONTRIBS, INTERACTIONS }

  private record Saved(byte[] bytes) implements Serializable {
    private Object readResolve() {
      return fromBytes(bytes);
    }
  }

  private final transient long handle;
  private final transient List<String> description;
  private final transient Map<List<String>, Long> predictors; // by their parameters

  Model(long handle) {
    Map<List<String>, Long> opened = new ConcurrentHashMap<>();
    Native.CLEANER.register(this, () -> {
      opened.values().forEach(Native::freePredictor);
      Native.freeModel(handle);
    });
    this.handle = handle;
    predictors = opened;
    description = lend(model -> Native.texts(Native.describe(model)));
  }

  /** Takes XGBoost's JSON or UBJSON. */
  public static Model fromBytes(byte[] bytes) {
    return new Model(Native.readModel(Objects.requireNonNull(bytes)));
  }

  public static Model load(Path path) throws IOException {
    return fromBytes(Files.readAllBytes(path));
  }

  /** As UBJSON. */
  public byte[] toBytes() {
    return lend(Native::modelBytes);
  }

  /** Writes UBJSON if the name ends in .ubj, and otherwise JSON. A failure leaves an existing file as it was. */
  public void save(Path path) {
    lend(model -> {
      Native.saveModel(model, Native.text(path.toString()));
      return path;
    });
  }

  public String objective() {
    return description.get(0);
  }

  public int rounds() {
    return count(1);
  }

  public int features() {
    return count(2);
  }

  public int outputs() {
    return count(3);
  }

  /** This and the next are empty if there are no names. */
  public List<String> classes() {
    return description.subList(5, 5 + count(4));
  }

  public List<String> featureNames() {
    return description.subList(5 + count(4), description.size());
  }

  /** A number for each feature. The kind is "total_gain", "gain", "cover", "total_cover" or "weight". */
  public double[] importance(String kind) {
    return lend(model -> {
      double[] scores = new double[features()];
      Native.importance(model, Native.text(kind), scores);
      return scores;
    });
  }

  public float[] predict(Table rows) {
    return predict(rows, Output.VALUE, Map.of());
  }

  /** Gives each row's numbers in turn. The parameters are "device", "nthread" and "absent". */
  public float[] predict(Table rows, Output output, Map<String, ?> parameters) {
    byte[] kind = Native.text(output.name().toLowerCase(Locale.ROOT));
    return lend(model -> {
      long predictor = predictors.computeIfAbsent(
          Native.words(parameters), words -> Native.newPredictor(model, Native.texts(words)));
      return rows.lend(data -> Native.predict(predictor, data, rows.rows(), kind));
    });
  }

  /** The handle is not freed while it is lent. */
  <T> T lend(LongFunction<T> use) {
    try {
      return use.apply(handle);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private int count(int place) {
    return Integer.parseInt(description.get(place));
  }

  private Object writeReplace() {
    return new Saved(toBytes());
  }
}
