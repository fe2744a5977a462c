"""A page with an ArUco marker at its true size."""

from io import BytesIO

import cv2
from matplotlib.figure import Figure

_CELLS = 6  # Four of pattern, and the black border.
_MARKER_ID = 23
_PAGE_MM = (210.0, 279.0)  # The width of A4 and the height of Letter, so that it prints on both.
_CAPTION_MM = 30.0
_MM_IN_INCH = 25.4


def marker_sheet_pdf(side_m: float) -> bytes:
    """A marker too large for one sheet gets a larger page, for a plotter or for poster printing."""
    side_mm = 1000 * side_m
    with_margin_mm = side_mm * (1 + 1.4 / _CELLS)  # The detector needs white all round.
    width_mm, height_mm = max(_PAGE_MM[0], with_margin_mm), max(_PAGE_MM[1], with_margin_mm + 2 * _CAPTION_MM)
    figure = Figure(figsize=(width_mm / _MM_IN_INCH, height_mm / _MM_IN_INCH))
    across, down = side_mm / width_mm, side_mm / height_mm
    axes = figure.add_axes(((1 - across) / 2, (1 - down) / 2, across, down))
    cells = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50), _MARKER_ID, _CELLS)
    # Squares with a hairline edge, since viewers smooth a tiny picture and leave seams between bare squares.
    axes.pcolormesh(cells[::-1], cmap="gray", edgecolors="face", linewidth=0.1)
    axes.set_axis_off()
    caption = (
        f"meshpilot reconstruct INPUT --out DIR --marker-size {side_mm:g}mm\n"
        f'Print at 100 %, not "fit to page". The black square must measure {side_mm:g} mm. Keep the white margin.'
    )
    figure.text(0.5, 0.6 * _CAPTION_MM / height_mm, caption, ha="center", fontsize=9, linespacing=1.8)
    figure.savefig(content := BytesIO(), format="pdf")
    return content.getvalue()
