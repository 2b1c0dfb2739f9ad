"""What runs a fit on Dask and on Spark."""
