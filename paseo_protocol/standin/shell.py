"""A pretend shell for the stand-in's terminals. It knows a few commands, and starts no process."""

from __future__ import annotations

import posixpath
import shlex

from paseo_protocol.standin.disk import Disk, absolute

PROMPT = "$ "
CLEAR = "\x1b[H\x1b[2J"


class Shell:
    """Runs lines on the stand-in's files. `;` and `&&` separate commands, and `>` and `>>` redirect."""

    def __init__(self, disk: Disk, cwd: str) -> None:
        self.cwd, self.rows, self.cols = absolute(cwd), 24, 80
        self.has_exited = False
        self._disk = disk

    def run(self, line: str) -> str:
        """Runs a line, and returns what it printed."""
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&>")
        lexer.whitespace_split = True
        try:
            words = [*lexer, ";"]
        except ValueError as error:
            return f"sh: {error}\n"
        output, start, is_skipped = "", 0, False
        for end, word in enumerate(words):
            if word not in (";", "&&") or self.has_exited:
                continue
            try:
                output += "" if is_skipped else self._redirected(words[start:end])
            except _CommandFailed as failure:
                output, is_skipped = f"{output}{failure}\n", True
            start, is_skipped = end + 1, is_skipped and word == "&&"
        return output

    def _redirected(self, words: list[str]) -> str:
        match words:
            case [*command, ">" | ">>" as operator, name]:
                path = absolute(self.cwd, name)
                folder = posixpath.dirname(path)
                if path in self._disk.directories or not (
                    folder == self.cwd or folder in self._disk.directories
                ):
                    raise _CommandFailed(f"sh: cannot create {name}")
                kept = (
                    self._disk.files[path].content if operator == ">>" and path in self._disk.files else b""
                )
                self._disk.write(path, kept + self._output_of(command).encode(errors="replace"))
                return ""
        return self._output_of(words)

    def _output_of(self, words: list[str]) -> str:
        match words:
            case ["echo", *arguments]:
                return " ".join(arguments) + "\n"
            case ["pwd"]:
                return f"{self.cwd}\n"
            case ["ls", *arguments]:
                folder = self._directory("ls", next((each for each in arguments if each[:1] != "-"), "."))
                return "".join(f"{posixpath.basename(path)}\n" for path in self._disk.children(folder))
            case ["cat", *names]:
                return "".join(
                    self._disk.files[self._file("cat", name)].content.decode(errors="replace")
                    for name in names
                )
            case ["stty", "size"]:
                return f"{self.rows} {self.cols}\n"
            case ["clear"]:
                return CLEAR
            case ["rm", *names]:
                for name in names:
                    self._disk.write(self._file("rm", name), None)
            case ["cd", name]:
                self.cwd = self._directory("cd", name)
            case ["exit", *_]:
                self.has_exited = True
            case [name, *_]:
                raise _CommandFailed(f"sh: {name}: command not found")
        return ""

    def _file(self, command: str, name: str) -> str:
        if (path := absolute(self.cwd, name)) not in self._disk.files:
            raise _CommandFailed(f"{command}: {name}: No such file")
        return path

    def _directory(self, command: str, name: str) -> str:
        if not self._disk.is_directory(path := absolute(self.cwd, name)):
            raise _CommandFailed(f"{command}: {name}: No such directory")
        return path


class _CommandFailed(Exception):  # noqa: N818
    """Carries what a failed command prints."""
