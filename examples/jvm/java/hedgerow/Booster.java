package hedgerow;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** An open device with its parameters, which trains models. */
public final class Booster implements AutoCloseable {
  /** Processes or threads that train one model, each on its own rows. */
  public interface Ranks {
    int rank();
    int size();

    /** Every rank's bytes, end to end in rank order. All give as many. It must fail if another rank has gone. */
    byte[] allGather(byte[] mine) throws Exception;

    /** If it is not empty, allGather serves only to meet, and the ranks then talk by Gloo, each on its own address. */
    default String address() {
      return "";
    }
  }

  /** Is told the rounds so far and their scores, by names such as "valid_rmse". It returns true to stop. */
  public interface Listener {
    boolean afterRound(long rounds, Map<String, Double> scores) throws Exception;
  }

  /** What the library calls. An exception must not pass through it, and so waits until it returns. */
  private static final class Hooks {
    Ranks ranks;
    Listener listener = (rounds, scores) -> false;
    Throwable failure;

    byte[] allGather(byte[] mine) {
      try {
        byte[] all = ranks.allGather(mine);
        if (all.length == (long) mine.length * ranks.size())
          return all;
        failure = new IllegalStateException("allGather gave " + all.length + " bytes for " + mine.length);
      } catch (Throwable error) {
        failure = error;
      }
      return null;
    }

    boolean afterRound(long rounds, byte[] names, double[] values) {
      try {
        Map<String, Double> scores = new LinkedHashMap<>();
        for (String name : Native.texts(names)) scores.put(name, values[scores.size()]);
        return listener.afterRound(rounds, scores) || Thread.currentThread().isInterrupted();
      } catch (Throwable error) {
        failure = error;
        return true;
      }
    }
  }

  private final Hooks hooks = new Hooks();
  private long handle = Native.newBooster(hooks);
  private boolean fitting;

  /** The parameters have XGBoost's names, such as "num_round", "max_depth" and "device". */
  public Booster(Map<String, ?> parameters) {
    this(parameters, null, null);
  }

  /** With a model to add rounds to, and other ranks to train with. Either may be null. */
  public Booster(Map<String, ?> parameters, Model from, Ranks ranks) {
    hooks.ranks = ranks;
    try {
      byte[] words = Native.texts(Native.words(parameters)),
             address = Native.text(ranks == null ? "" : ranks.address());
      int rank = ranks == null ? 0 : ranks.rank(), size = ranks == null ? 1 : ranks.size();
      LongFunction<Booster> open = model -> {
        Native.open(handle, words, model, rank, size, address);
        return this;
      };
      withHooks(() -> from == null ? open.apply(0) : from.lend(open));
    } catch (RuntimeException | Error error) {
      close();
      throw error;
    }
  }

  public synchronized Booster listener(Listener listener) {
    hooks.listener = listener;
    return this;
  }

  /** If the thread is interrupted, it gives the rounds that have finished, and the thread stays interrupted. */
  public synchronized Model fit(Table training, Table... validation) {
    if (handle == 0)
      throw new IllegalStateException("the booster is closed");
    List<Table> tables = new ArrayList<>(List.of(validation));
    tables.add(0, training);
    return withHooks(() -> fit(tables, new long[tables.size()], 0));
  }

  @Override
  public synchronized void close() {
    if (fitting)
      throw new IllegalStateException("a listener cannot close its booster");
    if (handle != 0)
      Native.freeBooster(handle);
    handle = 0;
  }

  private Model fit(List<Table> tables, long[] sets, int lent) {
    if (lent == sets.length)
      return new Model(Native.fit(handle, sets));
    return tables.get(lent).lend(data -> {
      sets[lent] = data;
      return fit(tables, sets, lent + 1);
    });
  }

  private <T> T withHooks(Supplier<T> call) {
    hooks.failure = null;
    fitting = true;
    try {
      T result = call.get();
      if (hooks.failure == null)
        return result;
    } catch (HedgerowException error) {
      if (hooks.failure == null)
        throw error;
    } finally {
      fitting = false;
    }
    if (hooks.failure instanceof Error error)
      throw error;
    throw hooks.failure instanceof RuntimeException error ? error : new IllegalStateException(hooks.failure);
  }
}
