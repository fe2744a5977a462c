"""A sheet of paper that is drawn on in millimetres from its bottom left corner, and saved at its true size."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from numpy.typing import ArrayLike
from PIL.Image import Resampling, fromarray

from app.formats.sheets.sheet import MM_IN_INCH
from app.geometry.arrays import Floats, Image

DPI = 200
INK = "#14181d"
_POINTS_IN_MM = 72 / MM_IN_INCH
_LEADING = 1.4
# matplotlib brings the first. The others are the systems' own, for names in Chinese, Japanese and Korean.
_WANTED_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
_FONTS = [name for name in _WANTED_FONTS if name in fontManager.get_font_names()]


class Paper:
    def __init__(self, width_mm: float, height_mm: float) -> None:
        self._px_in_mm = DPI / MM_IN_INCH
        self._size_px = round(width_mm * self._px_in_mm), round(height_mm * self._px_in_mm)
        self._figure = Figure(figsize=(self._size_px[0] / DPI, self._size_px[1] / DPI), dpi=DPI)
        self._canvas = FigureCanvasAgg(self._figure)
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        self._axes.set(xlim=(0, self._size_px[0] / self._px_in_mm), ylim=(0, self._size_px[1] / self._px_in_mm))
        self._axes.set_axis_off()

    def picture(self, picture: Image, low_mm: Floats, high_mm: Floats) -> None:
        left, bottom, right, top = np.round(np.r_[low_mm, high_mm] * self._px_in_mm).astype(int)
        resized = fromarray(picture).resize((right - left, top - bottom), Resampling.BICUBIC)
        self._figure.figimage(np.asarray(resized), left, bottom, zorder=-1)

    def lines(self, lines: Iterable[ArrayLike], width_mm: float, colour: str = INK, dashes: Any = "solid") -> None:
        style: dict[str, Any] = {"linewidths": width_mm * _POINTS_IN_MM, "colors": colour, "linestyles": [dashes]}
        self._axes.add_collection(LineCollection(list(lines), joinstyle="round", **style), autolim=False)

    def area(self, polygon: shapely.Polygon, fill: str = "none", edge: str = INK, hatch: str | None = None) -> None:
        rings = shapely.get_rings(shapely.orient_polygons(polygon))
        outline = Outline.make_compound_path(*(Outline(shapely.get_coordinates(ring), closed=True) for ring in rings))
        patch = PathPatch(outline, facecolor=fill, edgecolor=edge, hatch=hatch, linewidth=0.4, hatch_linewidth=0.35)
        self._axes.add_artist(patch)

    def text(self, at_mm: Sequence[float] | Floats, text: str, size_mm: float, **style: Any) -> None:
        style = {"color": INK, "ha": "center", "va": "center_baseline", **style}
        self._axes.text(
            at_mm[0], at_mm[1], text, size=size_mm * _POINTS_IN_MM, family=_FONTS, parse_math=False, **style
        )

    def paragraph(
        self, left_mm: float, top_mm: float, width_mm: float, text: str, size_mm: float, **style: Any
    ) -> float:
        """Gives the height at which it ends."""
        for line in self.wrapped(text, width_mm, size_mm, style.get("weight", "normal")):
            self.text((left_mm, top_mm - size_mm), line, size_mm, ha="left", va="baseline", **style)
            top_mm -= _LEADING * size_mm
        return top_mm

    def wrapped(self, text: str, width_mm: float, size_mm: float, weight: str = "normal") -> list[str]:
        """Breaks at a space where there is one, and otherwise anywhere."""
        font = FontProperties(family=_FONTS, weight=weight, size=size_mm * _POINTS_IN_MM)
        measure = self._canvas.get_renderer().get_text_width_height_descent
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of letters that no font has.
            widths_px = {char: measure(f"|{char}|", font, False)[0] - measure("||", font, False)[0] for char in {*text}}
        lines = [""]
        for char in text:
            if char != " " and sum(widths_px[each] for each in lines[-1] + char) > width_mm * self._px_in_mm:
                kept, space, moved = lines[-1].rpartition(" ")
                lines[-1:] = [kept, moved] if space else [moved, ""]
            lines[-1] += char
        return lines

    def save(self, path: Path) -> None:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._canvas.draw()
        drawn = fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        drawn.save(path, dpi=(DPI, DPI), compress_level=3)
