import json
import os
import subprocess
from pathlib import Path

import pytest
from commands import run_command

from paseo_protocol.project.tag_files import SIZE_LIMIT, read_sources
from paseo_protocol.sources.walk import walk
from paseo_protocol.tags.wire_reads import WireNames


def tag(name, terms="remove after 2027-01-01", opener="//"):
    return f"{opener} COMPAT({name}): added in v0.2.0, {terms}\n"


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "-q"], check=True)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def scan(*arguments, today="2027-01-02", cwd=None):
    return run_command("paseo-compat", "scan", "--today", today, *arguments, cwd=cwd, timeout=60)


def listed(*arguments, **options):
    return json.loads(scan("--format", "json", *arguments, **options).stdout)


def test_json():
    write({"src/a.py": "\ufeff" + tag("a", "remove after 2027-01-01 once app floor >= v0.8.0", "#")})
    assert listed("--app-floor", "0.7.2") == {
        "tags": [
            {
                "name": "a",
                "path": "src/a.py",
                "line": 1,
                "added_in": "0.2.0",
                "remove_after": "2027-01-01",
                "floor": {"side": "app", "version": "0.8.0"},
                "status": "blocked",
                "waits_for": ["app floor >= 0.8.0 (the app floor is 0.7.2)"],
                "text": "added in v0.2.0, remove after 2027-01-01 once app floor >= v0.8.0",
            }
        ],
        "findings": [],
    }


def test_the_backlog_is_grouped_by_name_and_sorted_by_date():
    write(
        {
            "a.ts": tag("late") + tag("soon", "remove after 2027-01-07") + tag("open", "drop once unused"),
            "b.go": tag("late")
            + tag("old", "remove after 2026-01-01")
            + tag("far", "remove after 2027-01-08"),
        }
    )
    assert scan("--within", "5").stdout == (
        "Can go now\n"
        "  2026-01-01  old\n"
        "              b.go:2\n"
        "  2027-01-01  late\n"
        "              a.ts:1\n"
        "              b.go:1\n\n"
        "Due within 5 days\n"
        "  2027-01-07  soon\n"
        "              a.ts:2\n\n"
        "Due later\n"
        "  2027-01-08  far\n"
        "              b.go:3\n\n"
        "No date\n"
        "  -           open\n"
        "              needs: once unused\n"
        "              a.ts:3\n\n"
        "6 tags on 2027-01-02: 3 removable, 1 expiring, 1 active, 1 undated.\n\n"
        "Passed: no findings.\n"
    )


@pytest.mark.parametrize(
    ("terms", "rule"), [("remove after 2027-01-01", "shim-removable"), ("for old apps", "tag-undated")]
)
def test_only_strict_fails(terms, rule):
    write({"a.ts": tag("a", terms)})
    strict = scan("--strict")
    assert (scan().returncode, strict.returncode) == (0, 1)
    assert f"a.ts:1: violation [{rule}]" in strict.stdout


def test_strict_passes_a_tag_that_is_not_due_and_a_mention_in_the_docs():
    write({"a.ts": tag("a"), "README.md": tag("example")})
    done = scan("--strict", today="2027-01-01")
    assert done.returncode == 0
    assert "README.md:1: note [file-skipped]" in done.stdout


def test_annotations_show_what_can_go():
    write({"a.ts": tag("a")})
    assert "::warning file=a.ts,line=1," in scan("--format", "github").stdout
    (result,) = json.loads(scan("--format", "sarif").stdout)["runs"][0]["results"]
    assert result["ruleId"] == "shim-removable"


def test_a_comment_stays_text():
    write({"a\x1b.ts": tag("a", "drop once \x1b[2J <b> | @someone")})
    text, markdown = scan().stdout, scan("--format", "markdown").stdout
    assert "\x1b" not in text + markdown
    assert r"\<b\> \| @<!---->someone" in markdown


def test_settings_give_sources_exclusions_and_the_floor():
    needs_floor = tag("a", "drop when floor >= v0.2.0")
    write({"paseo-compat.toml": 'sources = ["src"]\nexclude = ["/src/vendor"]\nfloor = "0.2.0"'})
    write(dict.fromkeys(["src/a.ts", "src/vendor/b.ts", "c.ts"], needs_floor))
    assert [(found["path"], found["status"]) for found in listed(cwd="src")["tags"]] == [
        ("a.ts", "removable")
    ]
    assert [found["status"] for found in listed("src/vendor/b.ts", "--app-floor", "0.1")["tags"]] == [
        "undated"
    ]


@pytest.mark.parametrize(
    "arguments", [["missing.ts"], ["--daemon-floor", "newest"], ["--today", "01/02/2027"]]
)
def test_bad_usage_names_the_cause(arguments):
    done = scan(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert arguments[-1] in done.stderr


@pytest.mark.parametrize(
    "ignores",
    [
        {".gitignore": "build/\r\n*.js\r\n!keep.js\r\n/a.ts\r\n!\r\n"},
        {".gitignore": "*.js\nbuild\n", "src/.gitignore": "!*.js\n/a.ts\n!build/\n"},
        {".gitignore": "*.js\nbuild\n", "src/.gitignore": "!build\n"},
        {".gitignore": "*\n!*/\n!*.ts\n"},
        {".gitignore": "src/**\n!src/a.ts\nbuild/*\n!build/keep.js\n"},
        {".gitignore": "build/\n!build/a.ts\n", ".git/info/exclude": "src/**/b.js\n"},
    ],
)
@pytest.mark.parametrize("root", [".", "src"])
def test_the_walk_ignores_what_git_ignores(ignores, root):
    folders, files = (".", "src", "build", "src/build"), ("a.ts", "b.js", "keep.js")
    write({f"{folder}/{file}": "" for folder in folders for file in files} | ignores)
    git = ["git", "-c", f"core.excludesFile={os.devnull}", "ls-files", "--others", "--exclude-standard", root]
    expected = subprocess.run(git, capture_output=True, text=True, check=True).stdout.split()
    assert sorted(map(os.path.relpath, walk([Path(root)]))) == sorted(expected)


def test_awkward_files_hide_no_other_tag():
    write(
        {
            "binary.ts": bytes(range(256)),
            "huge.js": " " * (SIZE_LIMIT - 5) + tag("huge"),
            "huge-untagged.js": " " * (SIZE_LIMIT + 5),
            "latin.ts": tag("é").encode("latin-1"),
            "wide.ts": tag("wide").encode("utf-16"),
            "z.py": "def f(:\n" + tag("z", opener="#"),
        }
    )
    for link, target in {"broken.ts": "gone.ts", "loop.ts": "loop.ts", "up": ".", "again.py": "z.py"}.items():
        Path(link).symlink_to(target)
    os.mkfifo("pipe.ts")
    report = listed(".", "z.py")
    assert [found["path"] for found in report["tags"]] == ["z.py"]
    assert [(f["rule"], f["file"], f["summary"].partition(": ")[2]) for f in report["findings"]] == [
        ("file-unreadable", "huge.js", "larger than the limit of 4 MiB."),
        ("file-unreadable", "latin.ts", "not UTF-8; save the file as UTF-8."),
        ("file-unreadable", "wide.ts", "not UTF-8; save the file as UTF-8."),
    ]


def test_a_folder_that_cannot_be_listed_hides_no_other_tag():
    write({"z/a.ts": tag("a")})
    # Permissions do not bind root; a path that is too long binds everyone.
    subprocess.run(["mkdir", "-p", "/".join(["d" * 200] * 25)], check=True)
    reading = read_sources([Path()], None)
    assert [found.name for found in reading.tags] == ["a"]
    assert [finding.rule for finding in reading.findings] == ["file-unreadable"]


def test_python_is_linted_for_fallbacks_when_names_are_given():
    write({"a.py": "a = event.turn_id or 0\n", "b.ts": "a = event.turn_id || 0\n"})
    names = WireNames(features=set(), late_fields={"turnId": {"Event"}}, common_fields=set())
    assert read_sources([Path()], None).findings == []
    assert [(f.rule, f.file) for f in read_sources([Path()], None, names).findings] == [
        ("fallback-untagged", "a.py")
    ]
