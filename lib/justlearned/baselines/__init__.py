"""The logistic models that BKT is customarily compared with."""
