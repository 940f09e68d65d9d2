"""How learning curves are measured."""

from typing import Literal

from pydantic import Field

from justlearned.settings.section import Section


class CurveSettings(Section):
    source: Literal["p_j", "label"] = "p_j"
    """What a curve is made of: the detector's score, or the label, which ends earlier."""
    min_opportunities: int = Field(default=6, ge=2)
    """A curve with fewer points gets no spikiness and no shape."""
    max_opportunities: int = Field(default=20, ge=2)
    """Spikiness and shape are measured on at most this many first points."""
    mastery: float = Field(default=0.95, gt=0, le=1)
    """A KC counts as mastered once `p_known_after` reaches this."""
    peak_share: float = Field(default=0.5, gt=0, le=1)
    """A peak reaches at least this share of the curve's highest point."""
    dip_share: float = Field(default=0.5, gt=0, lt=1)
    """Between two peaks, the curve falls to this share of the lower one, or less."""
    level_share: float = Field(default=0.75, gt=0, le=1)
    """A point is level with the top from this share of it. A constant curve has no others."""
    plateau_length: int = Field(default=3, ge=2)
    """A plateau has at least this many points in a row that are level with the top."""
    close_distance: int = Field(default=3, ge=2)
    """The two highest peaks are close if they are at most this many opportunities apart."""
