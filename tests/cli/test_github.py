"""Holds SARIF and annotations to what GitHub documents for code scanning and for workflow commands."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from urllib.parse import unquote

import pytest
import yaml
from support import INTEGER, ROOT, STRING, git, obj, write_json
from typer.testing import CliRunner

from paseo_protocol.cli.compat.main import application
from paseo_protocol.cli.compat.printing import render_here
from paseo_protocol.report.catalogue import KEY_MISSING, RULES
from paseo_protocol.report.findings import Severity
from paseo_protocol.report.outcome import Report
from paseo_protocol.report.render import Format, render

BREAK = KEY_MISSING.finding("It breaks.", "s.json", 3)
SCHEMA = "pkg/é, #1.json"
SETTINGS = "pkg/paseo-compat.toml"


def uploaded(text):
    """Checks what code scanning requires of a log, and returns its only run."""
    log = json.loads(text)
    assert (log["version"], "2.1.0" in log["$schema"]) == ("2.1.0", True)
    (run,) = log["runs"]
    assert run["tool"]["driver"]["name"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for rule in rules.values():
        assert 0 < len(rule["shortDescription"]["text"]) <= len(rule["fullDescription"]["text"]) <= 1000
        assert rule["help"]["text"]
    assert len(run["results"]) <= 25_000
    for result in run["results"]:
        assert result["ruleId"] in rules
        assert result["level"] in ("error", "warning", "note")
        assert result["message"]["text"]
        (location,) = result["locations"]
        uri, region = (
            location["physicalLocation"]["artifactLocation"]["uri"],
            location["physicalLocation"]["region"],
        )
        assert re.fullmatch(r"(?!/|\.\./)([\w./~-]|%[0-9A-F]{2})+", uri, re.ASCII)
        assert min(region[key] for key in ("startLine", "startColumn", "endLine", "endColumn")) >= 1
    assert len(set(fingerprints(run))) == len(run["results"])
    return run


def fingerprints(run):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]]


def sarif(*findings):
    return uploaded(render(Report(findings=findings), Format.SARIF))


def sarif_places(text):
    places = [result["locations"][0]["physicalLocation"] for result in uploaded(text)["results"]]
    return {(unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]) for place in places}


def annotations(text):
    """Reads the workflow commands as the runner does, as (level, properties, message)."""
    assert "##[" not in re.sub(r"(?m)^::.*", "", text)
    return [
        (
            level,
            {key: unquote(value) for key, value in re.findall(r"(\w+)=([^,]*)", stated)},
            unquote(message),
        )
        for level, stated, message in re.findall(r"(?m)^\s*::(\w+) ?(.*?)::(.*)", text)
    ]


def annotated_places(text):
    return {(stated.get("file"), int(stated.get("line", 0))) for _, stated, _ in annotations(text)}


def test_every_rule_is_described_from_the_catalogue():
    run = sarif(*(rule.finding("It is wrong.") for rule in RULES.values()))
    described = {rule["id"]: rule["shortDescription"]["text"] for rule in run["tool"]["driver"]["rules"]}
    assert described == {id: rule.purpose for id, rule in RULES.items()}


def test_a_fingerprint_survives_a_move_and_tells_findings_apart():
    other = replace(BREAK, path="/other")
    assert fingerprints(sarif(other, replace(BREAK, line=9)))[1] == fingerprints(sarif(BREAK, BREAK))[0]


def test_a_waived_finding_is_a_suppressed_note():
    broken, waived = sarif(replace(BREAK, severity=Severity.NOTE, waived="Never sent."), BREAK)["results"]
    assert (broken["level"], "suppressions" in broken, waived["level"]) == ("error", False, "note")
    assert waived["suppressions"] == [{"kind": "external", "justification": "Never sent."}]


def test_results_past_the_limit_are_counted_and_the_gravest_kept(monkeypatch):
    monkeypatch.setattr("paseo_protocol.report.render.sarif._RESULT_LIMIT", 25)
    run = sarif(*[replace(BREAK, severity=Severity.NOTE)] * 26, BREAK)
    assert len(run["results"]) == 25
    assert run["results"][0]["level"] == "error"
    assert "2 more findings" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_the_gravest_findings_get_the_annotations_and_the_others_are_logged():
    findings = [
        replace(BREAK, severity=severity, summary=f"::error::{severity} {n}. ##[error]", file="::warning::")
        for severity in (Severity.NOTE, Severity.UNPROVEN, Severity.BREAK)
        for n in range(12)
    ]
    text = render(Report(findings=findings), Format.GITHUB)
    shown = annotations(text)
    assert Counter(level for level, _, _ in shown) == {"error": 10, "notice": 10}
    assert {stated["title"] for level, stated, _ in shown if level == "error"} == {"break [key-missing]"}
    assert "17 more findings" in shown[-1][2]
    assert all(finding.summary.removesuffix("##[error]") in text for finding in findings)


def test_an_annotation_reads_back_as_written():
    found = replace(BREAK, summary="100%0A :: a,b", file="a:b,c%25.json", fix=None)
    ((_, stated, message),) = annotations(render(Report(findings=[found]), Format.GITHUB))
    assert (stated["file"], message) == (found.file, found.summary)


def test_a_long_witness_leaves_room_for_the_fix():
    found = replace(BREAK, witness="😀" * 3000, fix="Do this.")
    ((_, _, message),) = annotations(render(Report(findings=[found]), Format.GITHUB))
    assert len(message.encode("utf-16-le")) <= 2 * 4096
    assert message.endswith("--format json)\nfix: Do this.")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """The schema has a break since `main`, a file is deleted, and commands run in a subfolder."""
    root = tmp_path / "repository"
    for name in (SCHEMA, "pkg/deleted.json", "same.json"):
        write_json(root / name, obj(id=INTEGER))
    write_json(tmp_path / "outside.json", obj(id=STRING))
    (root / SETTINGS).write_text(f'schemas = "{SCHEMA.removeprefix("pkg/")}"\n', encoding="utf-8")
    git(root, "init", "--initial-branch=main")
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    write_json(root / SCHEMA, obj(id=STRING))
    (root / "pkg/deleted.json").unlink()
    (root / "pkg/link.json").symlink_to("../same.json")
    monkeypatch.chdir(root / "pkg")
    return root


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("é, #1.json", (SCHEMA, 3)),
        ("../same.json", ("same.json", 3)),
        ("{root}/same.json", ("same.json", 3)),
        ("link.json", ("same.json", 3)),
        ("main:same.json", ("same.json", 3)),
        (f"main:{SCHEMA}", (SCHEMA, 0)),
        ("main:pkg/deleted.json", (None, 0)),
        ("../../outside.json", (None, 0)),
        ("<stdin>", (None, 0)),
        (".", (None, 0)),
        (None, (None, 0)),
    ],
)
def test_a_place_starts_at_the_repositorys_root(repository, file, expected):
    report = Report(findings=[replace(BREAK, file=file and file.format(root=repository))])
    text = render_here(report, Format.GITHUB)
    assert annotated_places(text) == {expected}
    assert (f"source: {file}:3" in annotations(text)[0][2]) == bool(file and not expected[1])
    assert sarif_places(render_here(report, Format.SARIF)) == {(expected[0] or SETTINGS, expected[1] or 1)}


@pytest.mark.parametrize(
    ("sides", "file"),
    [
        (["../../outside.json", "main:same.json"], "same.json"),
        (["../same.json", "../../outside.json"], "same.json"),
        ([f"main:{SCHEMA}", "é, #1.json"], SCHEMA),
    ],
)
def test_diff_marks_a_file_of_the_repository(repository, sides, file):
    done = CliRunner().invoke(
        application(["diff"]), ["diff", *sides, "--format", "sarif"], catch_exceptions=False
    )
    assert {name for name, _ in sarif_places(done.stdout)} == {file}


def test_the_action_in_a_working_directory(repository, tmp_path):
    (tmp_path / "paseo-compat").symlink_to(sys.prefix)
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    [step] = [step for step in steps if step.get("id") == "check"]
    assert step["working-directory"] == "${{ inputs.working-directory }}"
    summary = tmp_path / "summary.md"
    summary.write_text("Earlier.")
    variables = {"RUNNER_TEMP": str(tmp_path), "AGAINST": "main", "GITHUB_STEP_SUMMARY": str(summary)}
    done = subprocess.run(["bash", "-e", "-c", step["run"]], env=os.environ | variables, capture_output=True)
    assert done.returncode == 1
    assert {file for file, _ in annotated_places(done.stdout.decode())} == {SCHEMA}
    assert summary.read_text().startswith("Earlier.\n\n## paseo-compat failed")
