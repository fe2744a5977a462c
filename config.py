"""Every setting, once. A variable named MESHPILOT_ plus the field's name overrides it."""

from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict


def _whole(path: Path) -> Path:
    """The station's flights and jobs run in another folder."""
    if not path.expanduser().is_absolute():
        raise ValueError("give the file's whole path")
    return path.expanduser()


WholePath = Annotated[Path, AfterValidator(_whole)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MESHPILOT_", env_ignore_empty=True, frozen=True)

    data_dir: Path = user_data_path("meshpilot", appauthor=False)  # The database and the station's missions.
    host: str = "127.0.0.1"
    port: int = Field(default=8765, ge=0, le=65535)
    token: str | None = Field(default=None, pattern=r"^[!-~]+$")  # Left out, the station makes its own.

    tile_url: str | None = Field(default=None, pattern=r"^https?://[\w.{}:-]+/")  # Left out, the map is a grid.
    tile_attribution: str = ""  # The credit that the tiles' provider asks for, as plain text.

    ceiling_m: float = Field(default=6.0, ge=1.5, le=30.0)  # A Tello holds its position well up to 6 m.
    gps_ceiling_m: float = Field(default=30.0, ge=1.5, le=120.0)  # For a scan or a Go to by a drone with GPS.
    reserve_pct: float = Field(default=25.0, ge=15.0, le=90.0)  # To be left when the drone lands.

    device: Literal["auto", "cpu", "cuda"] = "auto"  # For stereo and the networks. "auto" takes a GPU that works.
    scheduler: str | None = None  # A Dask scheduler, for depth maps and detection tiles. Left out, they run here.
    droid_weights: WholePath | None = None  # The authors' droid.pth. With it, the station offers DROID-SLAM.
    drone_camera: WholePath | None = None  # A camera.json, for trackers that do not measure the lens as ours does.
    cds_weights: WholePath | None = None  # Left out, CDS-MVSNet uses our own.
