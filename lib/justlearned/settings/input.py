"""How logs are read."""

from justlearned.settings.section import Section


class InputSettings(Section):
    kc_model: str | None = None
    """The KC model to use, where the log holds several."""
    keep: tuple[str, ...] = ()
    """Columns of the log to carry through to `steps`."""
