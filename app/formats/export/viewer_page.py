"""A model and its measurements in one HTML file, which asks for nothing else."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from jinja2 import Environment
from trimesh.visual import TextureVisuals

from app.errors import MeshpilotError
from app.formats.mission.result_files import FILLED_RGB, texture_of
from app.resources import resource_path

_OWN_DIR = Path(__file__).with_name("viewer")
_THREE = {"three": "three.module.js", "three/core": "three.core.js", "three/orbit": "controls/OrbitControls.js"}


def write_viewer(
    path: Path,
    surface: trimesh.Trimesh,
    filled: trimesh.Trimesh | None,
    measurements: Sequence[Mapping[str, Any]],
    *,
    name: str,
    day: str,
    in_metres: bool,
    statements: Sequence[str],
) -> None:
    """Only what is passed here goes in: the mesh as bare arrays, and no file of the mission."""
    three_dir = resource_path("static") / "vendor" / "three"
    if not three_dir.is_dir():
        raise MeshpilotError("The browser libraries are missing. Run `npm ci && npm run build`, or use ./run.")
    modules = {module: three_dir / file for module, file in _THREE.items()}
    modules |= {f"viewer/{file.stem}": file for file in sorted(_OWN_DIR.glob("*.js"))}
    model = {
        "surface": _shape(surface) | _colours(surface),
        "filled": None if filled is None else _shape(filled) | {"rgb": FILLED_RGB},
        "measurements": list(measurements),
        "unit": "m" if in_metres else None,
    }
    page = Environment(autoescape=True).from_string((_OWN_DIR / "page.html").read_text("utf-8"))
    html = page.render(
        name=name,
        day=day,
        statements=statements,
        model=model,
        imports={module: _data_url(file) for module, file in modules.items()},
        licence=(three_dir / "LICENSE").read_text("utf-8"),
    )
    path.write_bytes(html.encode(errors="replace"))


def _shape(mesh: trimesh.Trimesh) -> dict[str, Any]:
    return {"positions": _packed(mesh.vertices, "<f4"), "triangles": _packed(mesh.faces, "<u4")}


def _colours(mesh: trimesh.Trimesh) -> dict[str, Any]:
    visual: Any = mesh.visual
    if not isinstance(visual, TextureVisuals):
        return {"colours": _packed(visual.vertex_colors[:, :3], "u1")}
    texture_of(visual).save(jpeg := io.BytesIO(), "JPEG", quality="keep")
    return {"uv": _packed(np.asarray(visual.uv) * (1, -1) + (0, 1), "<f4"), "jpeg": b64encode(jpeg.getvalue()).decode()}


def _packed(array: Any, kind: str) -> str:
    return b64encode(np.asarray(array, kind).tobytes()).decode()


def _data_url(script: Path) -> str:
    """A page on file:// may import such a module, which has no folder to find its neighbours in."""
    source = script.read_bytes().replace(b"'./three.core.js'", b"'three/core'")
    return f"data:text/javascript;base64,{b64encode(source).decode()}"
