"""Time against a video's length, and how time and memory grow with it: `python -m benchmarks.length`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import av
import click

from benchmarks.films import Film
from benchmarks.running import FOLDER, ROOT, reconstruct, table_head, table_row

_MINUTE = Film("shed", seconds=60, fps=30)


def repeat(source: Path, target: Path, times: int) -> None:
    """The film ends where it starts, so its copies join into one unbroken flight."""
    with av.open(source) as reader, av.open(target, "w") as writer:
        stream = reader.streams.video[0]
        copy = writer.add_stream_from_template(stream)
        for lap in range(times):
            reader.seek(0)
            for packet in reader.demux(stream):
                if packet.pts is not None and stream.duration:
                    packet.pts = packet.dts = packet.pts + lap * stream.duration
                    packet.stream = copy
                    writer.mux(packet)


@click.command()
@click.option("--films", type=FOLDER, default=ROOT / "build" / "films", help="Where the films are kept between runs.")
@click.option("--minutes", default=10, show_default=True, help="The length of the long video.")
def main(films: Path, minutes: int) -> None:
    folder = _MINUTE.make(films / "shed-minute")
    click.echo(table_head("Video | Quality | Placed | Keyframes | Seconds | Share of its length | Peak GB"))
    with TemporaryDirectory(prefix="meshpilot-") as scratch:
        for quality, length in dict.fromkeys([("live", 1), ("final", 1), ("final", minutes)]):
            video, out_dir = Path(scratch, f"{length}.mp4"), Path(scratch, f"{quality}-{length}")
            repeat(folder / "video.mp4", video, length)
            report, cost = reconstruct(video, out_dir, "--camera", folder / "camera.json", "--quality", quality)
            placed, share = f"{report.frames_placed} of {report.frames}", cost.seconds / (60 * length)
            figures = str(report.keyframes), f"{cost.seconds:.0f}", f"{share:.2f}", f"{cost.peak_gb:.1f}"
            click.echo(table_row(f"{length} min", quality, placed, *figures))


if __name__ == "__main__":
    main()
