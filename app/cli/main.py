"""The `meshpilot` command. A subcommand's module is imported only when it runs."""

import importlib
import io
import sys

import click

from app.cli.caches import keep_caches_in_data_folder
from app.errors import BadInput, MeshpilotError

# Each is `command` in the module of the same name in commands/.
_COMMANDS = {
    "demo": "Start the station and scan a simulated shed.",
    "serve": "Start the control station.",
    "doctor": "Check this computer and a drone, and say what to mend.",
    "scan": "Fly round a target and make its mesh.",
    "goto": "Fly to a point through an unknown place, and land there.",
    "survey": "Find an area's buildings, with several drones.",
    "finish": "Make the results of a flight that stopped before it had.",
    "replay": "Make a flight's results again from its record.",
    "reconstruct": "Make a mesh from a video or a folder of photos.",
    "detect": "Find buildings or drones in pictures.",
    "depth": "Estimate depth from one picture, or score a model that does.",
    "export": "Write a result in another tool's format.",
    "routes": "Write a survey's or a scan's routes for other apps to fly.",
    "calibrate": "Make a camera.json from pictures of a chessboard.",
    "marker": "Write a printable marker that gives a model its scale.",
    "sim": "Run a simulated Tello on loopback.",
    "train": "Train a network of models/.",
    "figures": "Draw the planner's figures.",
}
_HIDDEN = ("job",)  # The station's own.


class _LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*_COMMANDS, *_HIDDEN):
            return None
        keep_caches_in_data_folder()
        return importlib.import_module(f"app.cli.commands.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(cls=_LazyCommands, epilog="Add --debug to any command to see a failure's traceback.")
@click.version_option(package_name="meshpilot")
def meshpilot() -> None:
    """Scan a thing with a one-camera drone, fly it to a point, or turn footage into a mesh."""


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(errors="replace")  # Into a pipe, Windows writes a code page that lacks many signs.
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    try:
        return meshpilot.main(arguments or ["--help"], prog_name="meshpilot", standalone_mode=False) or 0
    except Exception as error:
        if "--debug" in sys.argv:
            raise
        line, status = _explain(error)
        click.echo(f"meshpilot: {' '.join(line.split())}", err=True)
        return status


def _explain(error: Exception) -> tuple[str, int]:
    match error:
        case MeshpilotError():
            return str(error), error.exit_status
        case click.ClickException():
            return f"{error.format_message()} See --help.", BadInput.exit_status
        case click.Abort():
            return "Interrupted.", 1
        case OSError():
            return str(error), 1
    return f"Unexpected {type(error).__name__}: {error}. Run again with --debug for the traceback.", 1
