"""Declares and implements `provider`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Context, Option, Typer

from paseo_protocol import messages as m
from paseo_protocol.cli.ctl.options import Command
from paseo_protocol.cli.ctl.resources.common import rows_of
from paseo_protocol.cli.ctl.running import run_and_show
from paseo_protocol.cli.ctl.screen import Column, Result, escape_controls, list_result, text_result
from paseo_protocol.client import Client, RequestTimeout

app = Typer()
Provider = Annotated[str, Argument(metavar="PROVIDER", help="A provider, as `provider ls` shows it.")]
_LOADING_TIMEOUT = 10
_COLUMNS = (
    Column("PROVIDER", "provider", 12),
    Column("LABEL", "label", 16),
    Column("STATUS", "status", 12),
    Column("ENABLED", "enabled", 10),
    Column("DEFAULT MODE", "defaultMode", 14),
    Column("MODES", "modes"),
)
_MODEL_COLUMNS = (Column("ID", "id", 30), Column("MODEL", "model", 30))
_DESCRIPTION = Column("DESCRIPTION", "description")
_THINKING_COLUMNS = (Column("THINKING IDS", "thinkingOptions", 40), Column("DEFAULT THINKING", "default"))


@app.command(cls=Command)
def ls(context: Context) -> None:
    """List the providers. Those that are still loading get ten seconds."""

    async def work(paseo: Client) -> Result:
        try:
            entries = await paseo.wait_for_providers(timeout=_LOADING_TIMEOUT)
        except RequestTimeout:
            entries = await paseo.providers()
        rows = rows_of(entries, _row, _COLUMNS, "provider")
        return list_result(rows, _COLUMNS, "provider")

    run_and_show(context.obj, "PROVIDER_ERROR", work)


@app.command(cls=Command)
def models(
    context: Context,
    provider: Provider,
    thinking: Annotated[bool, Option("--thinking", help="Show each model's thinking options.")] = False,
) -> None:
    """List a provider's models."""

    async def work(paseo: Client) -> Result:
        [entry] = await paseo.wait_for_providers(provider.lower())
        offered = [
            model for model in entry.models or () if getattr(model, "is_selectable", None) is not False
        ]
        data = rows_of(offered, _model_row, [*_MODEL_COLUMNS, _DESCRIPTION, _THINKING_COLUMNS[0]])
        rows = [row | {"default": row.get("defaultThinkingOptionId", "?") or "auto"} for row in data]
        more = _THINKING_COLUMNS if thinking else [_DESCRIPTION]
        return list_result(rows, [*_MODEL_COLUMNS, *more], "id")._replace(data=data)

    run_and_show(context.obj, "PROVIDER_ERROR", work)


@app.command(cls=Command)
def diagnostic(context: Context, provider: Provider) -> None:
    """Print the daemon's report on how a provider is installed."""

    async def work(paseo: Client) -> Result:
        report = await paseo.diagnose_provider(provider.lower())
        data = {"provider": provider.lower(), "diagnostic": report}
        return text_result(data, [escape_controls(report)])

    run_and_show(context.obj, "PROVIDER_ERROR", work)


def _row(entry: m.ProviderSnapshotEntry) -> dict[str, str]:
    return {
        "provider": entry.provider,
        "label": entry.label or entry.provider,
        "status": "available" if entry.status == "ready" else entry.status,
        "enabled": "Disabled" if entry.enabled is False else "Enabled",
        "defaultMode": entry.default_mode_id or "default",
        "modes": ", ".join(getattr(mode, "label", "?") for mode in entry.modes or ()),
    }


def _model_row(model: m.ProviderModel) -> dict[str, object]:
    ids = [getattr(option, "id", "?") for option in model.thinking_options or ()]
    return {
        "model": model.label,
        "id": model.id,
        "description": model.description or "",
        "thinkingOptionIds": ids,
        "defaultThinkingOptionId": model.default_thinking_option_id,
        "thinkingOptions": ", ".join(ids) or "none",
    }
