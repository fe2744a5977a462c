"""The checks of this computer. None sends a packet."""

import os
import shutil
import socket
import tempfile
from pathlib import Path

from app.drones.network import why_not_open
from app.drones.urls import TelloAddress
from app.formats.mission.folder import SCAN_BYTES
from app.resources import resource_path
from app.runtime.unpiloted.findings import Finding, Verdict

_FEW_SCANS = 4


def check_data_folder(data_dir: Path) -> Finding:
    """One that does not exist yet is not made: it is enough that it could be."""
    try:
        tempfile.TemporaryFile(dir=_nearest_existing(data_dir)).close()
    except OSError as error:
        cause = f"Cannot write in {data_dir}: {error.strerror}"
        return Finding("data folder", Verdict.FAULT, None, cause, "Choose another --data-dir")
    return Finding("data folder", Verdict.GOOD, str(data_dir))


def check_disk(data_dir: Path) -> Finding:
    free_bytes = shutil.disk_usage(_nearest_existing(data_dir)).free
    value, mend = f"{free_bytes / 1e9:.1f} GB free", "Delete old missions, or free other space"
    if free_bytes < SCAN_BYTES:
        cause = f"The disk has {free_bytes / 1e6:.0f} MB free, and a flight needs {SCAN_BYTES / 1e6:.0f} MB"
        return Finding("disk", Verdict.FAULT, value, cause, mend)
    if free_bytes < _FEW_SCANS * SCAN_BYTES:
        return Finding("disk", Verdict.WARNING, value, "The disk has room for only a few more scans", mend)
    return Finding("disk", Verdict.GOOD, value)


def check_station_port(host: str, port: int) -> Finding:
    """Only a warning, since the likeliest holder is the user's own station."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        mend = "Unless that is your station, close it, or serve with another --port"
        return Finding("station port", Verdict.WARNING, None, why_not_open("TCP", port, error), mend)
    return Finding("station port", Verdict.GOOD, f"TCP {port}")


def check_drone_ports() -> Finding:
    ports = TelloAddress.state_port, TelloAddress.video_port
    for port in ports:
        try:
            with socket.socket(type=socket.SOCK_DGRAM) as listener:
                listener.bind(("", port))
        except OSError as error:
            mend = "Close it before you connect to a Tello"
            return Finding("drone ports", Verdict.FAULT, None, why_not_open("UDP", port, error), mend)
    return Finding("drone ports", Verdict.GOOD, f"UDP {ports[0]} and {ports[1]}")


def check_page_libraries() -> Finding:
    if any((resource_path("static") / "vendor").glob("*/*.js")):
        return Finding("page libraries", Verdict.GOOD)
    cause = "The page's libraries are missing"
    return Finding("page libraries", Verdict.FAULT, None, cause, "Start with ./run, or run", "npm ci && npm run build")


def _nearest_existing(folder: Path) -> Path:
    """Unlike pathlib, os.path answers for a folder that it may not look into."""
    return next(each for each in (folder, *folder.parents) if os.path.exists(each))  # noqa: PTH110
