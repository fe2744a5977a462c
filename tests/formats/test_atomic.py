from pathlib import Path

import pytest

from app.formats import atomic


@pytest.mark.parametrize(("refusals", "left"), [(2, b"new"), (10, b"old")])
def test_a_file_that_windows_holds_for_a_reader_is_replaced_once_it_is_let_go(tmp_path, monkeypatch, refusals, left):
    path, replace, tries = tmp_path / "report.json", Path.replace, []
    path.write_bytes(b"old")

    def replace_unless_held(new, old):
        tries.append(new)
        if len(tries) <= refusals:
            raise PermissionError
        return replace(new, old)

    monkeypatch.setattr(atomic, "_RETRIES", 3)
    monkeypatch.setattr(Path, "replace", replace_unless_held)
    if left == b"new":
        atomic.write_atomically(path, b"new")
    else:
        with pytest.raises(PermissionError):
            atomic.write_atomically(path, b"new")
    assert path.read_bytes() == left and list(tmp_path.iterdir()) == [path]
