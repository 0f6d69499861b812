"""Turns the files that a caller names as a prompt's images and attachments into what is sent."""

from __future__ import annotations

import asyncio
import base64
import mimetypes
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from typing_extensions import TypeIs

from paseo_protocol import messages as m
from paseo_protocol.client.core.turn_state import check_attachments

if TYPE_CHECKING:
    from paseo_protocol.client.client import Client

Image: TypeAlias = "m.ImageAttachment | os.PathLike[str]"
Attachment: TypeAlias = "m.AgentAttachment | os.PathLike[str]"


async def read_images(images: Iterable[Image]) -> tuple[m.ImageAttachment, ...]:
    """Returns the images, with each path replaced by its file's content."""
    return tuple(
        [await asyncio.to_thread(_image_at, Path(each)) if _is_path(each) else each for each in images]
    )


async def upload_files(client: Client, attachments: Iterable[Attachment]) -> tuple[m.AgentAttachment, ...]:
    """Returns the attachments, with each path replaced by an upload of its file."""
    uploaded = tuple([await client.files.upload(each) if _is_path(each) else each for each in attachments])
    if uploaded:
        await client._connected(None)
        check_attachments(uploaded, client.daemon)
    return uploaded


def _is_path(value: object) -> TypeIs[os.PathLike[str]]:
    if isinstance(value, str):
        raise TypeError("an image or attachment is a model or a `Path`; for text, use `TextAttachment`")
    return isinstance(value, os.PathLike)


def _image_at(path: Path) -> m.ImageAttachment:
    kind, _ = mimetypes.guess_type(path.name)
    kind = kind or ("image/webp" if path.suffix.lower() == ".webp" else "")  # Python knows it from 3.13.
    if not kind.startswith("image/"):
        raise ValueError(f"{path} is not named like an image; send other files as `attachments`")
    return m.ImageAttachment(data=base64.b64encode(path.read_bytes()).decode(), mime_type=kind)
