"""The pipeline words its messages for a terminal. The page has controls in place of options, and shows no paths."""

import re
from pathlib import Path

_REWORDINGS = (
    (r"Give a new or empty folder as --out", "Delete this mission, then import it again"),
    (r"(Wait for it), or choose another --out", r"\1, then retry"),
    (r"Choose another --out", "Check the disk, then retry"),
    (r",? or choose another --out", ""),
    (r"Check the path and its permissions", "Import it again"),
    (r"leave out --camera", "import it again without the camera file"),
    (r"Check --camera", "Check the camera file"),
    (r"leave out --telemetry", "import the video without it"),
    (r"Use --no-crop to keep its surroundings", "To keep more, import it again with “Keep the surroundings”"),
    (r"(,| with) or (leave out|without) --scheduler", ""),
    (r"run the same command again,?", "retry"),
    (r"Use --quality final", "Import it again at final quality"),
    (r"Mend it, or choose another --depth", "Import it again with another depth method"),
    (r"Mend the tracker, or leave out --tracker", "Import it again with the standard tracker"),
    (r", and no --camera gives it", ", and no camera file gives it"),
    (r" or as --distance", ""),
    (r"give --distance", "give a taped length under Review"),
    (r"and --marker-size", "and give the marker's size"),
    (r"give a video by its own path", "import a video by itself"),
)


def for_page(message: str, data_dir: Path) -> str:
    """A path in the data folder is cut down to its last name."""
    inside = re.escape(str(data_dir)) + r"[/\\](?:missions|footage)[/\\][\w-]+"
    # An upload's files lie one folder down, and that folder's name may hold spaces.
    message = re.sub(inside + r"[/\\]files[/\\][^/\\]+[/\\]", "", message)
    message = re.sub(inside + r"[/\\]files\b", "the folder", message)
    message = re.sub(inside + r"[/\\]", "", message)
    message = re.sub(inside, "the mission's folder", message)
    for terminal, page in _REWORDINGS:
        message = re.sub(terminal, page, message)
    line = " ".join(message.split()).encode(errors="replace").decode()
    return re.sub(r"^the ", "The ", line)
