"""The picture of a learning curve: the training loss over a measure on held-out data."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure

Series = tuple[str, Sequence[float]]  # An axis's label, and the values along it.


def curve_png(title: str, progress: Series, losses: Sequence[float], measure: Series) -> bytes:
    figure = Figure(figsize=(6.5, 6), layout="constrained")
    above, below = figure.subplots(2, 1, sharex=True)
    above.plot(progress[1], losses, ".-", color="tab:blue")
    above.set(title=title, ylabel="Training loss")
    below.plot(progress[1], measure[1], ".-", color="black")
    below.set(xlabel=progress[0], ylabel=measure[0])
    for axes in (above, below):
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80)
    return picture.getvalue()
