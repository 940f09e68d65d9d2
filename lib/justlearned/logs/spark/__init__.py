"""Feeds the reader from Spark, and checks what it gives."""
