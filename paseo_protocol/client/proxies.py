"""Presents the client's asynchronous objects without `await`. It knows none of their methods by name.

Whatever touches such an object runs on the bridge's loop, and what comes back is converted by its kind: an
awaitable is waited for, an asynchronous iterator becomes an iterator, and another live object gets a proxy.
"""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache, partial, wraps
from typing import Any

from paseo_protocol.client.bridge import Bridge, Callbacks

_END = object()


class Proxy:
    """Offers the attributes of a live object, and `with` and `for` in place of their asynchronous forms."""

    def __init__(self, target: Any, bridge: Bridge, callbacks: Callbacks) -> None:
        self._target = target
        self._bridge = bridge
        self._callbacks = callbacks

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = self._bridge.call(lambda: _detached(getattr(self._target, name)))
        if inspect.ismethod(value):
            return wraps(value)(lambda *args, **kwargs: self._invoke(value, args, kwargs))
        return self._converted(value, self._callbacks)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._invoke(self._special("__call__", "called"), args, kwargs)

    def __enter__(self) -> Any:
        enter = self._special("__aenter__", "entered")
        self._bridge.start()
        return self._converted(self._bridge.wait(enter, self._callbacks), self._callbacks)

    def __exit__(self, *failure: object) -> Any:
        if self._bridge.is_running:
            return self._bridge.wait(partial(self._target.__aexit__, *failure), self._callbacks)
        return None

    def __iter__(self) -> Iterator[Any]:
        return self._items(self._bridge.call(self._special("__aiter__", "iterated")), self._callbacks)

    def __next__(self) -> Any:
        return next(iter(self))

    def __dir__(self) -> list[str]:
        return [name for name in {*dir(self._target), *dir(type(self))} if not name.startswith("_")]

    def __repr__(self) -> str:
        return f"<{type(self._target).__name__} without await>"

    def _special(self, name: str, verb: str) -> Any:
        if not hasattr(type(self._target), name):
            raise TypeError(f"{type(self._target).__name__} cannot be {verb}")
        return getattr(self._target, name)

    def _invoke(self, method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        signature = inspect.signature(method)
        arguments, callbacks = signature.bind(*args, **kwargs), self._callbacks
        for name, value in arguments.arguments.items():
            if isinstance(value, Proxy):
                arguments.arguments[name] = value._target
            elif callable(value) and is_awaited(signature.parameters[name].annotation, method.__globals__):
                # They belong to this call and its stream, so that no other thread's call runs them.
                callbacks = deque() if callbacks is self._callbacks else callbacks
                arguments.arguments[name] = self._awaitable(value, callbacks)

        def invoke() -> Any:
            return method(*arguments.args, **arguments.kwargs)

        if inspect.iscoroutinefunction(method):
            return self._converted(self._wait(invoke, callbacks), callbacks)
        return self._converted(self._bridge.call(lambda: _detached(invoke())), callbacks)

    def _awaitable(self, callback: Callable[..., Any], callbacks: Callbacks) -> Callable[..., Any]:
        async def call_back(*args: Any) -> Any:
            result = await self._bridge.call_back(partial(callback, *args), callbacks)
            return await result if inspect.isawaitable(result) else result

        return call_back

    def _wait(self, begin: Callable[[], Any], callbacks: Callbacks) -> Any:
        async def detached_result() -> Any:
            return _detached(await begin())

        return self._bridge.wait(detached_result, callbacks)

    def _converted(self, value: Any, callbacks: Callbacks) -> Any:
        if value is self._target:
            return self
        if inspect.isawaitable(value):
            return self._converted(self._wait(lambda: value, callbacks), callbacks)
        if isinstance(value, AsyncGenerator):
            return self._items(value, callbacks)  # If it is dropped half read, asyncio closes the original.
        if inspect.isgenerator(value):
            return iter(lambda: self._bridge.call(lambda: next(value, _END)), _END)
        kind: type = type(value)
        return Proxy(value, self._bridge, callbacks) if is_live(kind) else value

    def _items(self, source: Any, callbacks: Callbacks) -> Iterator[Any]:
        while (item := self._wait(lambda: anext(source, _END), callbacks)) is not _END:
            yield self._converted(item, callbacks)


@cache
def is_live(kind: type) -> bool:
    """Returns whether instances of a class belong to the event loop, rather than being plain values."""
    if hasattr(kind, "__aenter__") or hasattr(kind, "__aiter__"):
        return True
    package = f"{__package__}."
    is_around_core = kind.__module__.startswith(package) and not kind.__module__.startswith(f"{package}core.")
    return is_around_core and not (is_dataclass(kind) or issubclass(kind, tuple | dict | Exception))


def is_awaited(annotation: object, namespace: Mapping[str, Any]) -> bool:
    """Returns whether a parameter takes a callback whose result is awaited, going by its annotation."""
    alternatives = str(annotation).split(" | ")
    return any("Awaitable[" in str(namespace.get(name, name)) for name in alternatives)


def _detached(value: Any) -> Any:
    """Copies a collection, since the loop may go on changing it while another thread reads it."""
    if isinstance(value, Mapping):
        return dict(value)
    is_fixed = isinstance(value, str | bytes | bytearray | memoryview | tuple)
    return list(value) if isinstance(value, Sequence) and not is_fixed else value
