"""How features are computed and the detector is trained."""

from datetime import time
from typing import Literal, Self

from pydantic import Field, model_validator

from justlearned.settings.section import Section


class FeatureSettings(Section):
    school_starts: time = time(7)
    """When school hours start, Monday to Friday, on the school's clock."""
    school_ends: time = time(15)
    """When school hours end."""

    @model_validator(mode="after")
    def _school_day_has_length(self) -> Self:
        if self.school_starts >= self.school_ends:
            raise ValueError("school_starts must be before school_ends")
        return self


class DetectorSettings(Section):
    model: Literal["enhanced", "paper", "boosted"] = "enhanced"
    """The model behind `p_j`. `boosted` is MLlib's boosted trees, and is much slower."""
    folds: int = Field(default=6, ge=2, le=20)
    """How many folds of whole students to cross-validate over."""
    seed: int = Field(default=0, ge=0)
    """Decides the folds and the resampling behind intervals."""
    peak_weight: float = Field(default=0, ge=0, le=1000)
    """Train the model behind `p_j` with each step weighted 1 + this times its label."""
    scale: Literal["linear", "log"] = "linear"
    """Train the model behind `p_j` on the label, or on its logarithm."""
    trees: int = Field(default=40, ge=1, le=1000)
    """How many trees `boosted` grows."""
