"""A model's drawings as files. Each is drawn once, however many formats it is written in."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import trimesh

from app.formats.report.report_file import Report
from app.formats.sheets.dxf import write_dxf
from app.formats.sheets.png import write_png
from app.formats.sheets.sheet import Sheet, TitleBlock
from app.missions.export.drafting import Draughtsman
from app.missions.export.formats import Order
from app.missions.export.statements import drawing_notes


class DrawingSet:
    def __init__(
        self,
        surface: trimesh.Trimesh,
        filled: trimesh.Trimesh | None,
        report: Report,
        order: Order,
        statements: Sequence[str],
    ) -> None:
        """The first statement is the scale's."""
        drawer = Draughtsman(surface, filled, report, order.drafting)
        notes = (*statements[1:], *drawing_notes(drawer.squaring, drawer.north_rad, report))
        day = order.day.isoformat()
        self._block = TitleBlock(order.name, day, drawer.scale, drawer.mm_per_unit, statements[0], notes)
        self._count, self._to_draw = len(drawer), iter(drawer)
        self._drawn: list[Sheet] = []

    def write_pngs(self, folder: Path, progress: Callable[[float], None]) -> str:
        """Gives a note for the user, as the next does."""
        folder.mkdir()
        for number, sheet in self._sheets(progress):
            write_png(folder / f"{sheet.file}.png", sheet, self._block, f"{number} of {self._count}")
        scale = f"at 1:{self._block.scale} when printed on A3 at 100 %" if self._block.scale else "with no scale"
        return f"{self._count} sheets, {scale}"

    def write_dxfs(self, folder: Path, progress: Callable[[float], None]) -> str:
        folder.mkdir()
        for _, sheet in self._sheets(progress):
            write_dxf(folder / f"{sheet.file}.dxf", sheet, self._block)
        return f"{self._count} drawings; keep each one's picture beside it"

    def _sheets(self, progress: Callable[[float], None]) -> Iterator[tuple[int, Sheet]]:
        for index in range(self._count):
            progress(index / self._count)
            if index == len(self._drawn):
                self._drawn.append(next(self._to_draw))
            yield index + 1, self._drawn[index]
