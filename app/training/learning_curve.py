"""A learning curve: the training loss over a measure on held-out data, saved as a file and as a picture."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Literal, TypeVar

from matplotlib.figure import Figure
from pydantic import BaseModel

from app.formats.atomic import write_atomically

_MARGINS = {"left": 0.13, "right": 0.98, "bottom": 0.08, "top": 0.95, "hspace": 0.06}


class Check(BaseModel, frozen=True):
    """One point of a curve. Each kind of network adds its measure."""

    steps: int
    loss: float  # The mean since the last check.


class ClassifierCheck(Check, frozen=True):
    accuracy: float


class DetectorCheck(Check, frozen=True):
    ap50: float


CheckT = TypeVar("CheckT", bound=Check)


class Curve(BaseModel, Generic[CheckT], frozen=True):
    format_version: Literal[1] = 1
    checks: tuple[CheckT, ...]


def save_curve(weights: Path, checks: list[CheckT], title: str, label: str, measure: Callable[[CheckT], float]) -> None:
    """Beside `weights`. The picture has `measure` on an axis named `label`."""
    figure = Figure(figsize=(6.5, 6))
    above, below = figure.subplots(2, 1, sharex=True, gridspec_kw=_MARGINS)
    steps = [check.steps for check in checks]
    above.plot(steps, [check.loss for check in checks], ".-", color="tab:blue")
    above.set(title=title, ylabel="Training loss")
    below.plot(steps, [measure(check) for check in checks], ".-", color="black")
    below.set(xlabel="Steps", ylabel=label)
    for axes in (above, below):
        axes.grid(alpha=0.3)
    write_curve_files(weights, Curve(checks=tuple(checks)), figure)


def write_curve_files(weights: Path, curve: BaseModel, figure: Figure) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80)
    # Without serialize_as_any, pydantic would keep only the fields of the bare Check.
    write_atomically(weights.with_suffix(".curve.json"), curve.model_dump_json(serialize_as_any=True).encode() + b"\n")
    write_atomically(weights.with_suffix(".curve.png"), picture.getvalue())
