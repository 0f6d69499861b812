"""Each way in which an import that is in the cache could go stale."""

import os
import shutil

import pytest
from support import compat, findings_of, git
from zod.support import commit, only_install

from paseo_protocol.sources.zod.places import SourceMap

MESSAGES, STATES = "packages/wire/src/messages.ts", "packages/names/src/states.ts"


@pytest.fixture
def repository(project):
    only_install(project, "zod", "esbuild")
    git(project, "init", "-b", "main")
    commit(project)
    git(project, "tag", "v1.0.0")
    assert compat("init", cwd=project).returncode == 0
    return project


@pytest.fixture
def node_runs(tmp_path, monkeypatch):
    """Puts a `node` on the PATH that lists the scripts that it runs, and says that it is `$NODE_IS`."""
    log, node = tmp_path / "node.log", tmp_path / "bin" / "node"
    node.parent.mkdir()
    node.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && echo "$NODE_IS" && exit\n'
        f'echo "${{1##*/}}" >> {log}\nexec {shutil.which("node")} "$@"\n'
    )
    node.chmod(0o755)
    monkeypatch.setenv("PATH", f"{node.parent}{os.pathsep}{os.environ['PATH']}")

    def since_last_call():
        runs = log.read_text().split()
        log.unlink()
        return runs

    return since_last_call


def check(repository, *options):
    return compat("check", "--format", "json", *options, cwd=repository)


def release_states(repository, source):
    """Makes a release whose states come from `source`, then sends "idle" and "busy" in the working tree."""
    before = (repository / STATES).read_text()
    (repository / STATES).write_text(source)
    commit(repository)
    git(repository, "tag", "-f", "v1.0.0")
    (repository / STATES).write_text(before)


def install(folder, states):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text('{"name": "states", "version": "1.0.0", "type": "module"}')
    (folder / "index.js").write_text(f"export const STATES = {states};")


def refuses_busy(done):
    assert done.returncode < 2, done.stderr
    return any('"busy"' in finding["summary"] for finding in findings_of(done))


def test_a_second_check_runs_only_the_working_tree_and_says_the_same(
    repository, node_runs, cache_folder, monkeypatch
):
    release_states(repository, 'export const STATES = ["idle"];')
    first = check(repository)
    assert refuses_busy(first)
    assert node_runs().count("main.mjs") == 3
    monkeypatch.setenv("PYTHONHASHSEED", "1")  # A key must not depend on the order of a set.
    assert check(repository).stdout == first.stdout
    assert node_runs() == ["main.mjs"]

    (repository / MESSAGES).write_text("\n" + (repository / MESSAGES).read_text().replace("  id:", "  key:"))
    unseen = check(repository).stdout
    assert node_runs().count("main.mjs") == 1
    assert unseen == check(repository, "--no-cache").stdout != first.stdout
    assert node_runs().count("main.mjs") == 3

    for entry in (*cache_folder.glob("document-*"), *cache_folder.glob("comparison-*")):
        entry.unlink()
    assert check(repository).stdout == unseen


def test_the_order_in_which_sources_were_loaded_is_forgotten():
    for loaded in ("mab", "mba"):
        assert list(SourceMap({}, dict.fromkeys(loaded, ""), {}, str).texts) == ["m", "a", "b"]


def test_another_node_imports_again(repository, node_runs, monkeypatch):
    check(repository)
    node_runs()
    monkeypatch.setenv("NODE_IS", "v99.0.0")
    check(repository)
    assert node_runs().count("main.mjs") == 3


@pytest.mark.parametrize("change", ["edited", "shadowed", "relinked"])
def test_a_change_to_an_installed_package_is_seen(repository, tmp_path, change):
    link = repository / "node_modules/states"
    install(tmp_path / "store/node_modules/1", '["idle", "busy"]')
    link.symlink_to(tmp_path / "store/node_modules/1")
    install(tmp_path / "store/node_modules/2", '["idle"]')
    release_states(repository, 'export { STATES } from "states";')
    assert not refuses_busy(check(repository))
    if change == "relinked":
        link.unlink()
        link.symlink_to(tmp_path / "store/node_modules/2")
    else:
        install(link if change == "edited" else repository / "packages/names/node_modules/states", '["idle"]')
    assert refuses_busy(check(repository))


def test_a_variable_that_the_module_reads_is_seen(repository, monkeypatch):
    release_states(repository, 'export const STATES = process.env.FEW ? ["idle"] : ["idle", "busy"];')
    assert not refuses_busy(check(repository))
    monkeypatch.setenv("FEW", "1")
    assert refuses_busy(check(repository))


@pytest.mark.parametrize("reads", ['import "node:fs";', "new Date();", "({ ...process.env });"])
def test_a_module_that_may_read_anything_is_not_kept(repository, cache_folder, reads):
    release_states(repository, f'{reads} export const STATES = ["idle"];')
    assert refuses_busy(check(repository))
    assert not [*cache_folder.glob("import-*"), *cache_folder.glob("comparison-*")]
