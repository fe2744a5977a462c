"""Measurements on a finished model. They come and go in the frame of the model as it is shown, with its edits."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from app.errors import BadInput, Conflict, NotFound
from app.formats.mission.edits import Edits, Tape
from app.formats.mission.measurement_file import Kind, MeasurementFile, Stored
from app.formats.mission.result_files import MESH_FILE, read_mesh
from app.formats.report.report_file import Report
from app.geometry import measures
from app.geometry.arrays import Floats
from app.geometry.measures import Figure
from app.geometry.volume import volume
from app.messages import Vector3, vector3
from app.missions.review.stored_map import stored_map

MOST_POINTS, MOST_MEASUREMENTS = 500, 1000
_POWERS: dict[Kind, int] = {"distance": 1, "height": 1, "area": 2, "volume": 3}
_FEWEST_POINTS: dict[Kind, int] = {"distance": 2, "height": 2, "area": 3, "volume": 3}
_UNITS = {1: "m", 2: "m²", 3: "m³"}
_PICKING_PX = 3.0  # The mesh's error and the hand's, in pixels of the nearest pictures.
_NEAREST_PICTURES = 10
_PICKING_SHARE = 0.003  # Of the model's diagonal, where the pictures have not been kept.
_PRESUMED_SCALE_DOUBT = 0.05
_TAPE_DOUBT, _TAPE_ERROR_M = 0.001, 0.001
_LOOSEST_TAPE = 0.2
_FURTHEST_FACTOR = 2.0
_ON_FILLED = "A point lies on filled surface, which is a guess."
_OUTDATED = "It was made on an earlier model of this mission. Measure it again."

_changing = threading.Lock()


@dataclass(frozen=True)
class Measurement:
    id: int
    kind: Kind
    name: str
    points: tuple[Vector3, ...]
    value: float
    doubt: float  # Two standard deviations.
    unit: str | None  # None if the model has no scale.
    outdated: bool
    note: str | None


def measurements(folder: Path) -> list[Measurement]:
    edits = Edits.load(folder)
    return [_shown(stored, edits) for stored in MeasurementFile.load(folder).items]


def measure(
    folder: Path, kind: Kind, points: Sequence[Vector3], name: str | None = None, revision: str | None = None
) -> Measurement:
    """With a `revision`, it refuses points that were picked on another version of the model."""
    edits, report = Edits.load(folder), finished_report(folder)
    if revision not in (None, edits.revision):
        raise Conflict("The model was rescaled or cropped meanwhile. Load it again, then pick the points.")
    if len(points) < _FEWEST_POINTS[kind] or (kind == "height" and len(points) > 2):
        wanted = "exactly 2" if kind == "height" else f"at least {_FEWEST_POINTS[kind]}"
        raise BadInput(f"The {kind} has {len(points)} points. Give {wanted}.")
    own_points = np.array(points, dtype=float) / edits.factor
    figure = _figure(folder, edits, report, kind, own_points)
    with _changing:
        file = MeasurementFile.load(folder)
        if len(file.items) >= MOST_MEASUREMENTS:
            raise Conflict(f"A mission keeps at most {MOST_MEASUREMENTS:,} measurements. Delete some.")
        called = name or f"{kind.capitalize()} {file.next_id}"
        picked = tuple(map(vector3, own_points))
        scale_doubt = (report.scale_doubt or _PRESUMED_SCALE_DOUBT) if report.scale_source else None
        stored = Stored(
            file.next_id, kind, called, picked, figure.value, figure.deviation, figure.note, scale_doubt, edits.result
        )
        MeasurementFile((*file.items, stored), file.next_id + 1).save(folder)
    return _shown(stored, edits)


def rename(folder: Path, measurement_id: int, name: str) -> Measurement:
    with _changing:
        file = MeasurementFile.load(folder)
        renamed = replace(_find(file, measurement_id), name=name)
        replace(file, items=tuple(renamed if each.id == renamed.id else each for each in file.items)).save(folder)
    return _shown(renamed, Edits.load(folder))


def remove(folder: Path, measurement_id: int) -> None:
    """A scale that was taped along it stays."""
    with _changing:
        file = MeasurementFile.load(folder)
        gone = _find(file, measurement_id)
        replace(file, items=tuple(each for each in file.items if each is not gone)).save(folder)


def tape_along(folder: Path, measurement_id: int, length_m: float) -> Tape:
    """The scale at which a measurement has its taped length."""
    report, stored = finished_report(folder), _find(MeasurementFile.load(folder), measurement_id)
    if stored.result != Edits.load(folder).result:
        raise Conflict(_OUTDATED)
    if _POWERS[stored.kind] != 1:
        raise BadInput(f"A taped length needs a distance or a height, and this is the {stored.kind} {stored.name!r}.")
    if stored.deviation >= _LOOSEST_TAPE * stored.value:
        raise BadInput("This length is too short to scale the model by. Measure across most of the model.")
    factor = length_m / stored.value
    if report.scale_source and not 1 / _FURTHEST_FACTOR <= factor <= _FURTHEST_FACTOR:
        raise BadInput(f"The model makes this {stored.value:.2f} m, too far from {length_m:g} m. Give it in metres.")
    return Tape(stored.id, length_m, factor, math.hypot(stored.deviation / stored.value, _tape_m(length_m) / length_m))


def finished_report(folder: Path) -> Report:
    report = Report.load(folder)
    if report is None or report.status == "failed" or not (folder / MESH_FILE).is_file():
        raise Conflict("This mission has no finished model. Wait for it, or see why it failed.")
    return report


def _find(file: MeasurementFile, measurement_id: int) -> Stored:
    for stored in file.items:
        if stored.id == measurement_id:
            return stored
    raise NotFound(f"There is no measurement {measurement_id}.")


def _figure(folder: Path, edits: Edits, report: Report, kind: Kind, points: Floats) -> Figure:
    point_doubt = _point_doubt(folder, points)
    if kind == "volume":
        parts = [part.triangles for part in read_mesh(edits.model_dir(folder) / MESH_FILE) if part is not None]
        return volume(points, np.concatenate(parts) / edits.factor, point_doubt)
    figure = {"distance": measures.length, "height": measures.height, "area": measures.area}[kind](points, point_doubt)
    if report.filled_share and _any_on_filled(folder, points):
        return replace(figure, note=f"{_ON_FILLED} {figure.note or ''}".strip())
    return figure


def _point_doubt(folder: Path, points: Floats) -> float:
    if (sparse := stored_map(folder)) is None:
        return _PICKING_SHARE * float(np.linalg.norm(read_mesh(folder / MESH_FILE)[0].extents))
    keyframes = sparse.keyframes
    eyes = np.array([keyframe.mission_from_camera.translation for keyframe in keyframes])
    pixels = np.linalg.norm(points[:, None] - eyes, axis=2) / [keyframe.camera.fx for keyframe in keyframes]
    return _PICKING_PX * math.sqrt(np.mean(np.sort(pixels, axis=1)[:, :_NEAREST_PICTURES] ** 2))


def _any_on_filled(folder: Path, points: Floats) -> bool:
    surface, filled = read_mesh(folder / MESH_FILE)
    if filled is None:
        return False
    to_surface, to_filled = (KDTree(part.triangles_center).query(points)[0] for part in (surface, filled))
    return bool(np.any(to_filled < to_surface))


def _tape_m(length_m: float) -> float:
    return math.hypot(_TAPE_DOUBT * length_m, _TAPE_ERROR_M)


def _shown(stored: Stored, edits: Edits) -> Measurement:
    outdated = stored.result != edits.result
    edits = Edits(stored.result) if outdated else edits
    power, tape = _POWERS[stored.kind], edits.tape
    value, deviation = (edits.factor**power * each for each in (stored.value, stored.deviation))
    if tape and tape.measurement_id == stored.id:
        deviation = _tape_m(value)
    else:
        deviation = math.hypot(deviation, power * value * (tape.doubt if tape else stored.scale_doubt or 0.0))
    points = tuple(vector3(edits.factor * np.array(point)) for point in stored.points)
    unit = _UNITS[power] if tape or stored.scale_doubt else None
    note = _OUTDATED if outdated else stored.note
    return Measurement(stored.id, stored.kind, stored.name, points, value, 2 * deviation, unit, outdated, note)
