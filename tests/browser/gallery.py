"""One row of every kind, and what must be readable in each once it is open."""

from paseo_protocol import messages as m

MARKDOWN = """\
## Rounding is fixed

The total was rounded **twice**, once in `line_total` and *again* at checkout. See [the notes][1] &amp; \
https://example.com/issue.

1. Keep cents as integers
2. Round once
   - at checkout, ~~and per line~~

- [x] Write a test
- [ ] Tell the team

```python
def total(lines: list[Line]) -> int:  # In cents, and this comment is long enough to scroll on a phone.
    return round(sum(line.price * line.count for line in lines if line.name != "gift"), 0)
```

| Basket | Before | After |
| --- | ---: | ---: |
| Three teas | 10.01 | 10.00 |

> Prices in the database were never wrong.

[1]: https://example.com/notes
"""

DIFF = "--- a/schema.sql\n+++ b/schema.sql\n@@ -1,3 +1,2 @@\n--- old comment\n-DROP x;\n+CREATE y;\n END;\n"


def call(name, detail, kind=m.CompletedToolCall, error=None, **fields):
    return kind(call_id=name, name=name, detail=detail, error=error, **fields)


SETUP = m.WorktreeSetupCommand(index=1, command="npm ci", cwd="/w", status="completed", exit_code=0)
TOOL_CALLS = [
    (
        call("bash", m.ShellDetail(command="pytest -q", output="\x1b[31m1 failed\x1b[0m, 9 ok", exit_code=1)),
        "Run pytest -q Exit 1",
        "1 failed, 9 ok",
    ),
    (
        call("read", m.ReadDetail(file_path="/shop/cart.py", content="import decimal\n", offset=10)),
        "Read cart.py",
        "import decimal",
    ),
    (
        call("edit", m.EditDetail(file_path="/shop/tax.py", old_string="a\nb=1\nc", new_string="a\nb=2\nc")),
        "Edit tax.py +1 \N{MINUS SIGN}1",
        "b=2",
    ),
    (
        call("patch", m.EditDetail(file_path="schema.sql", unified_diff=DIFF)),
        "Edit schema.sql +1 \N{MINUS SIGN}2",
        "-- old comment",
    ),
    (call("write", m.WriteDetail(file_path="a.json", content='{"cents": 5}')), "Write a.json", '"cents"'),
    (
        call("grep", m.SearchDetail(query="round(", file_paths=["cart.py", "vat.py"], num_matches=3)),
        "Search round(",
        "vat.py",
    ),
    (
        call(
            "web",
            m.SearchDetail(
                query="half even",
                tool_name="web_search",
                web_results=[m.WebSearchResult(title="Rounding modes", url="https://example.com/modes")],
            ),
        ),
        "Search the web half even",
        "Rounding modes",
    ),
    (
        call("fetch", m.FetchDetail(url="https://example.com/vat", result="It is 21%.", code=200)),
        "Fetch https://example.com/vat",
        "It is 21%.",
    ),
    (
        call(
            "setup",
            m.WorktreeSetupDetail(worktree_path="/w", branch_name="fix", log="added 12", commands=[SETUP]),
        ),
        "Set up worktree fix",
        "added 12",
    ),
    (
        call("task", m.SubAgentDetail(description="Check the callers", log="[Read] vat.py")),
        "Subagent Check the callers",
        "[Read] vat.py",
    ),
    (call("Skill", m.PlainTextDetail(label="money", text="Use integers.")), "Skill money", "Use integers."),
    (call("plan", m.PlanDetail(text="1. **Measure** first")), "Plan", "Measure first"),
    (call("mcp_rates", m.UnknownDetail(input={"from": "EUR"}, output=[1.08])), "mcp_rates", "1.08"),
    (
        call("rm", m.ShellDetail(command="rm -r build"), m.FailedToolCall, {"message": "Not allowed"}),
        "Run rm -r build Failed",
        "Not allowed",
    ),
    (call("nap", m.ShellDetail(command="sleep 9"), m.CanceledToolCall), "Run sleep 9 Cancelled", "sleep 9"),
    (
        call("dev", m.ShellDetail(command="npm start"), m.RunningToolCall),
        "Run npm start No result yet",
        "npm start",
    ),
]

TASKS = [
    m.TodoTask(text="Find the fault", completed=True),
    m.TodoTask(text="Fix the total", completed=False, status="in_progress"),
    m.TodoTask(text="Write the changelog", completed=False),
]
ITEMS = [
    m.UserMessageItem(text="The cart is one cent off.\nCan you *fix* it?"),
    m.ReasoningItem(text="**Where it rounds**\n\nTwo places round, so the errors add up."),
    *(item for item, _, _ in TOOL_CALLS),
    m.TodoItem(items=TASKS),
    m.CompactionItem(status="completed", trigger="auto", pre_tokens=154000),
    m.ErrorItem(message="The model is overloaded."),
    m.AssistantMessageItem(text=MARKDOWN),
]
NEWEST_ITEMS = [
    m.NotificationItem(level="warning", message="You are close to your limit."),
    m.PluginItem(id="p1", plugin_id="deploys", kind="release", version=1, data={"stage": "canary"}),
    call(
        "agent_message",
        m.PlainTextDetail(),
        agent_message=m.AgentMessage(
            event="message", sender=m.AgentMessageSender(id="a2", title="Reviewer"), text="It looks right."
        ),
    ),
]
