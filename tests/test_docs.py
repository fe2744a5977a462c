"""The manual against the tree: its links, paths, commands, settings and quoted figures."""

import re
import shlex
from functools import cache
from pathlib import Path

import click
import pytest

from app.cli.main import meshpilot
from config import Settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*.md"))]
BENCHMARKS = ROOT / "docs" / "benchmarks.md"
SOURCE_FOLDERS = ("app", "benchmarks", "migrations", "static/js", "tests")

CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\[([^\[\]]*)\]\((?!https?:)([^)#]*)#?([^)]*)\)")
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
COMMAND = re.compile(r"^ *(?:\w+=\S+ )*(?:\./run|\S*meshpilot) (?!test\b)(.*?)(?: &| {2,}.*)?$", re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@cache
def prose_of(page):
    return CODE_BLOCK.sub("", text_of(page))


@cache
def sections_of(page):
    """Each heading's text down to the next heading, by the anchor that GitHub gives it."""
    _, *parts = re.split(r"^#+ (.*)$", prose_of(page), flags=re.MULTILINE)
    anchors = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in parts[::2]]
    return dict(zip(reversed(anchors), reversed(parts[1::2]), strict=True))  # Of two alike, the first has the anchor.


def links():
    for page in PAGES:
        for words, file, anchor in LINK.findall(prose_of(page)):
            yield page, words, (page.parent / file).resolve() if file else page, anchor


def parse(arguments):
    """As click does before it runs a command."""
    command, parent = meshpilot, None
    while isinstance(command, click.Group):
        parent = click.Context(command, parent)
        _, command, arguments = command.resolve_command(parent, arguments)
    command.make_context(command.name, arguments, parent).close()


def test_every_link_leads_to_a_file_and_a_heading():
    assert not [
        f"{page.name}: {target.name}#{anchor}"
        for page, _, target, anchor in links()
        if not target.exists() or (anchor and anchor not in sections_of(target))
    ]


def test_the_readme_leads_to_every_page():
    listed = {target for page, _, target, _ in links() if page == ROOT / "README.md"}
    assert not set(ROOT.glob("docs/*.md")) - listed


def test_every_source_file_that_is_named_exists():
    """A table may give a path from the folder that its heading names, so any tail of a real path will do."""
    tree = [path.relative_to(ROOT) for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*")]
    tails = {"/".join(path.parts[start:]) for path in tree for start in range(len(path.parts))}
    assert not [
        f"{page.name}: {path}"
        for page in PAGES
        for path in re.findall(r"`((?:app|benchmarks|tests)/[\w./*]*|\w[\w/]*\.(?:py|js))`", prose_of(page))
        if path.rstrip("/") not in tails and not any(ROOT.glob(path))
    ]


def test_every_module_that_is_imported_or_run_exists():
    named = re.compile(r"(?:from |-m |`)((?:app|benchmarks)(?:\.[a-z_]\w*)+)")
    assert not [
        f"{page.name}: {name}"
        for page in PAGES
        for name in named.findall(text_of(page))
        if not any(
            (path := ROOT / module.replace(".", "/")).with_suffix(".py").exists() or (module == name and path.is_dir())
            for module in (name, name.rpartition(".")[0])  # The last word may be a function.
        )
    ]


def test_every_command_that_is_shown_parses(monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: Path(value))  # The files are the reader's.
    shown = [
        (page, line)
        for page in PAGES
        for block in CODE_BLOCK.findall(text_of(page))
        for line in COMMAND.findall(re.sub(r" \\\n +", " ", block))
    ]
    assert len(shown) > 50
    refused = []
    for page, line in shown:
        try:
            parse(shlex.split(line, comments=True))
        except click.ClickException as error:
            refused.append(f"{page.name}: {line}: {error.format_message()}")
    assert not refused


@pytest.mark.parametrize("line", ["scan --hurry", "train ddqn --epsilon-decay never", "fly", "reconstruct walk.mp4"])
def test_a_wrong_command_would_be_noticed(line):
    with pytest.raises(click.UsageError):
        parse(line.split())


def test_the_settings_page_has_every_setting_and_no_other():
    listed = re.findall(r"^\| `MESHPILOT_(\w+)`", text_of(ROOT / "docs" / "settings.md"), re.MULTILINE)
    assert sorted(name.lower() for name in listed) == sorted(Settings.model_fields)


def test_a_quoted_figure_stands_in_the_benchmark_that_it_links_to():
    quoted = [
        (page, number, anchor)
        for page, words, target, anchor in links()
        if target == BENCHMARKS
        for number in NUMBER.findall(words)
    ]
    assert {page.name for page, _, _ in quoted} >= {"README.md", "papers.md"}
    assert not [
        f"{page.name}: {number} is not under #{anchor}"
        for page, number, anchor in quoted
        if number not in NUMBER.findall(sections_of(BENCHMARKS).get(anchor, ""))
    ]
