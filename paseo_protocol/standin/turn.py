"""One turn of an agent, and the steps that a script can take in it."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from paseo_protocol import messages as m
from paseo_protocol.base import JsonObject
from paseo_protocol.standin import providers
from paseo_protocol.standin.disk import absolute
from paseo_protocol.standin.runner import on_daemon_loop

if TYPE_CHECKING:
    from paseo_protocol.standin.agents import Agent

_PLAN_ACTIONS = (
    m.PermissionAction(
        id="implement", label="Implement", behavior="allow", variant="primary", intent="implement"
    ),
    m.PermissionAction(id="dismiss", label="Dismiss", behavior="deny", variant="secondary", intent="dismiss"),
)


class Turn:
    """One turn of an agent, as given to its script. Once the turn has ended, what it emits is ignored."""

    def __init__(self, agent: Agent, prompt: str, message_id: str | None) -> None:
        self.agent = agent
        self.runner = agent.runner
        self.id = next(agent.turn_ids)
        self.prompt = prompt
        self.message_id = message_id
        self.prompt_is_stored = False
        """Whether the daemon wrote the `user_message` row. If not, a real provider echoes the prompt."""
        self.steering: asyncio.Queue[str] = asyncio.Queue()
        """Prompts that were sent into this turn."""
        self.images: list[m.ImageAttachment] = []
        self.attachments: list[m.AgentAttachment] = []
        self.output_schema: JsonObject | None = None
        """The JSON Schema that the answer must fit. Only the first prompt of a new agent can have one."""

    @on_daemon_loop
    def emit(self, item: m.TimelineItem) -> None:
        """Adds an item to the agent's timeline, and streams it to clients."""
        if self.agent.turn is self:
            self.agent.emit(item)

    def say(self, text: str) -> None:
        """Emits a chunk of assistant text."""
        self.emit(m.AssistantMessageItem(text=text))

    async def ask_permission(self, name: str, **fields: Any) -> m.PermissionDecision:
        """Asks for a permission and waits for a client's decision. `fields` go to the `PermissionRequest`."""
        if self.agent.turn is not self:
            return m.DenyDecision(message="Interrupted")
        provider = self.agent.provider
        usual: dict[str, Any] = {
            "id": providers.permission_id(provider),
            "provider": provider,
            "kind": "tool",
        }
        return await self.agent.ask(m.PermissionRequest(name=name, **(usual | fields)))

    async def ask_questions(
        self, questions: Mapping[str, Sequence[str]], *, multi_select: bool = False
    ) -> dict[str, str] | None:
        """Asks questions, each with its choices, or with none for free text.

        Returns the answers by question, or None if the client declined. Each question is its own header.
        """
        asked = [
            providers.question_input(text, text, labels, multi_select=multi_select)
            for text, labels in questions.items()
        ]
        decision = await self.ask_permission(
            "Questions", kind="question", title="Questions", input={"questions": asked}
        )
        if not isinstance(decision, m.AllowDecision):
            return None
        answers = (decision.updated_input or {}).get("answers")
        return {text: str(answer) for text, answer in answers.items()} if isinstance(answers, dict) else {}

    async def propose_plan(self, plan: str) -> bool:
        """Asks for the approval of a plan, which is Markdown. Returns whether it was approved."""
        decision = await self.ask_permission(
            "PlanApproval", kind="plan", title="Plan", input={"plan": plan}, actions=list(_PLAN_ACTIONS)
        )
        return isinstance(decision, m.AllowDecision)

    @on_daemon_loop
    def write_file(self, path: str, text: str) -> None:
        """Writes a file below the agent's directory as a tool call, so that it shows in diffs."""
        if self.agent.turn is not self:
            return
        daemon, cwd = self.agent.daemon, self.agent.snapshot.cwd
        if not daemon.disk.is_declared(cwd):
            daemon.git.require(cwd)
        daemon.write_file(whole := absolute(cwd, path), text)
        detail = m.WriteDetail(file_path=whole, content=text)
        self.emit(
            m.CompletedToolCall(call_id=providers.new_call_id(), name="write", detail=detail, error=None)
        )

    def attach(
        self, images: list[m.ImageAttachment] | None, attachments: list[m.AgentAttachment] | None
    ) -> None:
        """Keeps what came with a prompt, for the script to read."""
        self.images += images or ()
        self.attachments += attachments or ()
