"""The guides are run as they are written.

A block with a title is a file, a `diff` is applied, and in a `console` each `$` line is run. The lines after
it, up to any "...", must start lines of its output, in order. It must succeed, unless one starts "Failed".
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import run_command
from node_support import node_modules
from support import ROOT, git

from paseo_protocol.standin import StandIn

BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.M | re.S)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_line(line, folder, variables):
    if re.fullmatch(r"paseo-compat [\w ./-]+", line):  # It needs nothing of a shell.
        return run_command(*line.split(), cwd=folder, env=variables)
    return subprocess.run(line, shell=True, cwd=folder, env=variables, capture_output=True, text=True)


def follow(page, folder, **more_variables):
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        **{f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
        **more_variables,
    }
    ran = 0
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title:
            (folder / title).parent.mkdir(exist_ok=True)
            (folder / title).write_text(text)
        elif language == "diff":
            subprocess.run(["git", "apply"], cwd=folder, input=text.encode(), check=True)
        for command, *shown in map(
            str.splitlines, re.split(r"^\$ ", text, flags=re.M)[1:] * (language == "console")
        ):
            done = run_line(command, folder, variables)
            printed = iter(done.stdout.splitlines())
            for line in shown:
                start = line.partition("...")[0]
                assert not start or any(found.startswith(start) for found in printed), (line, done)
            assert done.returncode == any(line.startswith("Failed") for line in shown), done
            ran += 1
    assert ran


def test_adding_an_rpc(tmp_path):
    """The clone replays one recording and scans one file for tags. `.ci/run` checks all of them."""
    for name in ("codegen", "compat", "paseo_protocol", "schemas"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("golden", "node_modules"))
    (tmp_path / "compat/golden").mkdir()
    shutil.copy(ROOT / "compat/golden/0.5.0-beta.4/handshake.jsonl", tmp_path / "compat/golden")
    shutil.copy(ROOT / ".gitignore", tmp_path)
    settings = (ROOT / "pyproject.toml").read_text("utf-8")
    one_source = 'sources = ["paseo_protocol/client/core/capabilities.py"]'
    (tmp_path / "pyproject.toml").write_text(re.sub(r"(?m)^sources = .*", one_source, settings), "utf-8")
    for command in ("init", "add .", "commit -m Start"):
        git(tmp_path, *command.split())
    follow(ROOT / "docs/guides/add-an-rpc.md", tmp_path, PYTHONPATH=str(tmp_path))


@pytest.mark.parametrize("guide", ["your-own-protocol.md", "follow-upstream.md", "write-a-bot.md"])
def test_a_guide_that_starts_in_an_empty_folder(guide, tmp_path):
    follow(ROOT / "docs/guides" / guide, tmp_path)


@pytest.mark.parametrize("release", ["0.1.102", "0.11.1"])
def test_the_client_in_another_language(release, tmp_path, monkeypatch):
    (tmp_path / "node_modules").symlink_to(node_modules())
    titles = [f"Agent {number}" for number in range(101)]  # They fill two pages.
    with StandIn(release) as daemon:
        for title in titles:
            daemon.add_agent(title=title)
        monkeypatch.setenv("PASEO_HOST", daemon.address)
        follow(ROOT / "docs/guides/another-language.md", tmp_path)
        printed = subprocess.check_output(["node", tmp_path / "agents.mjs", daemon.address], text=True)
    assert sorted(printed.splitlines()) == sorted([f"Paseo {release}", *(f"{each}: idle" for each in titles)])


def test_the_readmes_finding_is_real():
    follow(ROOT / "README.md", ROOT)


def test_the_readmes_client_example():
    (example,) = (
        text for language, _, text in BLOCK.findall(PAGES[0].read_text("utf-8")) if language == "python"
    )
    with StandIn() as daemon:
        program = example.replace("localhost:6767", daemon.address)
        assert subprocess.check_output([sys.executable, "-c", program], text=True).startswith("You said: ")


def test_every_link_leads_somewhere_and_every_page_is_linked():
    linked = set()
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
            file = (page.parent / target).resolve() if target else page
            assert file.is_file(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], page
            linked.add(file)
    assert set(PAGES[1:]) <= linked
