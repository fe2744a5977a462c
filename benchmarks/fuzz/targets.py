"""The function that takes each target's input. `seeds.py` has a function of the target's name."""

from collections.abc import Callable

from benchmarks.fuzz import files, links

TARGETS: dict[str, Callable[[bytes], None]] = {
    "tello": links.tello,
    "h264": links.h264,
    "rtp": links.rtp,
    "rig": links.rig,
    "mavlink": links.mavlink,
    "rtcm": links.rtcm,
    "tlog": files.tlog,
    "srt": files.srt,
    "csv": files.csv,
    "geojson": files.region,
    "kml": files.region,
    "kmz": files.kmz,
    "buildings": files.buildings,
    "record": files.record,
    "archive": files.archive,
}
