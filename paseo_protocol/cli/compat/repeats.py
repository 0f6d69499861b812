"""Notices an option that takes one value but is given several, of which Typer keeps only the last."""

from __future__ import annotations

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from paseo_protocol.cli.compat.printing import warn
from paseo_protocol.links import without_links

# A script may give these a default that its caller overrides. None of them chooses what is checked.
_LAST_ONE_WINS = frozenset({"format", "today", "within", "listen", "label", "password", "web_ui"})


class Command(TyperCommand):
    """A command that refuses two values for one option, or warns where overriding a value is harmless."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parses the arguments as usual, and then once more to see every value that was given."""
        given = list(args)
        try:
            rest = super().parse_args(ctx, args)
        except Exception as error:  # Typer keeps the class of usage errors private.
            if message := getattr(error, "message", None):  # It may quote a pairing link that was misplaced.
                vars(error)["message"] = without_links(message)
            raise
        if ctx.resilient_parsing:  # The shell is only asking for completions.
            return rest
        for option, values in self._values_of_single_options(ctx, given):
            if len(set(values)) < 2:
                continue
            flag = option.opts[0]
            if option.name not in _LAST_ONE_WINS:
                ctx.fail(
                    f"{flag} takes one value, but was given {len(values)}. Run the command once for each."
                )
            warn(f"{flag} was given {len(values)} times; only the last one is used")
        return rest

    def _values_of_single_options(self, ctx: Any, args: list[str]) -> list[tuple[TyperOption, list[str]]]:
        collecting = copy(self)
        collecting.params = list(map(copy, self.params))
        singles = [
            option
            for option in collecting.params
            if isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
        ]
        for option in singles:
            option.multiple = True
        values, _, _ = collecting.make_parser(ctx).parse_args(args)
        return [(option, values.get(option.name or "", [])) for option in singles]
