"""Apache Spark with Delta Lake, on this machine or on a cluster."""
