"""Turns a scene into what the renderer draws: for each material, lit vertices, a shader and textures."""

from dataclasses import dataclass, replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import level_camera
from app.sim.render import outdoors, shaders
from app.sim.render.materials import CUT_OUT, MATERIALS
from app.sim.render.paint import Texture, opaque
from app.sim.scenes.person import Limb, limbs
from app.sim.scenes.scene import Part, Scene
from app.sim.scenes.shapes import lathe
from app.sim.unit import random_stream

VERTEX_LAYOUT = {"position": 3, "coordinates": 4, "ambient": 3, "direct": 4}
SKY_RADIUS_M = 2000.0
_SKYLIGHT, _SUNLIGHT = np.array([0.68, 0.7, 0.76]), np.array([0.48, 0.45, 0.37])
_HAZE_DEPTH_M = 400.0
_SHADOW_LIFT_M = 0.015  # Keeps a lit surface from shadowing itself.
_GROUND_RINGS_M = (0.0, 2.5, 5.0, 7.5, 10.0, 13.0, 17.0, 24.0, 40.0, 80.0, 200.0, SKY_RADIUS_M)
_GROUND_WARP_M = 0.5


@dataclass(frozen=True)
class Batch:
    shader: str
    vertices: Floats  # Rows as in VERTEX_LAYOUT.
    picture: Texture
    detail: Texture | None = None
    repeats: tuple[bool, bool] = (False, False)
    two_sided: bool = False


def scene_batches(scene: Scene) -> list[Batch]:
    """Roughly from near to far, so that hidden pixels are never shaded."""
    materials = {part.material for part in scene.target + scene.clutter}
    textures = {material: _texture(scene, material) for material in materials}
    whole = [_target(part, textures[part.material], scene) for part in _by_material(scene.target)]
    batches = [half for batch in whole for half in _by_sunlight(batch)]
    batches += [_clutter(part, textures[part.material], scene) for part in _by_material(scene.clutter)]
    return [*batches, _ground(scene), _sky(scene)]


def person_batches(scene: Scene) -> list[tuple[Limb, Batch]]:
    """Each in the person's own frame."""
    textures = {material: _texture(scene, material) for material in ("cloth", "plaster")}
    return [
        (limb, _clutter(part, textures[part.material], scene)) for limb in limbs() for part in _by_material(limb.parts)
    ]


def sun_clip_from_mission(scene: Scene) -> Floats:
    """The sun's parallel view, just holding the target."""
    x, y, z = -scene.towards_sun
    rotation = level_camera(np.zeros(3), np.arctan2(y, x), np.arcsin(-z)).rotation.T
    seen_m = scene.target_triangles_m.reshape(-1, 3) @ rotation.T
    low_m, high_m = seen_m.min(axis=0) - 0.1, seen_m.max(axis=0) + 0.1
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([2 * rotation, -(low_m + high_m)]) / (high_m - low_m)[:, None]
    return matrix


def _texture(scene: Scene, material: str) -> Texture:
    if material in scene.pictures:
        return Texture(opaque(scene.pictures[material][::-1]), (1, 1))
    return MATERIALS[material](random_stream(scene.seed, material))


def _by_material(parts: list[Part]) -> list[Part]:
    merged = []
    for material in dict.fromkeys(part.material for part in parts):
        arrays = zip(*((p.corners_m, p.uv, p.normals, p.tint) for p in parts if p.material == material), strict=True)
        merged.append(Part(material, *map(np.concatenate, arrays)))
    return merged


def _vertices(part: Part, coordinates: list[Floats], ambient: Floats, direct: list[Floats]) -> Floats:
    def four_wide(columns: list[Floats]) -> Floats:
        joined = np.concatenate(columns, axis=-1)
        return np.pad(joined, ((0, 0), (0, 0), (0, 4 - joined.shape[-1])))

    rows = np.concatenate([part.corners_m, four_wide(coordinates), ambient, four_wide(direct)], axis=-1)
    return rows.reshape(-1, rows.shape[-1]).astype(np.float32)


def _light(part: Part, facing_sun: Floats) -> tuple[Floats, Floats]:
    """From the sky and from the sun. The square root is the display's gamma."""
    open_sky = 0.9 + 0.15 * part.normals[..., 2:]
    return part.tint * _SKYLIGHT * open_sky, part.tint * _SUNLIGHT * np.sqrt(np.maximum(facing_sun, 0))


def _target(part: Part, texture: Texture, scene: Scene) -> Batch:
    """A GLB may be wound either way, so its sunward sides are all lit, and the depth map shadows the inner ones."""
    facing_sun = (part.normals @ scene.towards_sun)[..., None]
    two_sided = part.material in scene.pictures
    skylight, sunlight = _light(part, np.abs(facing_sun) if two_sided else facing_sun)
    sun = sun_clip_from_mission(scene)
    lift_m = _SHADOW_LIFT_M * max(1.0, scene.outline_m.length / 12)
    lifted_m = part.corners_m + lift_m * np.sign(facing_sun) * part.normals
    in_map = (lifted_m @ sun[:3, :3].T + sun[:3, 3] + 1) / 2
    vertices = _vertices(part, [part.uv / texture.size_m, in_map[..., :2]], skylight, [sunlight, in_map[..., 2:]])
    return Batch(shaders.TARGET, vertices, texture, None, _repeats(part, texture), two_sided)


def _by_sunlight(batch: Batch) -> list[Batch]:
    """Triangles that face away from the sun need no look at its depth map, which is a third of their cost."""
    triangles = batch.vertices.reshape(-1, 3, batch.vertices.shape[1])
    is_sunlit = triangles[..., -VERTEX_LAYOUT["direct"] : -1].any(axis=(1, 2))
    halves = (shaders.TARGET, triangles[is_sunlit]), (shaders.TARGET_IN_SHADE, triangles[~is_sunlit])
    return [replace(batch, shader=shader, vertices=np.concatenate(half)) for shader, half in halves if len(half)]


def _clutter(part: Part, texture: Texture, scene: Scene) -> Batch:
    skylight, sunlight = _light(part, (part.normals @ scene.towards_sun)[..., None])
    haze = _haze(part, scene)
    vertices = _vertices(part, [part.uv / texture.size_m], (skylight + sunlight) * (1 - haze), [haze * outdoors.HAZE])
    cut_out = part.material in CUT_OUT
    shader = shaders.CUT_OUT if cut_out else shaders.CLUTTER
    return Batch(shader, vertices, texture, None, _repeats(part, texture), two_sided=cut_out)


def _repeats(part: Part, texture: Texture) -> tuple[bool, bool]:
    """A texture that need not wrap is cheaper to sample."""
    outside = np.abs(part.uv / texture.size_m - 0.5) > 0.501
    return bool(outside[..., 0].any()), bool(outside[..., 1].any())


def _haze(part: Part, scene: Scene) -> Floats:
    return 1 - np.exp(-np.linalg.norm(part.corners_m[..., :2] - scene.centre_m, axis=-1, keepdims=True) / _HAZE_DEPTH_M)


def _ground(scene: Scene) -> Batch:
    """The fine detail is a tile. Bending it differently everywhere, under a map that is unique, hides its repeats."""
    rng = random_stream(scene.seed, "ground")
    site, detail = outdoors.ground_map(scene, rng), outdoors.ground_detail(rng)
    disc = lathe("ground", [(radius_m, 0.0) for radius_m in reversed(_GROUND_RINGS_M)], 20)
    flat_m = disc.corners_m[..., :2]
    bent_m = flat_m + _GROUND_WARP_M * np.sin(flat_m @ rng.normal(0, 0.4, (2, 2)) + rng.uniform(0, 6, 2))
    disc = replace(disc, corners_m=np.dstack([flat_m + scene.centre_m, scene.ground_m(flat_m + scene.centre_m)]))
    haze = _haze(disc, scene)
    coordinates = [flat_m / site.size_m + 0.5, bent_m / detail.size_m]
    vertices = _vertices(disc, coordinates, disc.tint * (1 - haze), [haze * outdoors.HAZE])
    return Batch(shaders.LONG_GRASS if scene.grass_m else shaders.GROUND, vertices, site, detail)


def _sky(scene: Scene) -> Batch:
    rises_rad = np.radians([-8, 0, 10, 20, 30, 40, 90])  # Downhill, the horizon is low.
    dome = lathe("sky", [(SKY_RADIUS_M * np.cos(rise), SKY_RADIUS_M * np.sin(rise)) for rise in rises_rad], 24)
    angles_rad = np.stack([dome.uv[..., 0] / dome.uv[..., 0].max() * 2 * np.pi, dome.uv[..., 1] / SKY_RADIUS_M], -1)
    texture = outdoors.sky(random_stream(scene.seed, "sky"))
    vertices = _vertices(dome, [angles_rad / texture.size_m], dome.tint, [dome.tint])
    return Batch(shaders.SKY, vertices, texture, two_sided=True)
