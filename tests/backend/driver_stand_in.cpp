// An empty libcuda.so.1. It is linked so that it stays mapped once loaded, which lets a test see that it was.
