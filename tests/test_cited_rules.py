"""Each rule that is cited by its number, such as C1.5 or T8.6, is stated in the docs."""

import os
import re
from pathlib import Path

from support import ROOT

FOLDERS = ("codegen", "compat", "docs", "paseo_protocol", "schemas", "tests", "tools")
SUFFIXES = {".js", ".json", ".md", ".py", ".toml", ".ts", ".tsx"}
RULE = r"[CT][1-9]\d?\.\d+"
# A rule is stated where its number is in bold, or fills the first cell of a table's row.
STATEMENT = re.compile(rf"(?:\*\*|^\| )({RULE})(?:\*\*| \|)", re.M)


def source_files():
    yield ROOT / "README.md"
    for top in FOLDERS:
        for folder, subfolders, names in os.walk(ROOT / top):
            subfolders[:] = [name for name in subfolders if name != "node_modules"]
            yield from (Path(folder, name) for name in names if Path(name).suffix in SUFFIXES)


def rules_cited_in(text):
    in_test_names = re.findall(r"_([ct])(\d+)_(\d+)(?=_)", " ".join(re.findall(r"def test(\w+)", text)))
    return {
        *re.findall(rf"\b{RULE}\b", text),
        *(f"{letter.upper()}{section}.{number}" for letter, section, number in in_test_names),
    }


def test_every_cited_rule_is_stated():
    pages = (page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))
    stated = {rule for page in pages for rule in STATEMENT.findall(page)}
    cited = {
        rule: str(file.relative_to(ROOT))
        for file in source_files()
        for rule in rules_cited_in(file.read_text("utf-8", errors="replace"))
    }
    assert cited
    assert {rule: file for rule, file in cited.items() if rule not in stated} == {}
