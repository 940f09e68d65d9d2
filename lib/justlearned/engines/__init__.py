"""All that differs between Spark and the embedded engine. Both run the same DataFrame code."""
