"""The real ./run in a folder of its own. The installers that it calls are scripts that log their arguments."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="./run installs system packages on Linux")

RUN = Path(__file__).resolve().parents[1] / "run"
TOOLS = ("bash", "cat", "cksum", "dirname", "env", "grep", "mkdir", "nice", "readlink", "rm", "sleep", "uname")


class Machine:
    def __init__(self, folder):
        self.root, self.bin, self.log = folder / "my checkout", folder / "bin", folder / "log"
        self.venv_bin = self.root / ".venv" / "bin"
        for made in (self.bin, self.venv_bin, self.root / "static"):
            made.mkdir(parents=True)
        shutil.copy(RUN, self.root)
        for name in ("requirements.txt", "pyproject.toml", "package.json", "package-lock.json", "static/vendor.mjs"):
            (self.root / name).touch()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        for name in ("node", "apt-get", "chromium"):
            self.program(self.bin / name)
        self.program(self.bin / "id", "echo 0")
        self.program(self.bin / "npm", "mkdir -p static/vendor")
        for name in ("pip", "ruff", "mypy", "lint-imports", "pytest"):
            self.program(self.venv_bin / name)
        self.program(self.venv_bin / "meshpilot", 'printf "%s|" "$PWD" "$@"; exit 2')
        self.pip()

    def program(self, path, body=""):
        path.write_text(f'#!/usr/bin/env bash\necho "{path.name} $*" >>"{self.log}"\n{body}\n')
        path.chmod(0o755)

    def pip(self, install="", config=""):
        cases = f'"-m pip install"*) {install};; "-m pip config"*) echo "{config}";; *) exec "{sys.executable}" "$@";;'
        self.program(self.venv_bin / "python", f'case "$*" in {cases} esac')

    def start(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([self.root / "run", *arguments], cwd=self.bin, env={"PATH": str(self.bin)}, **pipes)

    def run(self, *arguments):
        self.log.write_text("")
        process = self.start(*arguments)
        out, errors = process.communicate()
        return process.returncode, out, errors

    def calls(self, words):
        return [line for line in self.log.read_text().splitlines() if words in line]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_it_sets_up_once_and_passes_on_folder_arguments_and_status(machine):
    wanted = (2, f"{machine.bin}|reconstruct|my video.mp4|")
    assert machine.run("reconstruct", "my video.mp4")[:2] == wanted
    assert machine.calls("npm ci") and machine.calls("-e .[test]")
    assert machine.run("reconstruct", "my video.mp4") == (*wanted, "")
    assert not machine.calls("npm") and not machine.calls("python")


def test_new_pins_are_installed(machine):
    machine.run()
    (machine.root / "requirements.txt").write_text("numpy==3\n")
    machine.run()
    assert machine.calls("-e .[test]") and not machine.calls("npm")


def test_a_failed_install_prints_its_command_and_is_taken_up_again(machine):
    half_installed = machine.root / ".venv/lib/python3.11/site-packages/numpy-2.dist-info"
    machine.pip(install=f'mkdir -p "{half_installed}"; exit 1')
    status, _, errors = machine.run()
    assert status == 1 and "-m pip install" in errors.splitlines()[-1]
    machine.pip()
    assert machine.run()[0] == 2
    assert machine.calls("-e .[test]") and not half_installed.exists()


def test_two_at_once_install_once(machine):
    machine.pip(install="sleep 0.3")
    for process in [machine.start(), machine.start()]:
        process.communicate()
    assert [len(machine.calls(words)) for words in ("npm ci", "-e .[test]", "meshpilot")] == [1, 1, 2]


def test_python_is_installed_only_where_there_is_none(machine):
    (machine.venv_bin / "python").rename(machine.bin / "python3.12")
    machine.run()
    assert not machine.calls("--no-install-recommends python3")
    (machine.bin / "python3.12").unlink()
    machine.run()
    assert machine.calls("--no-install-recommends python3")


def test_without_root_or_sudo_it_prints_the_apt_command(machine):
    (machine.bin / "node").unlink()
    machine.program(machine.bin / "id", "echo 1000")
    status, _, errors = machine.run()
    assert status == 1 and not machine.calls("apt-get")
    assert errors.splitlines()[-1].strip().startswith("sudo apt-get update && sudo apt-get install -y")
    assert errors.strip().endswith("nodejs npm")


@pytest.mark.parametrize("reason", ["global.index-url", "user.extra-index-url", ":env:.find-links", "card", None])
def test_torchs_cpu_build_is_taken_only_with_no_card_and_no_configured_index(machine, reason):
    if reason == "card":
        machine.program(machine.bin / "nvidia-smi")
    elif reason:
        machine.pip(config=f"{reason}='/wheels'")
    elif any(vendor.read_text() == "0x10de\n" for vendor in Path("/sys/bus/pci/devices").glob("*/vendor")):
        pytest.skip("this machine has an NVIDIA card")
    machine.run()
    assert bool(machine.calls("whl/cpu")) == (reason is None)


def test_a_failing_linter_fails_the_run_and_the_tests_still_run(machine):
    machine.program(machine.venv_bin / "mypy", "exit 1")
    status, _, errors = machine.run("test", "-x", "node::test_it")
    assert (status, errors.splitlines()[-1]) == (1, "run: Failed: mypy")
    assert machine.calls("pytest") == [f"pytest -x {machine.bin}/node::test_it"]
    status, _, errors = machine.run("test")
    assert (status, errors.splitlines()[-1]) == (1, "run: Failed: mypy")
    assert len(machine.calls("pytest")) == 2
