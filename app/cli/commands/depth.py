"""`meshpilot depth`: uses and scores the models that see depth in one picture."""

from pathlib import Path

import click

from app.cli.options import depth as shared
from app.cli.options.device import chosen_device
from app.cli.options.new_file import check_new, write_new
from app.cli.options.training import work_option
from app.errors import BadInput

_weights_option = click.option(
    "--weights",
    type=click.Path(path_type=Path),
    help="A model or an ensemble from `meshpilot train`.  [default: the shipped sparse-to-dense model]",
)


@click.group("depth", no_args_is_help=False)
def command() -> None:
    """Estimate depth from one picture, or score a model that does."""


@command.command()
@click.argument("picture", type=click.Path(path_type=Path))
@click.option(
    "--sparse",
    type=click.Path(path_type=Path),
    help="Measured depth of the same view: a 16-bit PNG in millimetres, with 0 where there is none.",
)
@_weights_option
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The new 16-bit PNG, in millimetres.")
@shared.force_option
def estimate(picture: Path, sparse: Path | None, weights: Path | None, out: Path, force: bool) -> None:
    """Write a picture's dense depth."""
    if out.suffix.lower() != ".png":
        raise BadInput(f"Depth is written as a 16-bit PNG. End {out} with .png.")
    check_new(out, force=force)
    import cv2

    from app.networks.mono.files import load_ensemble  # Brings torch; --help need not wait.
    from app.networks.mono.hints import NEIGHBOURS
    from app.training.depth.depth_files import depth_png, read_picture, read_points

    image = read_picture(picture)
    points, model = read_points(sparse, image) if sparse else None, load_ensemble(weights)
    if model.needs_points and points is None:
        raise BadInput("This model fills in measured depth. Give it with --sparse, or give other --weights.")
    if (depth_m := model.estimate(image, points)) is None:
        raise BadInput(f"{sparse} has too few points. Give at least {NEIGHBOURS}, spread over the picture.")
    write_new(out, depth_png(cv2.resize(depth_m, image.shape[1::-1]).astype("float32")))
    click.echo(f"Wrote {out}: from {depth_m.min():.2f} to {depth_m.max():.2f} m.")


@command.command()
@_weights_option
@shared.data_option
@click.option(
    "--points",
    type=click.IntRange(0, 100_000),
    help="How many true depths the model is given.  [default: 200 if it needs them, else 0]",
)
@click.option("--align", is_flag=True, help="Scale each estimate to the truth's median, for depth of no known scale.")
@click.option("--crop", is_flag=True, help="Leave out the border, as papers do on NYU (Eigen's crop).")
@work_option
def score(weights: Path | None, data: Path | None, points: int | None, align: bool, crop: bool, work_dir: Path) -> None:
    """Print RMSE, REL and delta 1 to 3 on a test set."""
    from app.networks.mono.files import load_ensemble
    from app.networks.mono.hints import NEIGHBOURS
    from app.training.depth.pairs import Split
    from app.training.depth.scores import USUAL_POINTS, Trial

    model = load_ensemble(weights).to(chosen_device())
    points = USUAL_POINTS * model.needs_points if points is None else points
    if points < NEIGHBOURS and (points or model.needs_points):
        raise BadInput(f"{points} points are too few. Give --points {NEIGHBOURS} or more.")
    pairs = shared.source_of(data, work_dir, sparse=model.needs_points).pairs(Split.TEST)
    scores = Trial(points, align, crop).score(model.estimate, pairs)
    click.echo(f"{scores.pictures:,} of {len(pairs):,} test pictures, {points} points each: {scores}")
    if align:
        click.echo("Each estimate was scaled to the truth. Where 8-bit depth has no scale, 255 stands for 1 m.")
