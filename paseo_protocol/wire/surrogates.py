"""Carries lone surrogates past pydantic's parser, which refuses them.

JavaScript writes one whenever it cuts text inside an emoji. Each is swapped for a character that the frame
does not use, and swapped back in the model. Lengths stay the same, so the rules on strings still hold.
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from paseo_protocol.base import Model, UnknownValue

# Private use first, then the planes that Unicode has left empty.
_STAND_INS = range(0x10FFFD, 0x3FFFF, -1)


class Disguise(NamedTuple):
    text: str
    originals: dict[int, int]


def disguise(data: str | bytes) -> Disguise | None:
    """The same JSON with stand-ins, or None if lone surrogates are not what is wrong with it."""
    try:
        text = json.dumps(json.loads(data if isinstance(data, str) else data.decode()), ensure_ascii=False)
    except (ValueError, RecursionError):
        return None
    surrogates = sorted(set(map(ord, re.findall("[\ud800-\udfff]", text))))
    if not surrogates:
        return None
    used = set(text)
    stand_ins = dict(zip(surrogates, (point for point in _STAND_INS if chr(point) not in used), strict=False))
    return Disguise(
        text.translate(stand_ins), {stand_in: original for original, stand_in in stand_ins.items()}
    )


def restore(value: Any, originals: dict[int, int]) -> Any:
    """`value` with the surrogates back. Models are changed in place: nobody has seen them yet."""
    match value:
        case UnknownValue():
            return UnknownValue(value.translate(originals))
        case str():
            return value.translate(originals)
        case list():
            return [restore(item, originals) for item in value]
        case dict():
            return {key.translate(originals): restore(entry, originals) for key, entry in value.items()}
        case Model():
            state = value.__getstate__()
            state["__dict__"] = restore(value.__dict__, originals)
            state["__pydantic_extra__"] = restore(value.model_extra, originals)
            state["__pydantic_fields_set__"] = {key.translate(originals) for key in value.model_fields_set}
            value.__setstate__(state)
    return value
