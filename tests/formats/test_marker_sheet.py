import re
import zlib

import cv2
import numpy as np
import pytest

from app.formats.sheets.marker import marker_sheet_pdf

MM_IN_POINT = 25.4 / 72


@pytest.mark.parametrize(("side_mm", "page_width_mm"), [(150, 210), (600, 740)])
def test_the_page_shows_a_marker_at_its_true_size(side_mm, page_width_mm):
    pdf = marker_sheet_pdf(side_mm / 1000)
    size_pt = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf).groups()
    width_mm, height_mm = (round(float(side) * MM_IN_POINT) for side in size_pt)
    drawing = zlib.decompressobj().decompress(pdf.split(b"stream\n")[1]).decode()
    page, grey = np.full((height_mm, width_mm), 255, np.uint8), 1.0
    for colour, outline in re.findall(r"([\d.]+) g\b|((?:[\d.]+\s[\d.]+\s[ml]\s+){4,})", drawing):
        if colour:
            grey = float(colour)
        else:
            corners_mm = np.round(np.array(re.findall(r"[\d.]+", outline), float).reshape(-1, 2) * MM_IN_POINT)
            (left, bottom), (right, top) = corners_mm.min(axis=0).astype(int), corners_mm.max(axis=0).astype(int)
            page[::-1][bottom:top, left:right] = 255 * grey
    [corners], _, _ = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)).detectMarkers(
        page
    )
    assert width_mm == page_width_mm
    assert np.ptp(corners.reshape(4, 2), axis=0) + 1 == pytest.approx([side_mm] * 2, abs=1)
