"""The look that all plots share."""

import io
from typing import Any

from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
GREY = "#666666"
MARKERS = "os^Dv<>P"


class Plot(Figure):
    """A figure that shows itself in a notebook, which a plain one does only once pyplot is loaded."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def new_figure(
    rows: int = 1, columns: int = 1, *, width: float = 4.8, height: float = 3.6, **sharing: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, outside pyplot so that nothing global changes. Sizes are inches in all."""
    figure = Plot(figsize=(width, height), layout="constrained")
    axes = figure.subplots(rows, columns, **sharing)
    for panel in figure.axes:
        panel.set_prop_cycle(cycler(color=[*COLOURS, GREY]))
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: object) -> str:
    """Users' text for a label, with dollar signs kept from starting a formula."""
    return str(text).replace("$", r"\$")
