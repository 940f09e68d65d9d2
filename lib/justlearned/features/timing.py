"""The rules for durations, shared by the batch job and the live detector."""

LONGEST_SECONDS = 600
"""Longer durations are absences, not work, and count as missing."""

FEWEST_TIMED_ACTIONS = 5
"""A problem step with fewer is compared with its KC's norm instead of its own."""

LEAST_SD = 1e-9
"""Equal times can leave an SD of rounding error in place of 0. They give no z-score."""
