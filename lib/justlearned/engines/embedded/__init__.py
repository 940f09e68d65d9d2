"""Sail, which runs PySpark code inside this process, with no Java."""
