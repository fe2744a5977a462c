"""A drawing as an A3 sheet, true to its scale when it is printed at 100 %."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from app.formats.sheets.paper import INK, Paper
from app.formats.sheets.sheet import PAPER_MM, Locator, Sheet, TitleBlock, Trace, decimals
from app.geometry.arrays import Floats

_FRAME = shapely.box(10, 10, PAPER_MM[0] - 10, PAPER_MM[1] - 10)
_CENTRE_MM = np.array([170.0, 154.0])
_COLUMN_MM, _EDGE_MM = 328.0, PAPER_MM[0] - 10
_LEFT_MM, _WIDTH_MM = _COLUMN_MM + 5, _EDGE_MM - _COLUMN_MM - 10
_QUIET, _TRACE, _FILLED, _UNMEASURED = "#5b6470", "#b3261e", "#3d5ba9", "#9aa0a8"
_THIN_MM, _OUTLINE_MM, _CUT_MM = 0.18, 0.25, 0.6
_DASHED, _CHAIN = (0, (2.5, 1.2)), (0, (14, 3, 2, 3))
_DIMENSION_OUT_MM = 17.0
_LONGEST_BAR_MM, _LOCATOR_MM = 62.0, 26.0


def write_png(path: Path, sheet: Sheet, block: TitleBlock, number: str) -> None:
    """`number` is its place in the set, as "2 of 8"."""
    paper = Paper(*PAPER_MM)

    def on_paper(points: Floats) -> Floats:
        return _CENTRE_MM + block.mm_per_unit * (points - (sheet.low + sheet.high) / 2)

    _view(paper, sheet, on_paper)
    if block.scale and sheet.span is not None:
        _dimensions(paper, on_paper(sheet.span), on_paper(sheet.low) - _DIMENSION_OUT_MM, block.mm_per_unit)
    paper.lines([shapely.get_coordinates(_FRAME), [(_COLUMN_MM, 10), (_COLUMN_MM, PAPER_MM[1] - 10)]], 0.5)
    top_mm = PAPER_MM[1] - 15
    if sheet.north_rad is not None:
        _north(paper, np.array([_LEFT_MM + _WIDTH_MM / 2, top_mm - 19]), sheet.north_rad)
        top_mm = _rule(paper, top_mm - 39)
    elif sheet.locator:
        _heading(paper, top_mm + 1, "On the plan")
        _locator(paper, np.array([_LEFT_MM + _WIDTH_MM / 2, top_mm - 23]), sheet.locator)
        top_mm = _rule(paper, top_mm - 46)
    top_mm = _heading(paper, _key(paper, top_mm, sheet), "Notes")
    for note in block.notes:
        top_mm = paper.paragraph(_LEFT_MM, top_mm, _WIDTH_MM, note, 2.7) - 1.8
    _title_block(paper, sheet, block, number)
    paper.save(path)


def _view(paper: Paper, sheet: Sheet, on_paper: Callable[[Floats], Floats]) -> None:
    paper.picture(sheet.picture, on_paper(sheet.low), on_paper(sheet.high))
    for polygons, colour, hatch in ((sheet.filled, _FILLED, "xxx"), (sheet.unmeasured, _UNMEASURED, "///")):
        for polygon in polygons:
            paper.area(shapely.transform(polygon, on_paper), edge=colour, hatch=hatch)
    paper.lines(map(on_paper, sheet.outlines), _OUTLINE_MM)
    paper.lines(map(on_paper, sheet.cuts), _CUT_MM)
    paper.lines(map(on_paper, sheet.filled_cuts), _CUT_MM, _FILLED, _DASHED)
    for trace in sheet.traces:
        _trace(paper, trace, on_paper(trace.ends))


def _trace(paper: Paper, trace: Trace, ends_mm: Floats) -> None:
    along = np.sign(ends_mm[1] - ends_mm[0])
    ends_mm = ends_mm + np.outer([-5, 5], along)
    paper.lines([ends_mm], _THIN_MM, _TRACE, _CHAIN)
    for end in ends_mm:
        paper.area(shapely.Polygon([end - 1.6 * along, end + 1.6 * along, end + 3.2 * trace.looks]), _TRACE, _TRACE)
        paper.text(end - 3 * trace.looks, trace.letter, 3.6, color=_TRACE, weight="bold")


def _dimensions(paper: Paper, span_mm: Floats, out_mm: Floats, mm_per_metre: float) -> None:
    """The width under the view and the height to its left, each with lines that lead to what was measured."""
    for along, aside, length_mm in zip(np.eye(2), np.eye(2)[::-1], span_mm[1] - span_mm[0], strict=True):
        feet = span_mm[0] + np.outer([0, length_mm], along)
        ends = feet * along + out_mm * aside
        leads = [[foot - 1.5 * aside, end - 2 * aside] for foot, end in zip(feet, ends, strict=True)]
        paper.lines([*leads, ends + np.outer([-2, 2], along)], _THIN_MM)
        paper.lines([[end - 1.2, end + 1.2] for end in ends], 0.4)
        label = f"{length_mm / mm_per_metre:.{decimals(mm_per_metre)}f} m"
        paper.text(ends.mean(axis=0) + along[::-1] * (-3, 3), label, 3.6, rotation=90 * along[1], va="center")


def _north(paper: Paper, centre_mm: Floats, north_rad: float) -> None:
    ahead = np.array([math.cos(north_rad), math.sin(north_rad)])
    aside = ahead[::-1] * (1, -1)
    paper.area(shapely.Point(centre_mm).buffer(11))
    for side, fill in ((1, INK), (-1, "white")):
        half = np.array([11 * ahead, -8 * ahead + 4.2 * side * aside, -4 * ahead])
        paper.area(shapely.Polygon(centre_mm + half), fill)
    paper.text(centre_mm + 15 * ahead, "N", 4.5, weight="bold")


def _locator(paper: Paper, centre_mm: Floats, locator: Locator) -> None:
    mm_per_unit = _LOCATOR_MM / locator.size.max()
    paper.lines([centre_mm + mm_per_unit * (line - locator.size / 2) for line in locator.outlines], _OUTLINE_MM)
    if cut := locator.cut:
        reach = locator.size.max() / 6  # A cut through the ground alone may lie far off.
        ends = cut.ends.clip(-reach, locator.size + reach)
        _trace(paper, cut, centre_mm + mm_per_unit * (ends - locator.size / 2))
    else:
        tip, aside = centre_mm - locator.looks * (mm_per_unit * locator.size / 2 + 2), locator.looks[::-1]
        paper.area(shapely.Polygon([tip, *(tip - 4 * locator.looks + np.outer([-2, 2], aside))]), _TRACE, _TRACE)


def _key(paper: Paper, top_mm: float, sheet: Sheet) -> float:
    lines: list[tuple[tuple[Any, ...], str, tuple[Any, ...]]] = [
        (sheet.outlines, "Outline", (_OUTLINE_MM,)),
        (sheet.cuts, "Measured surface, cut", (_CUT_MM,)),
        (sheet.filled_cuts, "Filled surface, cut: a guess", (_CUT_MM, _FILLED, _DASHED)),
        (sheet.traces, "Section, seen as the arrows point", (_THIN_MM, _TRACE, _CHAIN)),
    ]
    areas = [
        (sheet.filled, "Filled surface: a guess", _FILLED, "xxx"),
        (sheet.unmeasured, "Not measured: the inside, or a gap", _UNMEASURED, "///"),
    ]
    labels: list[str] = []
    first_mm = _heading(paper, top_mm, "Key") - 2
    for shown, label, style in lines:
        if shown:
            middle_mm = first_mm - 6 * len(labels)
            paper.lines([[(_LEFT_MM, middle_mm), (_LEFT_MM + 12, middle_mm)]], *style)
            labels.append(label)
    for patches, label, colour, hatch in areas:
        if patches:
            middle_mm = first_mm - 6 * len(labels)
            paper.area(shapely.box(_LEFT_MM, middle_mm - 2, _LEFT_MM + 12, middle_mm + 2), edge=colour, hatch=hatch)
            labels.append(label)
    for row, label in enumerate(labels):
        paper.text((_LEFT_MM + 15, first_mm - 6 * row), label, 2.7, ha="left")
    return _rule(paper, first_mm - 6 * len(labels))


def _title_block(paper: Paper, sheet: Sheet, block: TitleBlock, number: str) -> None:
    fitting = (
        size for size in (6, 4.5, 3.4, 2.6) if size * len(paper.wrapped(block.name, _WIDTH_MM, size, "bold")) < 15
    )
    size_mm = next(fitting, 2.0)
    paper.paragraph(_LEFT_MM, _rule(paper, 128, 0.5), _WIDTH_MM, block.name, size_mm, weight="bold")
    top_mm = paper.paragraph(_LEFT_MM, _rule(paper, 102), _WIDTH_MM, sheet.title, 5, weight="bold")
    paper.paragraph(_LEFT_MM, top_mm - 0.5, _WIDTH_MM, sheet.subtitle, 2.9)

    top_mm = _rule(paper, 77)
    paper.paragraph(_LEFT_MM, top_mm, _WIDTH_MM, f"1:{block.scale}" if block.scale else "No scale", 5, weight="bold")
    if block.scale:
        paper.text((_EDGE_MM - 5, top_mm - 3.4), "on A3, printed at 100 %", 2.7, ha="right", color=_QUIET)
        _scale_bar(paper, top_mm - 12, block.mm_per_unit)
    paper.paragraph(_LEFT_MM, top_mm - (21 if block.scale else 9), _WIDTH_MM, block.scale_statement, 2.7)

    top_mm = _rule(paper, 28)
    for left_mm, label, value in ((0, "Date", block.day), (28, "Sheet", number), (50, "Made with", "meshpilot")):
        paper.paragraph(_LEFT_MM + left_mm, top_mm, _WIDTH_MM, label, 2.3, color=_QUIET)
        paper.paragraph(_LEFT_MM + left_mm, top_mm - 4.2, _WIDTH_MM, value, 3.3)


def _scale_bar(paper: Paper, bottom_mm: float, mm_per_metre: float) -> None:
    longest_m = _LONGEST_BAR_MM / mm_per_metre
    step_m = min(
        step * 10.0**power for power in range(-3, 6) for step in (1, 2, 5) if step * 10.0**power > longest_m / 6
    )
    steps = int(longest_m / step_m)
    for step in range(steps + 1):
        left_mm = _LEFT_MM + 1 + step * step_m * mm_per_metre
        paper.text((left_mm, bottom_mm - 2.6), f"{step * step_m:g}" + " m" * (step == steps), 2.5)
        if step < steps:
            part = shapely.box(left_mm, bottom_mm, left_mm + step_m * mm_per_metre, bottom_mm + 2)
            paper.area(part, "white" if step % 2 else INK)


def _heading(paper: Paper, top_mm: float, text: str) -> float:
    return paper.paragraph(_LEFT_MM, top_mm, _WIDTH_MM, text.upper(), 2.5, color=_QUIET, weight="bold") - 2


def _rule(paper: Paper, height_mm: float, width_mm: float = _THIN_MM) -> float:
    """Draws a line across the column, and gives the height at which the text under it starts."""
    paper.lines([[(_COLUMN_MM, height_mm), (_EDGE_MM, height_mm)]], width_mm)
    return height_mm - 4
