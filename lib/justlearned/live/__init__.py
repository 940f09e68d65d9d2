"""Scores one action at a time with a stored model. No Spark and no Java."""
