"""Simulated tutor logs of any size, with the truth behind them. Needs no Spark."""

from justlearned.settings.world import World
from justlearned.simulation.log import SimulatedLog, simulate

__all__ = ["SimulatedLog", "World", "simulate"]
