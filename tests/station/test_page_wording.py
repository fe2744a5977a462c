import ast
import re
from pathlib import Path

import pytest

import app
from app.station.page_wording import for_page

DATA = Path("/home/a b/data (1)").resolve()
UPLOAD = DATA / "footage" / "20260101-120000-0a1b2c3d"


@pytest.mark.parametrize(
    "module",
    [
        *("formats/mission/camera_file", "formats/mission/folder", "slam/placing/marker", "slam/placing/placement"),
        *("missions/report/advice", "missions/results/model", "missions/results/target"),
    ],
)
def test_no_option_of_the_command_line_reaches_the_page(module):
    tree = ast.parse((Path(app.__file__).parent / f"{module}.py").read_text(encoding="utf-8"))
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    assert [text for text in texts if re.search(r" --\w", for_page(text, DATA))] == []


def test_a_path_is_cut_down_to_the_name_that_the_user_knows():
    assert for_page(f"{UPLOAD / 'files' / 'Old barn' / 'a b.mp4'} is empty.", DATA) == "a b.mp4 is empty."
    assert for_page(f"{UPLOAD / 'files'} holds no photos.", DATA) == "The folder holds no photos."
