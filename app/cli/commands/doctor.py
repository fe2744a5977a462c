"""`meshpilot doctor`: names what would stop a flight, and how to mend it."""

from contextlib import closing
from pathlib import Path

import click

from app.drones.readings import Readings
from app.drones.urls import is_autopilot, parse_drone_url
from app.errors import MeshpilotError
from app.flight.safety.rules import Limits
from app.runtime.unpiloted.diagnosis import diagnose
from app.runtime.unpiloted.findings import Finding, Verdict, fault_from, first_fault, is_settled
from app.settings import Settings, load_settings
from app.station.ground import computer
from app.station.ground.examination import examine

_WATCH_S = 5.0  # Long enough for a poor link to show.
_LONGEST_WATCH_S = 30.0
_MARKS = {
    Verdict.GOOD: ("ok", "green"),
    Verdict.WARNING: ("WARN", "yellow"),
    Verdict.FAULT: ("FAIL", "red"),
    Verdict.MEASURING: ("?", None),
    Verdict.UNKNOWN: ("-", None),
}
_NO_DRONE = (
    "No drone was checked. Switch one on, join its Wi-Fi, and run: meshpilot doctor --drone tello://192.168.10.1"
)


@click.command("doctor")
@click.option(
    "--drone",
    "url",
    metavar="URL",
    help="tello://HOST, mavlink:CONNECTION or sim:SCENE. Left out, only this computer is checked.",
)
@click.option("--data-dir", type=click.Path(path_type=Path), metavar="DIR", help="The station's data folder.")
def command(url: str | None, data_dir: Path | None) -> None:
    """Check this computer and a drone on the ground, and say how to mend what would stop a flight.

    It never starts the motors.
    """
    settings = load_settings(data_dir=data_dir)
    if url is not None:
        parse_drone_url(url)
    findings = _show("This computer", _check_computer(settings, with_drone=url is not None))
    if url is None:
        click.echo(_NO_DRONE)
    else:
        findings += _show(
            f"The drone, {url.partition('?')[0]}", _check_drone(url, Limits(settings.ceiling_m, settings.reserve_pct))
        )
    if fault := first_fault(findings):
        raise MeshpilotError(fault.line)
    if not is_settled(findings):
        raise MeshpilotError("The link comes and goes, so not all could be measured. Move nearer to the drone.")


def _check_computer(settings: Settings, with_drone: bool) -> list[Finding]:
    """A drone's own check covers its ports, or the simulator."""
    data_dir = settings.data_dir.expanduser().absolute()
    return [
        computer.check_data_folder(data_dir),
        computer.check_disk(data_dir),
        computer.check_page_libraries(),
        computer.check_station_port(settings.host, settings.port),
        *([] if with_drone else [computer.check_drone_ports(), _check_opengl()]),
    ]


def _check_opengl() -> Finding:
    from app.sim.render.renderer import open_context

    try:
        context = open_context()
    except MeshpilotError as error:
        return fault_from("simulator", str(error))
    renderer = context.info["GL_RENDERER"]
    context.release()
    return Finding("simulator", Verdict.GOOD, f"OpenGL on {renderer}")


def _check_drone(url: str, limits: Limits) -> list[Finding]:
    with closing(examine(url)) as examination:
        for seen, _ in examination:
            findings = diagnose(seen, limits, mavlink=is_autopilot(url))
            if not isinstance(seen, Readings) or seen.watched_s > (
                _WATCH_S if is_settled(findings) else _LONGEST_WATCH_S
            ):
                break
    return findings


def _show(title: str, findings: list[Finding]) -> list[Finding]:
    click.echo(title)
    for finding in findings:
        mark, colour = _MARKS[finding.verdict]
        click.echo(f"  {click.style(mark.ljust(4), fg=colour)}  {finding.name:<15} {finding.value or ''}".rstrip())
        if finding.cause:
            click.echo(f"        {finding.line}")
    return findings
