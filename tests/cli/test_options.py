"""No option is dropped in silence, and no command's words contradict its exit status."""

import json

import pytest
import typer
from commands import GENERATOR, run_command
from support import INTEGER, ROOT, STRING, compat, obj, protocol, serving, session, tagged, write_json
from typer.testing import CliRunner

from paseo_protocol.cli.compat.main import application
from paseo_protocol.report.render import Format

VALUES = {
    "direction": ("backward", "forward"),
    "VERSION": ("0.3.1", "0.4.0"),
    "DATE": ("2026-01-01", "2026-01-02"),
    "format": ("json", "text"),
    "language": ("json-schema", "typescript"),
    "omits": ("unset", "none"),
    "sender": ("app", "daemon"),
}
SINGLE_OPTIONS = [
    pytest.param(command, option, id=f"{name} {option.opts[0]}")
    for name, command in typer.main.get_command(application()).commands.items()
    for option in command.params
    if option.param_type_name == "option" and not (option.multiple or option.is_flag)
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def invoke(*arguments):
    return CliRunner().invoke(application(arguments[:1]), list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(("command", "option"), SINGLE_OPTIONS)
def test_a_second_value_is_refused_or_warned_of(command, option, capsys):
    flag = option.opts[0]
    first, second = VALUES.get(option.metavar) or VALUES.get(option.name) or ("1", "2")
    required = [
        word
        for other in command.params
        if other.required and other is not option
        for word in ([other.opts[0], "x"] if other.param_type_name == "option" else ["1.0.0"])
    ]

    def complaint(*values):
        try:  # This parses the arguments, and runs nothing.
            command.make_context(command.name, [*required, *(f"{flag}={value}" for value in values)])
        except Exception as error:
            return str(error)
        return capsys.readouterr().err

    assert complaint(first, first) == ""
    assert flag in complaint(first, second)


def test_two_bases_are_refused_and_the_last_format_wins():
    refused = invoke("check", "--against", "a", "--against", "b")
    assert (refused.exit_code, "takes one value" in refused.stderr) == (2, True)
    done = invoke("scan", "--format", "text", "--format", "json")
    assert (done.exit_code, json.loads(done.stdout)["tags"]) == (0, [])


@pytest.mark.parametrize("flag", ["--schemas", "--output", "--package"])
def test_the_generator_refuses_a_second_value(flag):
    done = run_command(GENERATOR, flag, "a", flag, "b")
    assert (done.returncode, f"{flag} takes one value" in done.stderr) == (2, True)


@pytest.mark.parametrize("releases", [("1.0.0", "2.0.0"), ("2.0.0", "1.0.0"), ("1.0.0", "2.0.0", "1.0.0")])
def test_validate_uses_every_release(folder, releases):
    table = [{"version": "1.0.0", "date": "2025-01-01"}, {"version": "2.0.0", "date": "2025-02-01"}]
    schemas = protocol(app=[tagged("ask") | {"x-since": "2.0.0"}]) | {"x-releases": table}
    write_json(folder / "s.json", schemas)
    options = [f"--release={release}" for release in releases]
    done = invoke("validate", json.dumps(session("ask")), "--schemas", "s.json", *options)
    assert done.exit_code == 1
    assert (done.stdout.count("Release 1.0.0 refuses"), done.stdout.count("refuses")) == (1, 1)
    assert "0 of 1 valid for" in done.stdout


def test_validate_refuses_a_sender_that_sends_nothing(folder):
    write_json(folder / "s.json", {"$defs": {"DaemonFrame": tagged("news")}})
    done = compat("validate", '{"type": "news"}', "--schemas", "s.json", "--sender", "app", cwd=folder)
    assert (done.returncode, "no root for what the app sends" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("diff s.json s.json --app A --daemon B --sender app", "--daemon has no effect"),
        ("changelog s.json s.json --app A --daemon B --sender daemon", "--app has no effect"),
        ("scan --within 5 --format sarif", "--within has no effect"),
        ("release --amend --today 2026-01-01", "--today has no effect"),
        ("init --schemas s.json --app A", "name exports of a Zod module"),
    ],
)
def test_an_option_that_does_not_apply_is_named(folder, line, said):
    write_json(folder / "s.json", {"$defs": {"A": obj(a=STRING), "B": obj(b=INTEGER)}})
    assert said in compat(*line.split(), cwd=folder).stderr


def test_a_label_without_a_web_app_is_named():
    with serving("daemon", "--label", "mine") as (process, _):
        assert "--label has no effect" in process.stderr.readline()


def test_coverage_is_listed_beside_a_format_that_has_no_room_for_it():
    recording = min((ROOT / "compat/golden/0.4.0").iterdir())
    done = invoke("replay", recording, "--coverage", "--format", "sarif")
    assert json.loads(done.stdout)["version"] == "2.1.0"
    assert "covered" in done.stderr


@pytest.mark.parametrize("format", [Format.TEXT, Format.GITHUB, Format.MARKDOWN])
@pytest.mark.parametrize("line", ["scan a.ts", "diff old.json new.json"])
def test_findings_that_do_not_fail_are_called_neither_passed_nor_failed(folder, line, format):
    (folder / "a.ts").write_text("// COMPAT(a): some day\n")
    write_json(folder / "old.json", protocol())
    write_json(folder / "new.json", protocol(daemon=[tagged("news")]))
    lenient, strict = (invoke(*line.split(), "--format", format, *more) for more in ([], ["--strict"]))
    assert (lenient.exit_code, strict.exit_code) == (0, 1)
    words = lenient.stdout.lower()
    assert "found: " in words
    assert "--strict" in words
    assert not any(word in words for word in ("passed", "failed", "::error"))
    assert "failed: " in strict.stdout.lower()
