"""Self-contained HTML pages from the templates, with everything escaped."""

import base64
import io
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from models import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def svg(figure: "Figure") -> bytes:
    """A figure as SVG. Artists drawn with ``rasterized=True`` are embedded as pixels, to keep it small."""
    from matplotlib import rc_context

    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "litbayes"}):
        figure.savefig(buffer, format="svg", dpi=130, metadata={"Date": None})
    return buffer.getvalue()


def _data_uri(figure: "Figure | bytes") -> str:
    drawing = figure if isinstance(figure, bytes) else svg(figure)
    return "data:image/svg+xml;base64," + base64.b64encode(drawing).decode()


def cell(value: object) -> str:
    """A table cell: numbers to three significant digits, and nothing for a missing value."""
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("models.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(data_uri=_data_uri, cell=cell)
    environment.globals["version"] = __version__
    return environment


def render(template: str, **content: Any) -> str:
    """Fill one of ``report/templates``."""
    return _environment().get_template(template).render(**content)
