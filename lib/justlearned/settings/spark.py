"""Which engine runs, and how a local one is started. A session of someone else's never changes."""

import os
from typing import Literal

import psutil
from pydantic import Field

from justlearned.settings.section import Section


class SparkSettings(Section):
    engine: Literal["auto", "embedded", "spark"] = "auto"
    """`auto` runs embedded, with no Java, unless something [needs Spark](engines.md)."""
    memory: str | None = Field(default=None, pattern=r"^[1-9]\d*[mMgG]$")
    """Spark's heap, or the embedded engine's pool, such as `4g`. Unset, 40% of the machine's."""
    cores: int | None = Field(default=None, ge=1)
    """How many cores to use. Unset, all of them."""
    jars: tuple[str, ...] = ()
    """Local copies of Delta's jars, for machines that cannot reach Maven Central."""

    @property
    def n_cores(self) -> int:
        return self.cores or os.cpu_count() or 1

    @property
    def memory_mb(self) -> int:
        if self.memory:
            return int(self.memory[:-1]) * (1024 if self.memory[-1] in "gG" else 1)
        return max(1024, int(0.4 * psutil.virtual_memory().total) >> 20)
