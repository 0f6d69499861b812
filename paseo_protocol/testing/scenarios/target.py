"""Describes the daemon under test, and what the scenarios may do with it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from paseo_protocol.client import Address

PromptKind: TypeAlias = Literal["answer", "long", "failure", "permission", "question"]
RestartKind: TypeAlias = Literal["clean", "killed"]
Restart: TypeAlias = Callable[[], Awaitable[None]]

TIME_LIMIT = 60.0
MOCK_PROMPTS: Mapping[PromptKind, str] = {
    "answer": "emit 3 coalesced agent stream updates",
    "long": "stream for a while",
    "failure": "emit a synthetic turn failure",
    "permission": "emit a synthetic plan approval",
    "question": "emit synthetic questions",
}
"""The prompts for `mock`, the provider of Paseo's development builds that needs no model."""
MODEL_PROMPTS: Mapping[PromptKind, str] = {
    "answer": "Reply with one short sentence. Use no tools.",
    "long": "Count from one to three hundred in words, one on each line. Use no tools.",
}
"""The prompts for any other provider. No words make every model fail, or ask for a permission."""


@dataclass(frozen=True)
class AgentSetup:
    """The kind of agent that the scenarios create, and the prompts that bring about each kind of turn."""

    provider: str
    cwd: str
    prompts: Mapping[PromptKind, str]
    model: str | None = None
    mode: str | None = None


@dataclass(frozen=True)
class Target:
    """A daemon to test. Without `agents`, only the scenarios that change nothing are run."""

    address: Address
    """Where the daemon listens, or what its pairing link says."""
    password: str | None = field(default=None, repr=False)
    agents: AgentSetup | None = None
    restarts: Mapping[RestartKind, Restart] = field(default_factory=dict)
    time_limit: float = TIME_LIMIT
    """The seconds that each scenario may take, and its clean-up again."""
