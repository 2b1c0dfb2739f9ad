package hedgerow;

/** What the library has refused, or failed to do. */
public final class HedgerowException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Wrong input; a device that failed or ran out of memory; another rank that failed; or anything else. */
  public enum Kind { INPUT, DEVICE, COLLECTIVE, OTHER }

  private final Kind kind;

  HedgerowException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }
}
