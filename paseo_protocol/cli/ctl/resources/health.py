"""Implements `status`, from what the daemon says and from the files in its folder on this machine."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl import discovery, running, values
from paseo_protocol.cli.ctl.resources.common import facts_result
from paseo_protocol.cli.ctl.screen import show
from paseo_protocol.cli.ctl.settings import CommandError, Settings
from paseo_protocol.client import Client
from paseo_protocol.installation import installed_version

_HEADINGS = {
    "serverId": "Server ID",
    "localDaemon": "Local Daemon",
    "connectedDaemon": "Connected Daemon",
    "home": "Home",
    "listen": "Listen",
    "relay": "Relay",
    "hostname": "Hostname",
    "pid": "PID",
    "startedAt": "Started",
    "owner": "Owner",
    "logPath": "Logs",
    "daemonNode": "Daemon Node",
    "cliVersion": "CLI",
    "daemonVersion": "Daemon Version",
}
_LABELS = {"claude": "Claude", "codex": "Codex", "opencode": "OpenCode"}


def report(settings: Settings, home: Path | None) -> None:
    """Prints the status. If the daemon cannot be asked, it prints what is known and then raises."""
    if home is not None:  # The flag wins over each variable that would lead to another daemon.
        os.environ["PASEO_HOME"] = str(home)
        os.environ.pop("PASEO_HOST", None)
        os.environ.pop("PASEO_LISTEN", None)
    folder = discovery.daemon_home(os.environ).absolute()
    is_named = discovery.is_named(settings.host, os.environ)
    data: dict[str, Any] = dict.fromkeys([*_HEADINGS, "cliNode", "desktopManaged"])
    data |= {"cliVersion": installed_version(), "providers": []}
    failure = None
    try:
        data |= running.execute(settings, "STATUS_FAILED", _ask)
    except CommandError as error:
        if error.code not in (running.UNREACHABLE, "AUTH_FAILED"):
            raise
        failure = error
        refusal = "auth_required" if "needs a password" in str(error) else "auth_failed"
        data["connectedDaemon"] = refusal if error.code == "AUTH_FAILED" else "unreachable"
    own_id = _read(folder / "server-id").strip() or None
    is_local = not is_named if failure else data["serverId"] == own_id
    if is_local:
        data |= {"serverId": own_id} | _local_facts(folder, data["connectedDaemon"] != "unreachable")
    facts = {heading: "-" if data[key] is None else data[key] for key, heading in _HEADINGS.items()}
    facts |= {f"Provider {each['label']}": each["path"] or "not available" for each in data["providers"]}
    show(settings, facts_result(data, facts, data["serverId"]))
    if failure:
        raise failure


async def _ask(paseo: Client) -> Mapping[str, object]:
    status, info = await paseo.status(), paseo.daemon.info
    return {
        "serverId": status.server_id,
        "connectedDaemon": "reachable",
        "listen": status.listen,
        "relay": _relay(status.relay or None),
        "hostname": info.hostname or None,
        "pid": int(status.pid),
        "startedAt": status.started_at or None,
        "daemonNode": status.node_path,
        "daemonVersion": paseo.daemon.version,
        "desktopManaged": bool(info.desktop_managed),
        "providers": [_provider(each) for each in status.providers],
    }


def _provider(entry: object) -> dict[str, str | None]:
    """Describes a provider, with `?` for what cannot be read of a newer daemon's."""
    name, available = getattr(entry, "provider", "?"), getattr(entry, "available", None)
    return {
        "label": _LABELS.get(name, name),
        "path": {True: "available", False: None, None: "?"}[available],
        "version": None if available else getattr(entry, "error", None) or None,
        "source": "daemon",
    }


def _relay(relay: m.RelayStatus | None) -> str:
    if relay is None or not relay.enabled:
        return "disabled"
    return f"{'wss' if relay.public_use_tls else 'ws'}://{relay.public_endpoint}"


def _local_facts(folder: Path, answers: bool) -> dict[str, object]:
    """Describes the daemon whose folder this is. `paseo.pid` names its supervisor, the process to stop."""
    lock: dict[str, Any] = {}
    with suppress(CommandError):  # A daemon that is starting, or was killed, can leave it half written.
        lock = values.json_object(_read(folder / "paseo.pid"), "paseo.pid", "INVALID_CONFIG")
    facts: dict[str, object] = {"home": str(folder), "logPath": str(folder / "daemon.log")}
    facts |= {key: lock[key] for key in ("pid", "startedAt", "hostname", "listen") if key in lock}
    if "uid" in lock:
        facts["owner"] = f"{lock['uid']}@{lock.get('hostname')}"
    if answers:
        return facts | {"localDaemon": "running"}
    if not lock:
        return facts | {"localDaemon": "stopped"}
    return facts | {"localDaemon": "unresponsive" if _may_be_alive(lock.get("pid")) else "stale_pid"}


def _may_be_alive(pid: object) -> bool:
    if not isinstance(pid, int) or pid <= 0:
        return False
    try:
        if os.name == "posix":  # On Windows, signal 0 would interrupt the process.
            os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def _read(path: Path) -> str:
    with suppress(CommandError):
        return values.file_text(path, "INVALID_CONFIG")
    return ""
