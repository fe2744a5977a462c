"""A kind of job that does as its params say, and a station to be killed while it runs one."""

import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from app.errors import BadInput
from app.station.jobs.kinds import KINDS, JobKind

_FUNCTION = "tests.station.scripted_jobs:scripted_job"
SCRIPTED_KINDS = {"long": JobKind(_FUNCTION, "long", makes_mission=True), "short": JobKind(_FUNCTION, "short")}


def scripted_job(folder, params, progress):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "runs").open("a") as runs:
        runs.write(f"{params.get('name', 'run')}\n")
    if params.get("dies"):
        os._exit(9)
    if params.get("refuses"):
        raise BadInput(f"Cannot write in {folder / 'map'}: full. Choose another --out.")
    if params.get("waits"):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
        (folder / "pids").write_text(f"{os.getppid()} {os.getpid()} {child.pid}")
        while not (folder / "go").exists():
            progress(SimpleNamespace(stage="Waiting", share=0.5))
            time.sleep(0.02)
    return params.get("result", {"status": "complete", "reason": None})


if __name__ == "__main__":
    from app.station.jobs.queue import JobQueue
    from app.station.missions import Missions
    from app.store.store import Store

    KINDS.update(SCRIPTED_KINDS)
    data_dir = Path(sys.argv[1])
    store = Store(data_dir / "station.sqlite")
    JobQueue(store, Missions(store, data_dir), data_dir, (data_dir / "flying").exists)
    time.sleep(300)
