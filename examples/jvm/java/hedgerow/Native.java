package hedgerow;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The C interface, through native/glue.cpp. */
final class Native {
  static final int FLOAT32 = 0, FLOAT64 = 1, INT32 = 2, INT64 = 3;
  static final Cleaner CLEANER = Cleaner.create();

  // The jar holds both libraries. They pass through a folder that only this user can enter.
  static {
    try {
      Path folder = Files.createTempDirectory("hedgerow");
      try {
        for (String name : List.of("libhedgerow.so.1", "libhedgerow_jni.so")) load(name, folder.resolve(name));
      } finally {
        Files.delete(folder);
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private Native() {}

  private static void load(String name, Path file) throws IOException {
    try (InputStream library = Native.class.getResourceAsStream(name)) {
      Files.copy(library, file);
      System.load(file.toAbsolutePath().toString());
    } finally {
      Files.deleteIfExists(file);
    }
  }

  static void fail(int status, byte[] message) {
    throw new HedgerowException(HedgerowException.Kind.values()[status - 1], new String(message, UTF_8));
  }

  static byte[] text(String text) {
    if (text.indexOf('\0') >= 0)
      throw new IllegalArgumentException("a name or a parameter holds a NUL character");
    return text.getBytes(UTF_8);
  }

  /** End to end, each with a zero after it. */
  static byte[] texts(List<String> texts) {
    var all = new ByteArrayOutputStream();
    for (String text : texts) {
      all.writeBytes(text(text));
      all.write(0);
    }
    return all.toByteArray();
  }

  static List<String> texts(byte[] bytes) {
    List<String> pieces = List.of(new String(bytes, UTF_8).split("\0", -1));
    return pieces.subList(0, pieces.size() - 1);
  }

  /** Arrays are written as lists are. */
  private static String textOf(Object value) {
    String listed = Arrays.deepToString(new Object[] {value});
    return listed.substring(1, listed.length() - 1);
  }

  /** As name=value. Several metrics are several words. */
  static List<String> words(Map<String, ?> parameters) {
    return parameters.entrySet()
        .stream()
        .flatMap(entry -> {
          boolean several = entry.getKey().equals("eval_metric") && entry.getValue() instanceof List;
          List<?> values = several ? (List<?>) entry.getValue() : List.of(entry.getValue());
          return values.stream().map(value -> entry.getKey() + "=" + textOf(value));
        })
        .toList();
  }

  static native long newCells(int type);
  static native void append(long cells, Object array);
  static native void freeCells(long cells);

  static native long newData(int columns, long values, long offsets, long indices);
  static native void setTarget(long data, byte[] target, long values, long columns);
  static native void setNames(long data, byte[] names);
  static native void setCategories(long data, int feature, byte[] names);
  static native void freeData(long data);

  static native long newBooster(Object hooks);
  static native void open(long booster, byte[] parameters, long from, int rank, int size, byte[] address);
  static native long fit(long booster, long[] sets);
  static native void freeBooster(long booster);

  static native long readModel(byte[] bytes);
  static native byte[] modelBytes(long model);
  static native void saveModel(long model, byte[] path);
  static native byte[] describe(long model);
  static native void importance(long model, byte[] kind, double[] out);
  static native void freeModel(long model);

  static native long newPredictor(long model, byte[] parameters);
  static native float[] predict(long predictor, long data, long rows, byte[] output);
  static native void freePredictor(long predictor);
}
