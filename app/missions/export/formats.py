"""What can be exported, and what a user may ask of it. The station reads this, so it imports nothing heavy."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from app.formats.mission.edits import model_dir
from app.formats.mission.folder import MAP_DIR
from app.formats.mission.result_files import CLOUD_FILE, MESH_FILE
from app.formats.report.report_file import REPORT_FILE
from app.mapping.sparse_map import MAP_FILE

Cut = Literal["front", "side", "level"]
MOST_SECTIONS = 12


@dataclass(frozen=True)
class Section:
    """A cut parallel to the front elevation, to the side elevations, or to the ground."""

    cut: Cut
    at: float | None = None  # From the front, from the left side, or above the ground. None is the middle.


@dataclass(frozen=True)
class Drafting:
    sections: tuple[Section, ...] = (Section("front"), Section("side"), Section("level"))
    turn_deg: float | None = None  # Of the plan's right-hand direction from the model's x. None follows the walls.


@dataclass(frozen=True)
class Order:
    """What an export needs to know besides the result."""

    name: str
    day: date
    drafting: Drafting = Drafting()


@dataclass(frozen=True)
class Format:
    purpose: str
    title: str
    summary: str
    download: str  # The end of its download's name.
    needs: str = MESH_FILE
    is_drawing: bool = False
    has_measurements: bool = False

    def source(self, folder: Path) -> Path:
        """The file that it is made from. An edit copies all but the map."""
        return (folder if self.needs.startswith(MAP_DIR) else model_dir(folder)) / self.needs


_CLIENT, _MODEL, _POINTS = "For a client", "For 3D tools", "For survey and research"
FORMATS = {
    "html": Format(_CLIENT, "Model in a web page", "Opens offline, with a ruler", "model.html", has_measurements=True),
    "csv": Format(
        _CLIENT, "Measurements", "A table for Excel", "measurements.csv", needs=REPORT_FILE, has_measurements=True
    ),
    "png": Format(
        _CLIENT, "Drawings to print", "Plan, elevations and sections on A3", "drawings-png.zip", is_drawing=True
    ),
    "dxf": Format(_CLIENT, "Drawings for CAD", "The same views at full size", "drawings-dxf.zip", is_drawing=True),
    "glb": Format(_MODEL, "Textured mesh", "Blender, web viewers, game engines", "mesh.glb"),
    "obj": Format(_MODEL, "Mesh with a texture file", "Rhino, SketchUp, older tools", "mesh-obj.zip"),
    "ply": Format(_MODEL, "Coloured mesh", "MeshLab, CloudCompare", "mesh.ply"),
    "stl": Format(_MODEL, "Bare mesh", "3D printing", "mesh.stl"),
    "las": Format(_POINTS, "Point cloud", "QGIS, ReCap, CloudCompare", "cloud.las", needs=CLOUD_FILE),
    "colmap": Format(_POINTS, "Photos and cameras", "Gaussian splatting", "colmap.zip", needs=f"{MAP_DIR}/{MAP_FILE}"),
}
