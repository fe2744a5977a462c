"""The least footage that still makes a model: a short arc round the simulated shed."""

from dataclasses import dataclass
from pathlib import Path

import av

from benchmarks.films import Film

_FILM = Film("shed", frames=range(30))
_FRAMES_A_PHOTO = 6


@dataclass(frozen=True)
class Footage:
    video: Path
    camera: Path
    photos: list[Path]


def short_footage(folder: Path) -> Footage:
    video, photos = _FILM.make(folder) / "video.mp4", []
    with av.open(video) as container:
        for index, frame in enumerate(container.decode(video=0)):
            if index % _FRAMES_A_PHOTO == 0:
                photos.append(folder / f"{index:02}.jpg")
                frame.to_image().reduce(2).save(photos[-1], quality=92)
    return Footage(video, folder / "camera.json", photos)
