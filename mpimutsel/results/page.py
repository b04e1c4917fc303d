"""Saving figures, and filling the templates of self-contained pages."""

import base64
import gc
import io
import math
from pathlib import Path
from typing import Any, cast

import jinja2
from markupsafe import Markup
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from mpimutsel.results.figures.canvas import WIDTH, Plot
from mpimutsel.results.predictive import stated_p_value
from mpimutsel.results.tables import as_text
from mpimutsel.store.files import make_folder, replacing, write_text

_DOTS_PER_INCH = 250


def publish(plot: Plot, folder: Path, name: str) -> Markup:
    """Save a plot as figures/NAME.pdf beside its table, and return it as HTML."""
    figures = make_folder(folder / "figures")
    write_text(figures / f"{name}.tsv", as_text(plot.table))
    with replacing(figures / f"{name}.pdf") as aside, PdfPages(aside, metadata={"CreationDate": None}) as pdf:
        for page in plot.pages:
            pdf.savefig(page)
    embed = _as_image if plot.is_dense else _as_drawing
    frame = Markup('<div class="plot" style="width: {:.1%}">{}</div>')
    return Markup().join(frame.format(page.get_figwidth() / WIDTH, embed(page)) for page in plot.pages)


def write_page(folder: Path, template: str, **content: Any) -> Path:
    """The page takes its template's name."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mpimutsel.results"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = _number
    templates.filters["stated_p_value"] = stated_p_value
    write_text(folder / template, templates.get_template(template).render(content))
    return folder / template


def _as_drawing(figure: Figure) -> Markup:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    text = svg.getvalue()
    # matplotlib has escaped the text inside.
    return Markup(text[text.index("<svg") :])


def _as_image(figure: Figure) -> Markup:
    png = base64.b64encode(as_png(figure, _DOTS_PER_INCH)).decode()
    # Its labels would keep the pixels alive, and a long gene has many pages.
    figure.clear()
    gc.collect()
    return Markup('<img alt="Sequence logos" src="data:image/png;base64,{}">').format(png)


def as_png(figure: Figure, dots_per_inch: int) -> bytes:
    """With a palette, the file is a quarter of the size and sooner written."""
    figure.set_dpi(dots_per_inch)
    width, height = map(int, figure.bbox.size)
    renderer, png = RendererAgg(width, height, dots_per_inch), io.BytesIO()
    figure.draw(renderer)
    pixels = Image.frombuffer("RGBA", (width, height), cast(bytes, renderer.buffer_rgba()))
    image = pixels.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # A palette holds averages, which would turn the background grey.
    image.putpalette([255 if level > 250 else level for level in image.getpalette() or []])
    image.save(png, "png")
    return png.getvalue()


def _number(value: float | None, layout: str = "") -> str:
    """By default three significant digits, or the whole number."""
    if value is None or not math.isfinite(value):
        return "\N{EN DASH}"
    text = format(value, layout or (",.0f" if abs(value) >= 99.95 else "#.3g" if value else ".0f"))
    return text.replace("-", "\N{MINUS SIGN}")
