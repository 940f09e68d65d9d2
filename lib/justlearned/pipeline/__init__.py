"""Runs the stages in order, between the logs and the tables. Start with analysis.py."""
