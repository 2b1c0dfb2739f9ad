import hedgerow.Booster;
import hedgerow.HedgerowException;
import hedgerow.Model;
import hedgerow.Table;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** The Java classes, on the device that is its argument. Run it with assertions on. */
public final class JavaTest {
  static final List<String> SHOPS = List.of("a", "b", "\uD83C\uDF33");

  static double label(int row) {
    return (row % 3 == 2 ? 3 : 0) + (row % 7 == 0 ? 1 : 0);
  }

  static Table rows(int first, int end, boolean sparse) {
    Table table = new Table(2).names(List.of("shop", "gr\u00f6\u00dfe")).categories(0, SHOPS);
    for (int row = first; row < end; ++row) {
      double[] cells = {row % 3, row % 7 == 0 ? Double.NaN : row % 5};
      int[] stored = IntStream.range(0, 2).filter(at -> cells[at] != 0).toArray();
      if (sparse)
        table.addSparse(stored, Arrays.stream(stored).mapToDouble(at -> cells[at]).toArray());
      if (!sparse)
        table.addDense(cells);
      table.addTargets("labels", label(row));
    }
    return table;
  }

  static void refuses(Class<?> kind, String words, Callable<?> call) {
    try {
      call.call();
    } catch (Exception error) {
      assert kind.isInstance(error) && error.getMessage().contains(words) : error;
      return;
    }
    throw new AssertionError("no error about " + words);
  }

  static List<Model> onTwoRanks(String device) throws Exception {
    byte[][] given = new byte[2][];
    CyclicBarrier all = new CyclicBarrier(2);
    record Rank(int rank, int size, byte[][] given, CyclicBarrier all) implements Booster.Ranks {
      public byte[] allGather(byte[] mine) throws Exception {
        given[rank] = mine;
        all.await();
        byte[] both = ByteBuffer.allocate(2 * mine.length).put(given[0]).put(given[1]).array();
        all.await();
        return both;
      }
    }
    var parameters = Map.of("num_round", 30, "device", device, "collective", device.equals("cpu") ? "auto" : "staged");
    var threads = Executors.newFixedThreadPool(2);
    var fits = IntStream.range(0, 2)
                   .mapToObj(rank -> threads.submit(() -> {
                     try (Booster booster = new Booster(parameters, null, new Rank(rank, 2, given, all));
                         Table share = rows(0, 600 * rank, false)) {
                       return booster.fit(share);
                     }
                   }))
                   .toList();
    threads.shutdown();
    return List.of(fits.get(0).get(), fits.get(1).get());
  }

  public static void main(String[] arguments) throws Exception {
    String device = arguments[0];
    try (Booster booster = new Booster(Map.of("num_round", 30, "device", device)); Table dense = rows(0, 600, false);
        Table sparse = rows(0, 600, true)) {
      Model model = booster.fit(dense);
      float[] values = model.predict(dense, Model.Output.VALUE, Map.of("device", device));
      for (int row = 0; row < 600; ++row) assert Math.abs(values[row] - label(row)) < 0.01;
      assert Arrays.equals(booster.fit(sparse).toBytes(), model.toBytes());
      assert Arrays.equals(model.predict(sparse), values);
      assert model.featureNames().get(1).equals("gr\u00f6\u00dfe") && model.rounds() == 30 && model.classes().isEmpty();
      assert model.importance("total_gain")[0] > model.importance("total_gain")[1];
      float[] shap = model.predict(dense, Model.Output.CONTRIBS, Map.of("device", device));
      assert Math.abs(shap[6] + shap[7] + shap[8] - values[2]) < 1e-4;
      for (Model ofRank : onTwoRanks(device)) assert Arrays.equals(ofRank.toBytes(), model.toBytes());

      Path file = Files.createTempFile("model", ".json");
      model.save(file);
      assert Files.readString(file).startsWith("{") && Arrays.equals(Model.load(file).toBytes(), model.toBytes());
      Files.delete(file);
      var saved = new ByteArrayOutputStream();
      new ObjectOutputStream(saved).writeObject(model);
      Model read = (Model) new ObjectInputStream(new ByteArrayInputStream(saved.toByteArray())).readObject();
      assert Arrays.equals(read.predict(dense), values);

      List<Double> scores = new ArrayList<>();
      Model first =
          booster.listener((rounds, latest) -> scores.add(latest.get("valid_rmse")) && rounds == 20).fit(dense, sparse);
      assert scores.size() == 20 && scores.get(19) < scores.get(0);
      try (Booster more = new Booster(Map.of("num_round", 10, "device", device), first, null)) {
        assert Arrays.equals(more.fit(dense).toBytes(), model.toBytes());
        Thread.currentThread().interrupt();
        assert more.fit(dense).rounds() == 21 && Thread.interrupted();
      }

      refuses(ArithmeticException.class, "zero",
          () -> booster.listener((rounds, latest) -> 1 / (rounds - 1) > 0).fit(dense));
      refuses(HedgerowException.class, "did you mean max_depth", () -> new Booster(Map.of("max_dept", 3)));
      refuses(HedgerowException.class, "600 rows but 601 labels", () -> booster.fit(dense.addTargets("labels", 1)));
      Table classed =
          new Table(1).addDense(new float[] {0, 1}).addTargets("labels", 0, 1).classes(List.of("no", "yes"));
      refuses(HedgerowException.class, "give objective=binary:logistic", () -> booster.fit(classed));
      new Booster(Map.of("monotone_constraints", new int[] {1, 0})).close();
      refuses(IllegalArgumentException.class, "whole rows", () -> dense.addDense(new double[3]));
      refuses(IllegalArgumentException.class, "sparse", () -> sparse.addDense(new double[2]));
    }
  }
}
