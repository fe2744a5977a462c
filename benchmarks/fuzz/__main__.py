"""`python -m benchmarks.fuzz [TARGET...]`, on Linux. It needs `pip install atheris`."""

import io
import multiprocessing
import os
import sys
from contextlib import redirect_stderr
from importlib.util import find_spec
from pathlib import Path

import click

_WORK = Path(__file__).resolve().parents[2] / "build" / "fuzz"


@click.command()
@click.argument("names", metavar="[TARGET]...", nargs=-1)
@click.option("--seconds", default=60.0, show_default=True, help="Of CPU, for each target.")
@click.option("--work", type=Path, default=_WORK, help="Keeps the findings, and inputs to go on from.")
def main(names: tuple[str, ...], seconds: float, work: Path) -> None:
    if find_spec("atheris") is None:
        raise click.ClickException("This needs atheris. Install it with `python -m pip install atheris`.")
    os.environ["PROJ_NETWORK"] = "OFF"
    import atheris

    # It sees only what has not been imported before, and would name each module.
    with atheris.instrument_imports(include=["app"]), redirect_stderr(io.StringIO()):
        from benchmarks.fuzz.targets import TARGETS
    from benchmarks.fuzz import seeds
    from benchmarks.fuzz.campaign import Campaign
    from benchmarks.running import table_head, table_row

    if unknown := set(names) - set(TARGETS):
        raise click.BadParameter(f"There is no target {min(unknown)}. Use {', '.join(TARGETS)}.")
    click.echo(table_head("Target | CPU, s | Inputs | Refused | Findings"))
    context = multiprocessing.get_context("fork")
    findings: dict[str, str] = {}
    for name in names or TARGETS:
        received, results = context.Pipe(duplex=False)
        campaign = Campaign(TARGETS[name], getattr(seeds, name)(), work / name, seconds)
        (child := context.Process(target=campaign.fuzz, args=(results,))).start()
        child.join()
        died = 0.0, 0, 0, {str(work / name / "log.txt"): "The process died. The log names the input."}
        cpu_s, runs, refused, found = received.recv() if received.poll() else died
        click.echo(table_row(name, f"{cpu_s:.0f}", f"{runs:,}", f"{refused:,}", str(len(found))))
        findings |= found
    for path, fault in findings.items():
        click.echo(f"{path}: {fault}")
    sys.exit(bool(findings))


if __name__ == "__main__":
    main()
