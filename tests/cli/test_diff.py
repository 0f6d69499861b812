"""`paseo-compat diff`: what it is told to compare, and input that it cannot use."""

import json
import socket

import pytest
from support import INTEGER, STRING, compat, findings_of, git, obj, protocol, tagged, write_json
from typer.testing import CliRunner

from paseo_protocol.cli.compat.main import application


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def diff(folder):
    def run(old, new, *options):
        write_json(folder / "old.json", old)
        write_json(folder / "new.json", new)
        return CliRunner().invoke(
            application(["diff"]), ["diff", "old.json", "new.json", *options], catch_exceptions=False
        )

    return run


def library(id):
    return {"definitions": {"Ask": obj(id=id), "Answer": obj(text=STRING)}}


@pytest.mark.parametrize(
    ("options", "senders"),
    [
        (["--app", "#/definitions/Ask"], ["app"]),
        (["--daemon", "Answer", "--daemon", "Ask"], ["daemon"]),
        (["--daemon", "Answer"], []),
        (["--app", "Ask", "--daemon", "Answer", "--sender", "daemon"], []),
        (["--each-def"], [None]),
        (["--each-def", "--sender", "app"], ["app"]),
    ],
)
def test_options_choose_the_roots(diff, options, senders):
    done = diff(library({"type": ["string", "null"]}), library(STRING), *options, "--format", "json")
    assert [finding.get("sender") for finding in findings_of(done)] == senders
    assert done.exit_code == len(senders)


def test_an_ungated_message_fails_only_when_strict(diff):
    old, new = protocol(), protocol(daemon=[tagged("news")])
    assert (diff(old, new).exit_code, diff(old, new, "--strict").exit_code) == (0, 1)


@pytest.mark.parametrize("format", ["text", "markdown", "github"])
def test_a_pass_says_that_it_covers_parsing_only(diff, format):
    done = diff(protocol(), protocol(), "--format", format)
    assert done.exit_code == 0
    assert "covers parsing, not behaviour" in done.stdout


def test_draft_07_in_several_files(folder):
    def write(name, line, quantity):
        draft = {"$schema": "http://json-schema.org/draft-07/schema#", "x-go-package": name}
        lines = {
            "type": "array",
            "items": [{"$ref": f"common.json#/definitions/{line}"}],
            "additionalItems": False,
        }
        write_json(folder / name / "order.json", draft | obj(lines=lines))
        write_json(
            folder / name / "common.json", draft | {"definitions": {line: obj(qty=INTEGER | quantity)}}
        )

    write("old", "line", {"minimum": 1})
    write("same", "Line", {"exclusiveMinimum": 0})
    write("new", "line", {"minimum": 2})
    assert CliRunner().invoke(application(["diff"]), ["diff", "old", "same"]).exit_code == 0
    (finding,) = findings_of(
        CliRunner().invoke(application(["diff"]), ["diff", "old", "new", "--format", "json"])
    )
    assert (finding["file"], finding["witness"]) == ("new/common.json", {"lines": [{"qty": 1}]})


@pytest.fixture
def refusal(folder):
    """What the command prints as it exits with 2."""

    def run(text, *options, old="old.json"):
        write_json(folder / "old.json", obj(id=STRING))
        (folder / "new.json").write_text(text)
        done = compat("diff", old, "new.json", *options, cwd=folder)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    return run


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"properties": {\n"id": {"$ref": "#/$defs/Gone"}}}', ["new.json:2", "#/$defs/Gone"]),
        (
            '{"$ref": "#/$defs/A", "$defs": {\n"A": {"$ref": "#/$defs/B"}, "B": {"$ref": "#/$defs/A"}}}',
            ["new.json:2", "loop"],
        ),
        ("{\n\ntype: object}", ["new.json:3", "JSON"]),
        ('{"type": "object",\n"type": "string"}', ["new.json:2", "duplicate key 'type'"]),
        ('{"$defs": {"A": {"type": "string"}}}', ["accepts everything", "--app", "--daemon", "--each-def"]),
    ],
    ids=["dangling", "loop", "not JSON", "duplicate key", "open root"],
)
def test_an_unusable_schema_is_refused_with_its_place(refusal, text, said):
    error = refusal(text)
    assert [words for words in said if words not in error] == [], error


def test_a_pointer_to_nothing_is_refused(refusal):
    assert "did you mean 'Answer'" in refusal(json.dumps(library(STRING)), "--app", "#/definitions/Anser")


def test_a_missing_git_ref_is_named(refusal, folder):
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    assert "no-such-branch" in refusal(json.dumps(STRING), old="no-such-branch")


def test_a_remote_reference_is_never_fetched(refusal):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/id.json"
        assert address in refusal(json.dumps(obj(id={"$ref": address})))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
