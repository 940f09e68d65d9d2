"""Rolls transactions up into steps."""

from justlearned.stages.steps.roll_up import find_steps

__all__ = ["find_steps"]
