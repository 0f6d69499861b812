"""Defines `RunResult`, which holds what a turn produced, and the error for an answer that cannot be used."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Generic

from typing_extensions import TypeVar

from paseo_protocol import messages as m
from paseo_protocol.client.core.errors import TurnFailed
from paseo_protocol.client.core.turn_state import TurnState, TurnStatus

OutputT = TypeVar("OutputT", default=str, covariant=True)


@dataclass(frozen=True)
class RunResult(Generic[OutputT]):
    """What a turn produced, and how it ended. Only the status `completed` means success."""

    state: TurnState
    text: str
    """All that the agent said in the turn, with a blank line between messages."""
    usage: m.AgentUsage | None
    """What the provider reported when the turn completed, or None. Some providers report running totals."""
    _output: Any = field(repr=False)

    @property
    def status(self) -> TurnStatus:
        """How the turn ended, or `running` or `permission` if it has not."""
        return self.state.status

    @property
    def output(self) -> OutputT:
        """The agent's last message, or the instance that was asked for. It raises as `raise_for_status`."""
        self.raise_for_status()
        output: OutputT = self._output
        return output

    def raise_for_status(self) -> None:
        """Raises what `ask` would raise unless the turn completed, and TimeoutError if it is running."""
        self.state.raise_for_status()
        if not self.state.is_over:
            raise TimeoutError(f"agent {self.state.agent_id} was still at work when the time was up")


class InvalidOutput(TurnFailed):
    """The agent's turns completed, but no answer fitted the `output` of `run`. `result` is the last one."""

    def __init__(self, problem: str, result: RunResult) -> None:
        super().__init__(f"the agent gave no answer that fits: {problem}")
        self.result = result
