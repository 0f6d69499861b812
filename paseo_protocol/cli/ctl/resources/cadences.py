"""Parses and formats the times of a schedule."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import values
from paseo_protocol.cli.ctl.settings import CommandError


def parse(every: str | None, cron: str | None, timezone: str | None) -> m.CronCadence | None:
    """Returns the cadence that the flags give, or None if they give none."""
    if every is not None and cron is not None:
        raise CommandError("INVALID_CADENCE", "give --every or --cron, not both")
    if timezone is not None and (cron is None or not timezone.strip()):
        raise CommandError("INVALID_TIME_ZONE", "--timezone needs --cron, and a name such as Europe/Berlin")
    if every is not None:
        return m.CronCadence(type="cron", expression=_as_cron(every))
    if cron is None:
        return None
    if not cron.strip():
        raise CommandError("INVALID_CADENCE", "--cron is empty; write five fields, as in '0 9 * * 1-5'")
    return m.CronCadence(type="cron", expression=cron.strip(), timezone=timezone and timezone.strip())


def expiry(text: str | None) -> datetime | None:
    """Parses `--expires-in` into the time at which the schedule ends."""
    if text is None:
        return None
    try:
        return datetime.now(UTC) + timedelta(seconds=_seconds(text, "--expires-in"))
    except OverflowError:
        raise CommandError("INVALID_DURATION", f"--expires-in {text} is too far off") from None


def describe(cadence: m.ScheduleCadence) -> str:
    """Writes a cadence as `cron:0 9 * * * (Europe/Berlin)` or `every:1h30m`."""
    if isinstance(cadence, m.CronCadence):
        return f"cron:{cadence.expression}" + (f" ({cadence.timezone})" if cadence.timezone else "")
    if not isinstance(cadence, m.IntervalCadence):
        return "unknown"
    minutes, seconds = divmod(cadence.every_ms // 1000, 60)
    counts = zip((*divmod(minutes, 60), seconds), "hms", strict=True)
    return "every:" + ("".join(f"{count}{unit}" for count, unit in counts if count) or "0s")


def _as_cron(every: str) -> str:
    """Turns an interval into a cron expression. It must divide an hour or a day, where cron restarts."""
    minutes = _seconds(every, "--every") / 60
    if minutes in range(1, 60) and 60 % minutes == 0:
        return f"*/{minutes:g} * * * *"
    if (hours := minutes / 60) in range(1, 25) and 24 % hours == 0:
        return {1.0: "0 * * * *", 24.0: "0 0 * * *"}.get(hours, f"0 */{hours:g} * * *")
    raise CommandError(
        "UNREPRESENTABLE_CADENCE",
        f"--every takes minutes that divide an hour, or hours that divide a day; use --cron for {every}",
    )


def _seconds(text: str, flag: str) -> float:
    if not (seconds := values.duration(text)):
        raise CommandError("INVALID_DURATION", f"{flag} needs a duration such as 5m or 2h, not {text!r}")
    return seconds
