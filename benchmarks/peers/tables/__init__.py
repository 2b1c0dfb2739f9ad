"""The tables that the benchmarks train on."""
