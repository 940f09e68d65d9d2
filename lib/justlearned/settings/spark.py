"""How a local Spark is started. A session that someone else made is never changed."""

from pydantic import Field

from justlearned.settings.section import Section


class SparkSettings(Section):
    memory: str | None = Field(default=None, pattern=r"^[1-9]\d*[mMgG]$")
    """The JVM's heap, such as `4g`. Unset, it is 40% of the machine's memory."""
    cores: int | None = Field(default=None, ge=1)
    """How many cores to use. Unset, all of them."""
    jars: tuple[str, ...] = ()
    """Local copies of Delta's jars, for machines that cannot reach Maven Central."""
