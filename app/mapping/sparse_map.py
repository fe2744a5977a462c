"""A finished map: what a tracker, or the photo matcher, hands to meshing."""

import io
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.geometry.camera import Camera
from app.geometry.geodesy import Origin
from app.geometry.pose import Pose, Similarity
from app.messages import Keyframe, ScaleSource

MAP_FILE = "map.npz"
_VERSION = 1


@dataclass(frozen=True, eq=False)
class SparseMap:
    keyframes: tuple[Keyframe, ...]
    frame_poses: dict[str, Pose]  # `mission_from_camera` of every frame that was placed, by name.
    frames: int  # How many were offered.
    scale_source: ScaleSource | None  # With none, lengths are not metres.
    reprojection_px: float
    warnings: tuple[str, ...] = ()
    scale_doubt: float | None = None  # One standard deviation, as a share of any length.
    origin: Origin | None = None  # Where the model lies on the Earth, if that is known.
    swaps: tuple[int, ...] = ()  # The number of each later flight's first picture, filmed on the ground.

    def moved(self, new_from_old: Similarity) -> "SparseMap":
        keyframes = tuple(
            replace(
                keyframe,
                mission_from_camera=new_from_old.move(keyframe.mission_from_camera),
                landmarks_camera=new_from_old.scale * keyframe.landmarks_camera,
                scale=new_from_old.scale * keyframe.scale,
            )
            for keyframe in self.keyframes
        )
        frame_poses = {name: new_from_old.move(pose) for name, pose in self.frame_poses.items()}
        return replace(self, keyframes=keyframes, frame_poses=frame_poses)

    def save(self, folder: Path, name: str = MAP_FILE) -> None:
        """Writes the map beside its keyframes' pictures, which must already be in `folder`."""
        index = {
            "version": _VERSION,
            "frames": self.frames,
            "frame_names": list(self.frame_poses),
            "scale_source": self.scale_source,
            "reprojection_px": self.reprojection_px,
            "warnings": self.warnings,
            "scale_doubt": self.scale_doubt,
            "origin": self.origin and asdict(self.origin),
            "swaps": self.swaps,
            "keyframes": [
                {
                    "id": keyframe.id,
                    "name": keyframe.name,
                    "image": keyframe.image_path.relative_to(folder).as_posix(),
                    "camera": asdict(keyframe.camera),
                    "mission_from_camera": keyframe.mission_from_camera.matrix.tolist(),
                    "landmarks": len(keyframe.landmark_ids),
                }
                for keyframe in self.keyframes
            ],
        }
        content = io.BytesIO()
        np.savez(
            content,
            index=json.dumps(index),
            frame_poses=np.array([pose.matrix for pose in self.frame_poses.values()]),
            landmark_ids=np.concatenate([keyframe.landmark_ids for keyframe in self.keyframes]),
            landmarks_camera=np.concatenate([keyframe.landmarks_camera for keyframe in self.keyframes]),
        )
        write_atomically(folder / name, content.getvalue())

    @classmethod
    def load(cls, folder: Path, name: str = MAP_FILE) -> "SparseMap":
        with np.load(folder / name) as stored:
            index = json.loads(str(stored["index"]))
            if index["version"] > _VERSION:
                raise BadInput(f"{folder} was written by a newer meshpilot. Upgrade to open it.")
            cuts = np.cumsum([entry["landmarks"] for entry in index["keyframes"]])[:-1]
            ids, landmarks = np.split(stored["landmark_ids"], cuts), np.split(stored["landmarks_camera"], cuts)
            frame_poses = dict(zip(index["frame_names"], map(Pose.from_matrix, stored["frame_poses"]), strict=True))
        keyframes = tuple(
            Keyframe(
                entry["id"],
                entry["name"],
                folder / entry["image"],
                Camera(**{**entry["camera"], "dist": tuple(entry["camera"]["dist"])}),
                Pose.from_matrix(np.array(entry["mission_from_camera"])),
                ids[row],
                landmarks[row],
            )
            for row, entry in enumerate(index["keyframes"])
        )
        return cls(
            keyframes,
            frame_poses,
            index["frames"],
            index["scale_source"],
            index["reprojection_px"],
            tuple(index["warnings"]),
            index.get("scale_doubt"),
            Origin(**origin) if (origin := index.get("origin")) else None,
            tuple(index.get("swaps", ())),
        )
