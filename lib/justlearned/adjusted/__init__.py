"""The adjusted model, which allows for problem difficulty and student ability. Needs no Spark."""
