"""The process in which the station watches a drone on the ground, so that video costs the station itself nothing.

It takes the drone's URL, writes pickled pairs of what it saw and a JPEG or None, and ends when its input closes.
"""

import io
import pickle
import sys
import threading
import time
from contextlib import closing, suppress

from PIL import Image

from app.drones.readings import Readings
from app.errors import MeshpilotError
from app.messages import Frame
from app.runtime.unpiloted.findings import Finding
from app.station.ground.examination import examine
from app.station.spawning import stop_at_end_of_input

_PICTURE_EVERY_S = 0.08
_READINGS_EVERY_S = 0.25
_JPEG_QUALITY = 80


def _report(url: str) -> None:
    stop = threading.Event()
    stop_at_end_of_input(stop)
    pictured_s = told_s = 0.0
    with closing(examine(url)) as examination:
        for seen, frame in examination:
            if stop.is_set():
                return
            now_s = time.monotonic()
            if frame and now_s - pictured_s >= _PICTURE_EVERY_S:
                pictured_s = told_s = now_s
                _tell(seen, _jpeg(frame))
            elif now_s - told_s >= _READINGS_EVERY_S:
                told_s = now_s
                _tell(seen, None)


def _tell(seen: Readings | Finding | MeshpilotError, jpeg: bytes | None) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        pickle.dump((seen, jpeg), output)


def _jpeg(frame: Frame) -> bytes:
    jpeg = io.BytesIO()
    Image.fromarray(frame.image).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return jpeg.getvalue()


if __name__ == "__main__":
    with suppress(BrokenPipeError):  # The station has gone.
        try:
            _report(sys.argv[1])
        except MeshpilotError as error:
            _tell(error, None)
