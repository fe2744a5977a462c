"""One flight without video: `python -m benchmarks.no_video SCENE --plot flight.png`."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import shapely

from app.errors import MeshpilotError
from app.flight.steering.event_handler import StepMode
from app.messages import CommandLogged
from app.planning.scan.patterns import Pattern
from app.sim.options import Model, SimOptions
from benchmarks.mishaps import Faults, reads_back
from benchmarks.no_video import timeline
from benchmarks.no_video.flight import FPS, fly
from benchmarks.no_video.flown import Flight
from benchmarks.running import cell, scene_path


def summary(flight: Flight) -> str:
    troubles = [f"{trouble.upper()}." for trouble in flight.safety.troubles]
    return (
        f"{Path(flight.truth.scene_name).stem} {flight.truth.seed}: {flight.flight_s:.0f} s, F {flight.f_score:.3f}, "
        f"recall {flight.recall:.3f}, reported {cell(flight.coverage, '.3f')}, clearance {flight.clearance_m:.2f} m, "
        f"{flight.safety.line_gap_m:.2f} m from the fence and zones, "
        f"landed {flight.home_miss_m:.2f} m off, {len(flight.measurements)} depth maps. "
        + " ".join([*troubles, flight.reason])
    )


def _polygon_m(corners: str) -> shapely.Polygon:
    return shapely.Polygon([tuple(map(float, corner.split(","))) for corner in corners.split()])


@click.command()
@click.argument("scene")
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--pattern", type=click.Choice([each.value for each in Pattern]), default=Pattern.ADAPTIVE.value)
@click.option("--planner", default="ddqn", show_default=True, help="ddqn, geometric or module:Class.")
@click.option("--steps", type=click.Choice([each.value for each in StepMode]))
@click.option("--model", type=click.Choice([each.value for each in Model]), default=Model.TT.value)
@click.option("--battery", type=click.FloatRange(0, 100), default=100.0, metavar="PERCENT")
@click.option("--fault", "faults", multiple=True, help="Like video-off@30+5, kill-planner@40 or disk-full@40.")
@click.option("--fence", type=_polygon_m, metavar="'X,Y X,Y ...'", help="Its corners in the mission frame.")
@click.option("--no-fly", "zones", type=_polygon_m, multiple=True, metavar="'X,Y X,Y ...'", help="One zone's corners.")
@click.option("--record", is_flag=True, help="Write the flight's record, and read it back.")
@click.option("--swap", is_flag=True, help="If the scan ends early, go on with a fresh battery.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), metavar="PNG")
@click.option("--commands", is_flag=True, help="Also print all that was sent to the drone, and its replies.")
def main(
    scene: str,
    seed: int,
    pattern: str,
    planner: str,
    steps: str | None,
    model: str,
    battery: float,
    faults: tuple[str, ...],
    fence: shapely.Polygon | None,
    zones: tuple[shapely.Polygon, ...],
    record: bool,
    swap: bool,
    plot: Path | None,
    commands: bool,
) -> None:
    """Prints what a flight spent its time on, and its figures."""
    started_s, step_mode = time.process_time(), StepMode(steps) if steps else None
    scan = partial(fly, scene_path(scene), seed, pattern=Pattern(pattern), planner=planner, steps=step_mode)
    scan = partial(scan, drawn_fence_m=fence, no_fly_m=zones)
    try:
        wrong = Faults.parse(faults, SimOptions(Model(model), FPS, battery, failsafe_lands=True))
        with TemporaryDirectory(prefix="meshpilot-") as scratch:
            record_dir = Path(scratch) if record or wrong.disk_full_s is not None else None
            flight = scan(options=wrong.options, kill=wrong.kill, disk_full_s=wrong.disk_full_s, record_dir=record_dir)
            if record_dir and not reads_back(record_dir, flight.said):
                click.echo("THE RECORD DOES NOT READ BACK.")
        if swap and not flight.completed:
            click.echo(summary(flight))
            flight = scan(options=SimOptions(Model(model), FPS, failsafe_lands=True), earlier=flight)
    except MeshpilotError as error:
        raise click.ClickException(str(error)) from error
    for logged in flight.all(CommandLogged) if commands else ():
        click.echo(f"{logged.stamp_s - flight.takeoff_s:7.2f} {logged.direction:5} {logged.text}")
    click.echo("\n".join(timeline.lines(flight)))
    click.echo(f"{summary(flight)} ({time.process_time() - started_s:.1f} CPU s)")
    if plot:
        from benchmarks.no_video.picture import draw

        draw(flight, summary(flight), plot)


if __name__ == "__main__":
    main()
