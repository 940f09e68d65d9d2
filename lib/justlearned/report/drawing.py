"""What every chart shares: its look, its sentence, and how it becomes a picture."""

import warnings
from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from justlearned.errors import JustLearnedError
from justlearned.text import printable

BLUE, ORANGE, GREEN, GREY, PALE, INK = (
    "#1f63b5", "#d9730d", "#1b8a6b", "#7b8591", "#e4e8ec", "#27303a",
)  # fmt: skip
WIDTH = 4.9
"""In inches: narrow enough that the text can be read when the chart fills a phone."""


class NothingToDraw(JustLearnedError):
    """The run has no data for a chart."""


class Chart(Figure):
    """A matplotlib figure with a heading, and a sentence on how to read it."""

    def __init__(self, heading: str, reading: str, height: float = 3.3) -> None:
        super().__init__(figsize=(WIDTH, height), layout="constrained")
        self.heading, self.reading = heading, reading

    def panel(self, x: str, y: str, *place: Any, grid: Any = "y") -> Axes:
        axes: Axes = self.add_subplot(*(place or (1, 1, 1)))
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(which="both", color=GREY, labelcolor=INK)
        axes.grid(axis=grid, color=PALE)
        axes.set_axisbelow(True)
        axes.set_xlabel(x, color=INK)
        axes.set_ylabel(y, color=INK)
        return axes

    def key(self, columns: int) -> None:
        self.legend(
            loc="outside upper center", ncols=columns, frameon=False, fontsize=9, columnspacing=1.2
        )

    def svg(self) -> bytes:
        """With text left as text, so that the reader's fonts draw any script."""
        picture = BytesIO()
        style: Any = {"svg.fonttype": "none", "svg.hashsalt": "justlearned"}
        with rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            dpi = self.dpi  # `savefig` would restore it, but would draw everything twice
            canvas: Any = FigureCanvasSVG(self)
            canvas.print_svg(picture, metadata={"Date": None, "Creator": None})
            self.dpi = dpi
        return picture.getvalue()

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


def literal(name: str, longest: int) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return printable(name, longest).replace("$", r"\$")
