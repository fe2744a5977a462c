"""Runs many flights, and keeps each one's figures in a file, so that a stopped study goes on where it stopped."""

import json
import multiprocessing
import os
import subprocess
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
from pydantic import TypeAdapter, ValidationError

from benchmarks.running import FOLDER, RESULTS, ROOT

Figures = TypeVar("Figures")


@dataclass(frozen=True)
class Crash:
    """A flight that gave no figures."""

    cause: str


@dataclass(frozen=True)
class Study:
    folder: Path
    jobs: int = 1
    again: bool = False
    table_only: bool = False

    def run(self, kind: type[Figures], trials: Mapping[str, Callable[[], Figures]]) -> dict[str, Figures | Crash]:
        """Runs the trials that have no file yet, and gives the figures of all that have one."""
        self.folder.mkdir(parents=True, exist_ok=True)
        files = {name: self.folder / f"{_plain(name)}.json" for name in trials}
        missing = [name for name in trials if self.again or _read(kind, files[name]) is None]
        if not self.table_only:
            self._run_all({name: (kind, trials[name], files[name]) for name in missing})
        kept = {name: found for name in trials if (found := _read(kind, files[name]))}
        commits = ", ".join(sorted({commit for commit, _ in kept.values()})) or "none"
        click.echo(f"{len(kept)} of {len(trials)} flights are in {self.folder}. Commits: {commits}.", err=True)
        return {name: figures for name, (_, figures) in kept.items()}

    def _run_all(self, work: Mapping[str, tuple[type, Callable[[], Any], Path]]) -> None:
        if self.jobs == 1:
            for number, (name, arguments) in enumerate(work.items(), 1):
                _run_one(*arguments)
                click.echo(f"{number} of {len(work)}: {name}", err=True)
            return
        for library in ("OMP", "OPENBLAS", "NUMBA"):
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")
        pool = ProcessPoolExecutor(self.jobs, multiprocessing.get_context("spawn"))
        try:
            names = {pool.submit(_run_one, *arguments): name for name, arguments in work.items()}
            for number, future in enumerate(as_completed(names), 1):
                future.result()
                click.echo(f"{number} of {len(work)}: {names[future]}", err=True)
        finally:
            pool.shutdown(cancel_futures=True)


def study_options(name: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the options that all studies share, and calls it with a `study`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option("--results", type=FOLDER, default=RESULTS / name, help=f"[default: build/benchmarks/{name}]")
        @click.option("--jobs", type=click.IntRange(min=1), default=1, help="Flights at a time.")
        @click.option("--again", is_flag=True, help="Also fly what has flown already.")
        @click.option("--table", is_flag=True, help="Fly nothing, and print what is there.")
        @wraps(command)
        def with_study(results: Path, jobs: int, again: bool, table: bool, **options: Any) -> None:
            command(study=Study(results, jobs, again, table), **options)

        return with_study

    return decorate


def _run_one(kind: type, trial: Callable[[], Any], file: Path) -> None:
    content: dict[str, Any] = {"commit": _commit()}
    try:
        content["figures"] = TypeAdapter(kind).dump_python(trial(), mode="json")
    except Exception as error:  # One flight's crash is a result, and must not stop the others.
        content |= {"crash": f"{type(error).__name__}: {error}", "trace": traceback.format_exc().splitlines()}
    unfinished = file.with_suffix(".part")
    unfinished.write_text(json.dumps(content, indent=1), encoding="utf-8")
    unfinished.replace(file)


def _read(kind: type[Figures], file: Path) -> tuple[str, Figures | Crash] | None:
    try:
        content = json.loads(file.read_bytes())
        if "crash" in content:
            return content["commit"], Crash(content["crash"])
        return content["commit"], TypeAdapter(kind).validate_python(content["figures"])
    except (OSError, ValueError, KeyError, ValidationError):
        return None


def _commit() -> str:
    try:
        asked = subprocess.run(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, capture_output=True, text=True)
    except OSError:
        return "unknown"
    return asked.stdout.strip() or "unknown"


def _plain(name: str) -> str:
    return "".join(letter if letter.isalnum() or letter in "-@+" else "_" for letter in name)
