"""The gate's work grows no faster than its input. Function calls are counted, and nothing is timed."""

import cProfile
import json

import large_inputs
import pytest
from repositories import commit, repository, write_project
from support import STRING, findings_of, obj, write_json
from typer.testing import CliRunner

from paseo_protocol.cli.compat.main import application
from paseo_protocol.compat.inclusion import twins

EXPECTED = {
    large_inputs.titled_constants: lambda size: ["value-unknown"],
    large_inputs.enum_values: lambda size: ["value-unknown"],
    large_inputs.replaced_constants: lambda size: ["value-unknown"] * 2 * size,
    large_inputs.broken_messages: lambda size: ["type-mismatch"] * 2 * size,
    large_inputs.broken_imported_messages: lambda size: ["type-mismatch"] * 2 * size,
    large_inputs.removed_messages: lambda size: ["message-removed"] * size,
    large_inputs.checked_messages: lambda size: ["check-unmodelled"] * size,
    large_inputs.tagged_branches: lambda size: ["branch-unknown"],
    large_inputs.untagged_branches: lambda size: ["key-missing"],
}
DIFF = ["diff", "old.json", "new.json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PASEO_COMPAT_NO_CACHE", "1")
    return tmp_path


def write_sides(folder, old, new):
    write_json(folder / "old.json", old)
    write_json(folder / "new.json", new)


def invoke(arguments):
    done = CliRunner().invoke(application(arguments[:1]), arguments, catch_exceptions=False)
    assert done.exit_code in (0, 1), done.output
    return done


def assert_linear(prepare, arguments, sizes=(17, 25, 33), tolerance=1.014):
    """Each unit of size adds as many calls in the second step as in the first.

    The counts are exact, so small sizes are enough. The smallest is past `twins.FEWEST_BRANCHES`.
    """
    calls = []
    for size in (4, *sizes):  # The first run only does the imports.
        prepare(size)
        with cProfile.Profile() as profile:
            invoke(arguments)
        # pstats would keep only one of several generated methods that share a name and a line.
        calls.append(sum(entry.callcount for entry in profile.getstats()))
    first, second = ((calls[n + 2] - calls[n + 1]) / (sizes[n + 1] - sizes[n]) for n in range(2))
    assert second <= tolerance * first


@pytest.mark.parametrize("build", EXPECTED)
def test_a_large_input_gives_each_finding(build, folder):
    write_sides(folder, *build(60))
    findings = findings_of(invoke([*DIFF, "--format", "json"]), notes=True)
    assert [finding["rule"] for finding in findings] == EXPECTED[build](60)
    witnesses = [json.dumps(finding["witness"]) for finding in findings if finding["severity"] == "break"]
    assert len(set(witnesses)) == (0 if build is large_inputs.checked_messages else len(findings))


@pytest.mark.parametrize("command", ["diff", "changelog"])
@pytest.mark.parametrize("build", EXPECTED)
def test_comparing_is_linear(build, command, folder):
    assert_linear(lambda size: write_sides(folder, *build(size)), [command, *DIFF[1:]])


@pytest.mark.parametrize("format", ["json", "markdown", "github", "sarif"])
def test_each_format_is_linear(format, folder):
    assert_linear(
        lambda size: write_sides(folder, *large_inputs.broken_messages(size)), [*DIFF, "--format", format]
    )


@pytest.mark.parametrize(
    "build", [large_inputs.titled_constants, large_inputs.broken_messages, large_inputs.tagged_branches]
)
def test_check_is_linear(build, folder):
    def prepare(size):
        old, new = build(size)
        write_project(folder, old)
        commit(folder)
        write_project(folder, new)

    repository(folder)
    assert_linear(prepare, ["check"], (20, 40, 80), 1.05)  # Waiting for git takes a varying number of calls.


@pytest.mark.parametrize("before", ["anyOf", "oneOf"])
@pytest.mark.parametrize("after", ["anyOf", "oneOf"])
@pytest.mark.parametrize("added", [obj(other=STRING), obj(key1=STRING), {"type": "object"}, STRING])
def test_looking_up_unchanged_branches_finds_what_ranking_them_finds(
    before, after, added, folder, monkeypatch
):
    branches = [obj(**{f"key{n}": STRING}) for n in range(4)]
    write_sides(folder, obj(item={before: branches}), obj(item={after: [added, *branches]}))
    ranked = invoke(DIFF).output
    monkeypatch.setattr(twins, "FEWEST_BRANCHES", 1)
    assert invoke(DIFF).output == ranked
