package hedgerow;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/** Rows, which are copied out of Java's heap as they are added. They are all dense or all sparse. NaN is missing. */
public final class Table implements AutoCloseable {
  private static final class Cells {
    final int type;
    final long handle;
    long count;

    Cells(int type) {
      this.type = type;
      handle = Native.newCells(type);
    }
  }

  private static final String VALUES = " values", OFFSETS = " offsets", INDICES = " indices"; // beside the targets

  private final int columns;
  private final Map<Integer, byte[]> lists = new HashMap<>();
  private Map<String, Cells> parts = new HashMap<>();
  private byte[] names;
  private long rows;

  public Table(int columns) {
    require(columns > 0, "a table needs a feature");
    this.columns = columns;
  }

  /** Where a model has names too, its features are found by those. */
  public synchronized Table names(List<String> features) {
    names = Native.texts(features);
    return this;
  }

  /** Makes a feature categorical: its values are places in this list, from 0. */
  public synchronized Table categories(int feature, List<String> names) {
    lists.put(feature, Native.texts(names));
    return this;
  }

  /** Likewise the labels. The model keeps these names. */
  public Table classes(List<String> names) {
    return categories(-1, names);
  }

  /** Adds any number of whole rows, one after another. */
  public Table addDense(float[] cells) {
    return addDense(cells, cells.length, Native.FLOAT32);
  }

  public Table addDense(double[] cells) {
    return addDense(cells, cells.length, Native.FLOAT64);
  }

  /** Adds one row. What it leaves out is zero, unless the parameter `absent` says otherwise. */
  public synchronized Table addSparse(int[] indices, double[] values) {
    require(indices.length == values.length, "a sparse row needs an index for each value");
    require(rows == 0 || parts().containsKey(OFFSETS), "the table's rows are dense");
    long end = append(VALUES, values, values.length, Native.FLOAT64);
    append(INDICES, indices, indices.length, Native.INT32);
    long[] offsets = rows++ == 0 ? new long[] {0, end} : new long[] {end};
    append(OFFSETS, offsets, offsets.length, Native.INT64);
    return this;
  }

  /** Adds to the "labels", "weights", "upper_labels" or "base_margin", row by row. */
  public synchronized Table addTargets(String target, double... values) {
    append(target, values, values.length, Native.FLOAT64);
    return this;
  }

  /** Adds to the "groups" or "row_ids". */
  public synchronized Table addIds(String target, long... ids) {
    append(target, ids, ids.length, Native.INT64);
    return this;
  }

  public synchronized long rows() {
    return rows;
  }

  @Override
  public synchronized void close() {
    if (parts != null)
      parts.values().forEach(cells -> Native.freeCells(cells.handle));
    parts = null;
  }

  /** Lends the C interface's handle. The table cannot change meanwhile. */
  synchronized<T> T lend(LongFunction<T> use) {
    long values = parts().computeIfAbsent(VALUES, none -> new Cells(Native.FLOAT64)).handle;
    boolean sparse = parts.containsKey(OFFSETS);
    long data =
        Native.newData(columns, values, sparse ? parts.get(OFFSETS).handle : 0, sparse ? parts.get(INDICES).handle : 0);
    try {
      if (names != null)
        Native.setNames(data, names);
      lists.forEach((feature, list) -> Native.setCategories(data, feature, list));
      parts.forEach((target, cells) -> {
        boolean isWide = rows > 0 && cells.count > 0 && cells.count % rows == 0;
        if (!target.startsWith(" "))
          Native.setTarget(data, Native.text(target), cells.handle, isWide ? cells.count / rows : 1);
      });
      return use.apply(data);
    } finally {
      Native.freeData(data);
    }
  }

  private synchronized Table addDense(Object cells, int count, int type) {
    require(count % columns == 0, count + " values are not whole rows of " + columns);
    require(!parts().containsKey(OFFSETS), "the table's rows are sparse");
    rows = append(VALUES, cells, count, type) / columns;
    return this;
  }

  /** Returns how many numbers the part now has. */
  private long append(String part, Object array, int count, int type) {
    Cells cells = parts().computeIfAbsent(part, none -> new Cells(type));
    require(cells.type == type, "the " + part.strip() + " must all be of one type");
    Native.append(cells.handle, array);
    return cells.count += count;
  }

  private Map<String, Cells> parts() {
    if (parts == null)
      throw new IllegalStateException("the table is closed");
    return parts;
  }

  private static void require(boolean holds, String message) {
    if (!holds)
      throw new IllegalArgumentException(message);
  }
}
