"""`agents.run` returns a turn's own outcome, text and usage, and asks again for output that does not fit."""

import asyncio
from datetime import date

import pytest
from client_support import BROADCASTING, connected, sent, text, until
from pydantic import BaseModel
from turn_support import Scene, old_and_new

from paseo_protocol import messages as m
from paseo_protocol.client import InvalidOutput, PermissionNeeded, TurnFailed, TurnInterrupted, Unsupported


class Release(BaseModel, strict=True):
    day: date


def answering(daemon, *answers):
    """Adds an agent that gives these answers, one in each turn. A tuple is several messages."""
    remaining = [*answers]

    async def script(turn):
        if not turn.prompt_is_stored:
            turn.emit(m.UserMessageItem(text=turn.prompt, message_id=f"echo-{len(remaining)}"))
        if isinstance(answer := remaining.pop(0), Exception):
            raise answer
        for n, words in enumerate(answer if isinstance(answer, tuple) else [answer]):
            turn.emit(text(words, f"{len(remaining)}-{n}"))

    daemon.script = script
    return daemon.add_agent().id


@old_and_new
async def test_a_result_has_the_text_and_usage_of_its_own_turn(release):
    async with connected(release) as (daemon, client):
        agent_id = answering(daemon, ("Let me 🙂 see.", "Yes."), RuntimeError("out of luck"))
        result = await client.agents.run(agent_id, "Well?")
        assert (result.status, result.text, result.output) == ("completed", "Let me 🙂 see.\n\nYes.", "Yes.")
        assert result.usage.input_tokens == 6
        failed = await client.agents.run(agent_id, "Again?")
        assert (failed.status, failed.text, failed.usage) == ("failed", "", None)
        with pytest.raises(TurnFailed, match="out of luck"):
            _ = failed.output


@pytest.mark.parametrize(
    ("prompt", "status", "error"),
    [("slow", "running", TimeoutError), ("permission", "permission", PermissionNeeded)],
)
async def test_a_turn_that_is_not_over_has_no_output(prompt, status, error):
    async with connected() as (daemon, client):
        scene = Scene(daemon, client)
        result = await client.agents.run(scene.agent.id, prompt, timeout=0.05 if prompt == "slow" else None)
        assert result.status == status
        with pytest.raises(error):
            _ = result.output


async def test_json_from_a_cancelled_turn_is_not_output():
    async def script(turn):
        turn.say('{"day": "2026-01-02"}')
        turn.agent.cancel()

    async with connected() as (daemon, client):
        daemon.script = script
        result = await client.agents.run(daemon.add_agent().id, "When?", output=Release)
        with pytest.raises(TurnInterrupted):
            _ = result.output


@old_and_new
async def test_the_agent_is_asked_again_before_any_queued_prompt(release):
    draft, wrong, right = '{"day": "1999-01-01"}', '{"day": 3}', 'So:\n```json\n{"day": "2026-01-02"}\n```'
    async with connected(release) as (daemon, client):
        agent_id = answering(daemon, (draft, wrong), right, "later")
        first, second = await asyncio.gather(
            client.agents.run(agent_id, "When?", output=Release, if_running="queue"),
            client.agents.run(agent_id, "Next", if_running="queue"),
        )
        assert (first.output, second.output) == (Release(day=date(2026, 1, 2)), "later")
        asked, again, _ = (request.text for request in sent(daemon, m.SendAgentMessageRequest))
        assert '"format": "date"' in asked
        assert again.startswith("That answer cannot be used: /day: Input should be a valid date")


async def test_the_last_attempt_raises_with_its_result():
    async with connected() as (daemon, client):
        with pytest.raises(InvalidOutput, match="it is not JSON") as raised:
            await client.agents.run(answering(daemon, "{}", "Soon"), "When?", output=Release, attempts=2)
        assert raised.value.result.text == "Soon"


async def test_a_list_of_one_object_is_not_taken_for_the_object():
    async with connected() as (daemon, client):
        agent_id = answering(daemon, 'Here: [{"day": "2026-01-02"}].')
        assert len((await client.agents.run(agent_id, "When?", output=list[Release])).output) == 1


async def test_a_result_has_the_text_that_was_already_read():
    async with connected() as (daemon, client):
        scene = Scene(daemon, client)
        async with client.agents.start(scene.agent.id, "one") as turn:
            assert await anext(turn) == "one"
            scene.go_on.set()
            assert (await turn.result()).text == "one done"


async def test_a_first_prompt_is_not_given_the_success_of_the_turn_that_replaced_it():
    async with connected() as (daemon, client):
        Scene(daemon, client)
        agent = await client.agents.create("claude", "/work", prompt="one", message_id="mine")
        await client.agents.run(agent.id, "quick", if_running="interrupt")
        async with client.agents.follow(agent.id, "mine") as turn:
            result = await turn.result()
        assert (result.status, result.text) == ("unknown", "one")


async def test_paths_are_read_as_images_and_attachments_are_sent(tmp_path):
    (picture := tmp_path / "shot.PNG").write_bytes(b"\x89PNG")
    note = m.TextAttachment(text="Context")
    async with connected() as (daemon, client):
        await client.agents.run(answering(daemon, "Seen"), "Look", images=[picture], attachments=[note])
        [request] = sent(daemon, m.SendAgentMessageRequest)
        assert request.images == [m.ImageAttachment(data="iVBORw==", mime_type="image/png")]
        assert [each.text for each in request.attachments] == ["Context"]


async def test_nothing_is_sent_with_an_attachment_that_would_be_lost(tmp_path):
    issue = m.ForgeIssueAttachment(number=1, title="Bug", url="https://example.com/1")
    async with connected(BROADCASTING) as (daemon, client):
        for files, error in [
            ({"attachments": [issue]}, Unsupported),
            ({"attachments": [tmp_path / "missing.txt"]}, FileNotFoundError),
            ({"attachments": ["notes.txt"]}, TypeError),
            ({"images": [tmp_path / "notes.txt"]}, ValueError),
        ]:
            with pytest.raises(error):
                await client.agents.send(daemon.add_agent().id, "Look", **files)
        assert not sent(daemon, m.SendAgentMessageRequest)


@old_and_new
@pytest.mark.parametrize("status", ["completed", "cancelled"])
async def test_a_first_prompts_outcome_is_known_however_late_it_is_followed(release, status):
    async with connected(release) as (daemon, client):
        scene = Scene(daemon, client)
        scene.agent = daemon.agents[(await client.agents.create("codex", "/work", prompt="one")).id]
        [witness] = client.agents._turns.trackers_of(scene.agent.id)
        await until(lambda: witness.is_under_way)
        # After a tool call, this provider's token totals prove nothing.
        detail = m.PlainTextDetail(text="ls")
        scene.agent.emit(m.CompletedToolCall(call_id="c", name="shell", detail=detail, error=None))
        scene.go_on.set() if status == "completed" else scene.agent.cancel()
        await until(lambda: witness.is_closed)
        async with client.agents.follow(scene.agent.id) as turn:
            result = await turn.result()
        assert (result.status, result.text[:3]) == (status, "one")

        scene.agent.prompt("two")  # The verdict does not pass to a turn that nobody here saw.
        scene.agent.cancel()
        async with client.agents.follow(scene.agent.id) as turn:
            assert (await turn.wait()).status == "unknown"
