"""Parses command-line arguments, and formats values for people to read."""

from __future__ import annotations

import base64
import mimetypes
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from paseo_protocol.cli.ctl.settings import CommandError
from paseo_protocol.client.core.outputs import parse_json
from paseo_protocol.files import InputError, read_text
from paseo_protocol.messages import ImageAttachment
from paseo_protocol.report.wording import counted

FILE_LIMIT = 32 * 2**20
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "": 1}
_DURATION = re.compile(r"\d+(\.\d+)?|(\d+(\.\d+)?[dhms])+")


def duration(text: str) -> float | None:
    """Returns the seconds in a duration such as `90`, `5m` or `2h30m`, or None if the text is not one."""
    text = "".join(text.lower().split())
    if not _DURATION.fullmatch(text):
        return None
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([\d.]+)([dhms]?)", text))


def timeout(text: str | None) -> float | None:
    """Parses a timeout into seconds. It must be above zero."""
    if text is None:
        return None
    if not (seconds := duration(text)):
        raise CommandError(
            "INVALID_TIMEOUT", f"{text!r} is no timeout; write one such as 90, 30s, 5m or 2h30m"
        )
    return seconds


def parse_since(text: str | None) -> datetime | None:
    """Parses `--since`: an ISO time, which is local unless it has a zone, or a duration before now."""
    if text is None:
        return None
    try:
        if (seconds := duration(text)) is not None:
            return datetime.now(UTC) - timedelta(seconds=seconds)
        return datetime.fromisoformat(text.strip().upper()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise CommandError(
            "INVALID_TIME",
            f"{text!r} is no time; write one such as 2026-01-31T09:00, or a duration such as 5m",
        ) from None


def filled(text: str, name: str, code: str) -> str:
    """Returns an argument without the spaces around it. A blank one raises a CommandError with `code`."""
    if not text.strip():
        raise CommandError(code, f"{name} is empty")
    return text.strip()


def key_values(texts: list[str] | None, flag: str) -> dict[str, str]:
    """Parses the `KEY=VALUE` arguments of a repeatable flag."""
    parts = [text.partition("=") for text in texts or ()]
    if not all(key and sign for key, sign, _ in parts):
        # The message does not quote the argument, which may hold a secret.
        raise CommandError(f"INVALID_{flag.lstrip('-').upper()}", f"write each {flag} as KEY=VALUE")
    return {key: value for key, _, value in parts}


def prompt(*sources: str | Path | None) -> str:
    """Returns the prompt from the one source that was given, reading it if that is a file."""
    given = [source for source in sources if source is not None]
    if len(given) > 1:
        raise CommandError("CONFLICTING_PROMPT_INPUT", "give just one of PROMPT, --prompt and --prompt-file")
    text = given[0] if given else ""
    if isinstance(text, Path):
        text = file_text(text, "PROMPT_FILE_READ_ERROR").replace("\r\n", "\n")
    if not text.strip():
        raise CommandError("MISSING_PROMPT", "the prompt is empty or missing; say what the agent is to do")
    return text


def file_text(path: Path, code: str) -> str:
    """Reads a text file, and raises a CommandError with `code` if that fails."""
    try:
        return read_text(path, FILE_LIMIT)
    except InputError as error:
        raise CommandError(code, str(error)) from None


def images(paths: list[Path] | None) -> list[ImageAttachment]:
    """Reads image files into attachments for a prompt."""
    return [_image(path) for path in paths or ()]


def _image(path: Path) -> ImageAttachment:
    mimetypes.add_type("image/webp", ".webp")  # Python knows this type only from 3.13 on.
    kind = mimetypes.guess_type(path)[0] or "image/jpeg"
    if not kind.startswith("image/"):
        raise CommandError("IMAGE_READ_ERROR", f"{path}: not a picture; give a PNG, JPEG, GIF or WebP file")
    try:
        with path.open("rb") as file:
            data = file.read(FILE_LIMIT + 1)
    except OSError as error:
        raise CommandError("IMAGE_READ_ERROR", f"{path}: {error.strerror}") from None
    if len(data) > FILE_LIMIT:
        raise CommandError("IMAGE_READ_ERROR", f"{path}: larger than the limit of {FILE_LIMIT // 2**20} MiB")
    return ImageAttachment(data=base64.b64encode(data).decode(), mime_type=kind)


def json_object(text: str, source: str, code: str) -> dict[str, Any]:
    """Parses a JSON object. Anything else raises a CommandError with `code` that names `source`."""
    try:
        value = parse_json(text)
    except ValueError as error:
        raise CommandError(code, f"{source} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise CommandError(code, f"{source} must be a JSON object")
    return value


def absolute_folder(text: str | None, flag: str = "--cwd") -> str:
    """Makes the folder that `flag` was given absolute. Without one, it is the working directory.

    The daemon may be on another machine, so links are not resolved and a Windows path is left as it is.
    """
    text = "." if text is None else text
    if not text.strip():
        raise CommandError("INVALID_OPTIONS", f"{flag} is empty; name a folder")
    return text if re.match(r"[A-Za-z]:[\\/]", text) else os.path.abspath(Path(text).expanduser())  # noqa: PTH100


def is_same_folder(first: str, second: str) -> bool:
    """True if two absolute paths name one folder, even by way of a link on this machine."""
    return os.path.realpath(first.replace("\\", "/")) == os.path.realpath(second.replace("\\", "/"))


def abbreviate_home(path: str) -> str:
    """Writes the user's home folder at the start of a path as `~`."""
    home = str(Path.home())
    return "~" + path[len(home) :] if path == home or path.startswith(home + os.sep) else path


def parse_timestamp(timestamp: str) -> datetime:
    """Parses an ISO timestamp. One that cannot be parsed becomes the Unix epoch, so it counts as oldest."""
    try:
        return datetime.fromisoformat(timestamp).astimezone(UTC)
    except (ValueError, OverflowError):
        return datetime.fromtimestamp(0, UTC)


def age(then: datetime) -> str:
    """Says how long ago a time was, such as `5 minutes ago`."""
    seconds = (datetime.now(UTC) - then).total_seconds()
    for unit in ("day", "hour", "minute"):
        if seconds >= _SECONDS[unit[0]]:
            return f"{counted(int(seconds // _SECONDS[unit[0]]), unit)} ago".replace(",", "")
    return "just now"


def short_id(agent_id: str) -> str:
    """Returns the first seven characters of an agent's id, as tables show it."""
    return agent_id[:7]
