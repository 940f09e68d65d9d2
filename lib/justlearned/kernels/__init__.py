"""The numerical core: arrays in, arrays out. No Spark and no pandas."""
