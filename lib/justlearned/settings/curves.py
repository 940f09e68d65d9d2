"""How learning curves are measured."""

from justlearned.settings.section import Section


class CurveSettings(Section):
    min_opportunities: int = 6
    """Shorter curves get no spikiness."""
