"""An operator's steps, by the REST API alone."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
import requests

from benchmarks.served import Served

_T = TypeVar("_T")
_POLL_S, _PATIENCE_S = 0.2, 600.0


class Client:
    def __init__(self, station: Served, while_waiting: Callable[[], object] = lambda: None) -> None:
        self.station, self._while_waiting = station, while_waiting

    def ask(self, method: str, path: str, **options: Any) -> requests.Response:
        """The answer may be a refusal."""
        return self.station.api.request(method, f"{self.station.v1}/{path}", timeout=_PATIENCE_S, **options)

    def call(self, method: str, path: str, **options: Any) -> Any:
        if not (answer := self.ask(method, path, **options)).ok:
            raise click.ClickException(f"The station refused {method} {path}: {answer.text}")
        is_json = answer.content and answer.headers.get("Content-Type") == "application/json"
        return answer.json() if is_json else answer.content

    def wait_for(self, look: Callable[[], _T | None]) -> _T:
        deadline_s = time.monotonic() + _PATIENCE_S
        while not (seen := look()):
            if time.monotonic() > deadline_s:
                raise click.ClickException(f"The station has not got any further in {_PATIENCE_S:.0f} s.")
            self._while_waiting()
            time.sleep(_POLL_S)
        return seen

    def fly(self, **plan: Any) -> int:
        return self.call("POST", "missions", json={**plan, "checklist_confirmed": True})["id"]

    def await_status(self, mission_id: int, is_wanted: Callable[[dict[str, Any]], bool]) -> bool:
        """False if the flight ends first."""

        def look() -> dict[str, Any] | None:
            flight = self.call("GET", f"missions/{mission_id}/flight")
            return flight if not flight["flying"] or (flight["status"] and is_wanted(flight["status"])) else None

        return self.wait_for(look)["flying"]

    def land_after(self, mission_id: int, airborne_s: float) -> None:
        self.await_status(mission_id, lambda status: status["airborne_s"] >= airborne_s)
        self.order(mission_id, "land")

    def order(self, mission_id: int, order: str) -> None:
        """A flight that has just ended refuses it, and the mission then tells why."""
        self.ask("POST", f"missions/{mission_id}/orders", json={"order": order})

    def upload(self, files: Sequence[Path], **options: Any) -> dict[str, Any]:
        """Gives the job."""
        sizes = [{"name": file.name, "bytes": file.stat().st_size} for file in files]
        upload = f"uploads/{self.call('POST', 'uploads', json={'files': sizes})['id']}"
        for index, file in enumerate(files):
            self.call("PUT", f"{upload}/files/{index}", data=file.read_bytes())
        return self.call("POST", f"{upload}/import", json=options)

    def await_job(self, job: dict[str, Any]) -> int:
        """Gives its mission."""
        self.wait_for(lambda: self.call("GET", f"jobs/{job['id']}")["status"] in ("done", "failed", "cancelled"))
        return job["mission_id"]

    def await_end(self, mission_id: int) -> dict[str, Any]:
        self.wait_for(lambda: self.call("GET", f"missions/{mission_id}")["status"] != "running")
        return self.call("GET", f"missions/{mission_id}")
