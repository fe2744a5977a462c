"""One flight without video: `python -m benchmarks.no_video SCENE --plot flight.png`."""

import time
from pathlib import Path

import click

from app.errors import MeshpilotError
from app.flight.event_handler import StepMode
from app.messages import CommandLogged
from app.planning.patterns import Pattern
from app.runtime.routes import Node
from app.sim.faults import parse_fault
from app.sim.options import Model, SimOptions
from benchmarks.no_video import timeline
from benchmarks.no_video.flight import FPS, NeverLanded, fly
from benchmarks.no_video.flown import Flight
from benchmarks.running import cell, scene_path


def parse_kill(text: str) -> tuple[Node, float]:
    name, _, after_s = text.partition("@")
    try:
        return Node(name), float(after_s)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not STAGE@SECONDS. Write it like planner@40.") from None


def summary(flight: Flight) -> str:
    truth = flight.truth
    troubles = ["COLLIDED."] * truth.collided + ["MOTORS CUT."] * truth.motors_cut
    return (
        f"{Path(truth.scene_name).stem} {truth.seed}: {flight.flight_s:.0f} s, F {flight.f_score:.3f}, "
        f"recall {flight.recall:.3f}, reported {cell(flight.coverage, '.3f')}, clearance {flight.clearance_m:.2f} m, "
        f"outside the fence {flight.outside_fence_m:.2f} m, landed {flight.home_miss_m:.2f} m off, "
        f"{len(flight.measurements)} depth maps. {' '.join([*troubles, flight.reason])}"
    )


@click.command()
@click.argument("scene")
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--pattern", type=click.Choice([each.value for each in Pattern]), default=Pattern.ADAPTIVE.value)
@click.option("--planner", default="ddqn", show_default=True, help="ddqn, geometric or module:Class.")
@click.option("--steps", type=click.Choice([each.value for each in StepMode]))
@click.option("--model", type=click.Choice([each.value for each in Model]), default=Model.TT.value)
@click.option("--battery", type=click.FloatRange(0, 100), default=100.0, metavar="PERCENT")
@click.option("--fault", "faults", multiple=True, metavar="NAME@START+SECONDS")
@click.option("--kill", "kills", multiple=True, metavar="STAGE@SECONDS")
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
    kills: tuple[str, ...],
    swap: bool,
    plot: Path | None,
    commands: bool,
) -> None:
    """Prints a flight's figures and what it spent its time on."""
    started_s, scene, step_mode = time.process_time(), scene_path(scene), StepMode(steps) if steps else None
    try:
        options = SimOptions(Model(model), FPS, battery, tuple(map(parse_fault, faults)))
        kill = dict(map(parse_kill, kills))
        flight = fly(
            scene, seed, pattern=Pattern(pattern), planner=planner, steps=step_mode, options=options, kill=kill
        )
        if swap and not flight.ended.completed:
            click.echo(summary(flight))
            flight = fly(scene, seed, pattern=Pattern(pattern), planner=planner, steps=step_mode, earlier=flight)
    except NeverLanded as error:
        flight = error.flight
    except MeshpilotError as error:
        raise click.ClickException(str(error)) from error
    if commands:
        for logged in flight.all(CommandLogged):
            click.echo(f"{logged.stamp_s - flight.takeoff_s:7.2f} {logged.direction:5} {logged.text}")
    click.echo("\n".join(timeline.lines(flight)))
    click.echo(f"{summary(flight)} ({time.process_time() - started_s:.1f} CPU s)")
    if plot:
        from benchmarks.no_video.picture import draw

        draw(flight, summary(flight), plot)


if __name__ == "__main__":
    main()
