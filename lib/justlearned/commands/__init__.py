"""One module per command. Each imports pyspark only when it runs."""
