"""Bayesian Knowledge Tracing on pandas frames: what Spark's UDFs call, and what needs no Spark."""

from justlearned.bkt.local import fit_bkt, fit_bkt_tables, predict_bkt

__all__ = ["fit_bkt", "fit_bkt_tables", "predict_bkt"]
