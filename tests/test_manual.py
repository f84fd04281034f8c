"""The manual against the product: its commands, links and alarms."""

import argparse
import os
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from coolward.daemon.operator.alarms.board import TEXTS
from coolward.plugins import Registry
from coolward.plugins.loader import resolve
from support.live_site import COOLWARD
from support.modbus_server import wait_until
from support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def shell_blocks(text):
    return [block.replace("\\\n", " ") for block in re.findall(r"```(?:sh|console)\n(.*?)```", text, re.S)]


@each_page
def test_every_command_and_flag_exists(page):
    commands, text = Registry().offers("commands"), page.read_text()
    lines = re.findall(r"`coolward ([^`]+)`", text)
    lines += re.findall(r"(?m)^(?:\S+=\S+ |sudo |\$ )*(?:\S*/)?coolward (.+)", "\n".join(shell_blocks(text)))
    # The page on plugins brings commands of its own.
    brought = re.findall(r'"([\w ]+)": Command\(', text)
    for words in (re.split(r" [|#>&]", line)[0].split() for line in lines):
        name = next((name for name in (" ".join(words[:2]), words[0]) if name in commands), None)
        if name is None:
            assert words[0] in {"--help", "--version", "model", "sim", *brought}, words
            continue
        resolve(commands[name].target).configure(parser := argparse.ArgumentParser())
        flags = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", parser.format_help()))
        assert {word.split("=")[0] for word in words if re.match(r"--?[a-z]", word)} <= flags, words


@each_page
def test_every_link_file_and_test_that_a_page_names_exists(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for path in re.findall(r"\btests/[\w/.]*\w", text):
        assert (ROOT / path).exists()
    tests = "".join(f"{path.stem}(\n{path.read_text()}" for path in (ROOT / "tests").rglob("test_*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", text) if f"{name}(" not in tests] == []


@pytest.mark.parametrize("folder", ["operate", "reference"])
def test_an_operators_pages_name_no_test_and_no_source_file(folder):
    pages = (ROOT / "docs" / folder).glob("*.md")
    text = "".join(page.read_text() for page in pages)
    assert text
    assert re.findall(r"\btest_\w+|\b(?:tests|daemon|drivers|plugins|policies|sim)/\w+|\w+\.py\b", text) == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


def test_the_manual_shows_every_command():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in Registry().offers("commands") if f"coolward {name}" not in manual] == []


def test_each_alarm_is_listed_under_its_severity():
    listed = []
    for section in (ROOT / "docs/operate/alarms.md").read_text().split("\n## "):
        severity = "critical" if section.startswith("Critical") else "warning"
        listed += [(code, severity) for code in re.findall(r"(?m)^\| `([\w-]+)` \|", section)]
    assert sorted(listed) == sorted((code, text["severity"]) for code, text in TEXTS.items())


@pytest.mark.slow
def test_the_rehearsal_works_as_printed(tmp_path):
    page = (ROOT / "docs/operate/commissioning.md").read_text()
    [block] = [block for block in shell_blocks(page) if "sim serve" in block]
    keys = {"cwd": tmp_path, "env": os.environ | {"PATH": f"{Path(COOLWARD).parent}:{os.environ['PATH']}"}}

    def run(words):
        return subprocess.run(words, capture_output=True, text=True, **keys)

    def has_written():
        return " steered " in run(["coolward", "status", "-c", "rehearsal/modbus.yaml"]).stdout

    with ExitStack() as stack:
        for line in block.splitlines()[:-1]:  # the last stops the two jobs, as leaving this block does
            words = shlex.split(line)
            if words[-1] == "&":
                stack.callback(stack.enter_context(subprocess.Popen(words[:-1], **keys)).terminate)
                wait_until(has_written if "run" in words else (tmp_path / "rehearsal/modbus.yaml").exists, 90)
            else:
                done = run(words)
                assert done.returncode == 0, (line, done.stdout, done.stderr)
    assert "release" in done.stdout
