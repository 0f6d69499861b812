"""What each kind of row shows, and that an agent's text can do nothing but be read."""

import re
from base64 import b64decode

from app_support import NEWEST
from browser import gallery
from browser.finding import OLD_DESKTOP_AND_NEW_PHONE
from browser.reading import Reading, answer, command, prompt
from playwright.sync_api import expect

from paseo_protocol import messages as m

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
HOSTILE = f"""\
<script>window.ran = 1</script> <img src=x onerror="window.ran = 1"> <b>not bold</b>

<iframe src="/"></iframe>

[one](javascript:window.ran=1) [two](JaVa&#83;cript:window.ran=1) <javascript:window.ran=1>
[three](data:text/html,hi) [four](#offer=abc) [five](/ws) [six](//example.com) [seven](ORIGIN/#offer=abc)
[safe](https://example.com/a?b=1&amp;c=2)

![chart](https://example.com/chart.png?secret=1) ![own](/icon.svg) ![drawing](data:image/svg+xml;base64,AAAA)
![dot](data:image/png;base64,{PIXEL})

```html"><img src=x>
</code><img src=x onerror="window.ran = 1">
```

```html
<img src=x onerror="window.ran = 1"> &lt;
```
"""


@OLD_DESKTOP_AND_NEW_PHONE
def test_every_kind_of_row_can_be_read(new_daemon, open_app, axe_faults, release, phone):
    daemon = new_daemon(release)
    agent = daemon.add_agent(cwd="/shop")
    for item in gallery.ITEMS + (gallery.NEWEST_ITEMS if release == NEWEST else []):
        agent.emit(item)
    reading = Reading(open_app, daemon, agent, phone=phone)
    log = reading.log

    expect(log.get_by_role("article", name="You")).to_contain_text("Can you *fix* it?")
    expect(log.get_by_role("heading", name="Rounding is fixed")).to_be_visible()
    expect(log.get_by_role("link", name="the notes")).to_have_attribute("href", "https://example.com/notes")
    expect(log.get_by_role("cell", name="10.01")).to_be_visible()
    expect(log.locator(".hljs-keyword", has_text="def")).to_be_visible()
    expect(reading.row("Tasks")).to_contain_text("1 of 3 done")
    expect(reading.row("Context compacted")).to_contain_text("from 154,000 tokens")
    expect(reading.row("overloaded").get_by_role("img", name="Error")).to_be_visible()

    expect(log).not_to_contain_text("errors add up")
    reading.button("Thinking Where it rounds").press("Enter")
    expect(log).to_contain_text("errors add up")
    for _, summary, content in gallery.TOOL_CALLS:
        button = log.get_by_role("button", name=summary, exact=True)
        if button.get_attribute("aria-expanded") == "false":
            button.click()
        expect(button.locator("xpath=ancestor::article").locator(".disclosed")).to_contain_text(content)
    expect(reading.row("tax.py").get_by_role("deletion")).to_have_text(["b=1"])
    expect(reading.row("tax.py").get_by_role("insertion")).to_have_text(["b=2"])

    if release == NEWEST:
        expect(reading.row("close to your limit").get_by_role("img", name="Warning")).to_be_visible()
        expect(reading.row("Message from Reviewer")).to_contain_text("It looks right.")
        reading.button("deploys release").click()
        expect(log).to_contain_text('"stage": "canary"')
    assert log.evaluate("log => log.scrollWidth <= log.clientWidth")
    for theme in ("light", "dark"):
        reading.page.emulate_media(color_scheme=theme)
        assert axe_faults(reading.page) == []


def test_bad_rows_harm_nothing(new_daemon, open_app):
    daemon = new_daemon()
    agent = daemon.add_agent()
    agent.emit(prompt("Begin."))
    reading = Reading(open_app, daemon, agent)
    log, page, requests = reading.log, reading.page, []
    page.on("request", lambda request: request.resource_type == "image" and requests.append(request.url))

    agent.emit(answer(HOSTILE.replace("ORIGIN", f"http://{daemon.address}")))
    expect(log).to_contain_text("<script>window.ran = 1</script>")
    expect(log.locator(".hljs-name")).to_have_text("img")
    expect(log.locator("pre").last).to_have_text('<img src=x onerror="window.ran = 1"> &lt;')
    expect(log.locator("script, iframe, b, [onerror]")).to_have_count(0)
    assert log.locator("a").evaluate_all("links => links.map(a => [a.href, a.target, a.rel])") == [
        ["https://example.com/a?b=1&c=2", "_blank", "noopener noreferrer"],
        ["https://example.com/chart.png?secret=1", "_blank", "noopener noreferrer"],
    ]
    assert log.locator("img").evaluate_all("all => all.map(img => img.alt)") == ["dot"]
    assert (page.evaluate("window.ran"), [url for url in requests if url.startswith("http")]) == (None, [])

    disguised = "[https://bank.example](https://other.example) [www.same.example/a](https://same.example/a)"
    agent.emit(answer(disguised))
    expect(log).to_contain_text("https://bank.example (leads to other.example) www.same.example/a")
    expect(log).not_to_contain_text("leads to same")

    tool = {"type": "tool_call", "name": "odd", "status": "completed", "error": None}
    reading.stream_raw({"type": "hologram", "shape": "cube"})
    reading.stream_raw({"type": "todo", "items": "none"})
    reading.stream_raw({**tool, "callId": "new", "detail": {"type": "teleport", "to": "Mars"}})
    reading.stream_raw({**tool, "callId": "bad", "detail": {"type": "edit", "filePath": 7}})
    for number, text in enumerate([">" * 5000 + " deep", "- " * 2500 + "deeper", "_a*" * 1900]):
        agent.emit(answer(text, f"tangle-{number}"))
    agent.emit(answer("Still here."))
    expect(reading.row("Still here.")).to_be_visible()
    expect(reading.rows).to_have_count(11)
    closed = log.locator(".summary > [aria-expanded=false]")
    while closed.count():
        closed.first.click()
    for text in ('"shape": "cube"', '"items": "none"', '"to": "Mars"', '"filePath": 7', "deep", "deeper"):
        expect(log).to_contain_text(text)


def test_long_text_is_drawn_in_pieces(new_daemon, open_app):
    daemon = new_daemon()
    agent = daemon.add_agent()
    agent.emit(command("make noise", output="".join(f"line {number}\n" for number in range(100_000))))
    agent.emit(answer("".join(f"Paragraph **{number}** of many.\n\n" for number in range(40_000)), "long"))
    reading = Reading(open_app, daemon, agent)
    log = reading.log

    reading.button("Run make noise").click()
    expect(log).to_contain_text("line 99999")
    expect(log).to_contain_text("Paragraph 39999 of many.")
    expect(log).not_to_contain_text("line 400\n")
    assert log.locator("*").count() < 2000
    reading.row("make noise").get_by_role("button", name="Show more").click()
    expect(log).to_contain_text("line 400")

    reading.button("Find in conversation").click()
    reading.page.get_by_role("searchbox").fill("paragraph 20000 of")
    expect(log.get_by_text("Paragraph 20000 of many.")).to_be_in_viewport()
    reading.button("Close find").click()

    # What has streamed in reads the same as what came whole, wherever the chunks and the pieces end.
    code = "".join(f"x{number} = {number}\n\n" for number in range(200))
    table = "| n | square |\n| - | - |\n" + "".join(f"| {n} | {n * n} |\n" for n in range(200))
    text = f"{gallery.MARKDOWN * 3}\n```python\n{code}```\n\n{table}\nThe end \N{WATER WAVE}"
    reading.back_to_latest.click()
    for start in range(0, len(text), 97):
        agent.emit(answer(text[start : start + 97], "streamed"))
        reading.wait_for_paint()
    agent.emit(answer(text, "whole"))
    expect(reading.row("The end")).to_have_count(2)
    whole = reading.rows.last.locator(".markdown")
    streamed = reading.row("The end").first.locator(".markdown")
    assert streamed.inner_html() == whole.inner_html()
    assert whole.locator("pre").last.text_content() == code
    expect(whole.get_by_role("cell", name=str(199 * 199))).to_be_visible()


def test_a_turn_with_a_subagent(new_daemon, open_app, axe_faults):
    daemon = new_daemon()
    agent = daemon.add_agent()
    agent.emit(gallery.call("task", m.SubAgentDetail(description="Check the callers")))
    agent.add_subagent("Caller check", "task").emit(answer("There are three callers."))
    agent.prompt("sleep 600")
    reading = Reading(open_app, daemon, agent, phone=True)
    page = reading.page

    # The page's clock is moved on, and the turn's start stays the daemon's.
    page.evaluate("const now = Date.now; Date.now = () => now() + 3600_000; null")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"1h 0\dm"))
    agent.cancel()
    expect(page.get_by_role("timer")).to_have_count(0)

    page.get_by_role("link", name="Open subagent Caller check").click()
    expect(reading.rows).to_have_text(["There are three callers."])
    page.go_back()
    reading.button("1 subagent").click()
    assert axe_faults(page) == []
    page.get_by_role("dialog").get_by_role("link", name="Caller check").click()
    expect(reading.rows).to_have_text(["There are three callers."])


def test_a_prompt_shows_at_once_with_its_picture(new_daemon, open_app):
    daemon = new_daemon()
    agent = daemon.add_agent()
    agent.emit(answer("An old answer.\n\n" * 60))
    reading = Reading(open_app, daemon, agent)
    page = reading.page
    reading.scroll_by(-500)

    # The prompt's echo is lost, so it stays unconfirmed until the next row reveals the gap.
    daemon.drop(lambda message: isinstance(message, m.AgentStream) and message.payload.seq == 2)
    picture = {"name": "dot.png", "mimeType": "image/png", "buffer": b64decode(PIXEL)}
    page.locator("input[type=file]").set_input_files(picture)
    page.get_by_role("textbox").fill("What is this? Now sleep 600")
    expect(page.locator("img[src^='data:'], img[src^='blob:']")).to_be_visible()
    page.get_by_role("textbox").press("Enter")
    row = reading.row("What is this?").and_(page.get_by_role("article", name="You"))
    expect(row).to_be_in_viewport()
    expect(row).to_contain_text("Sending")
    expect(row.get_by_role("img", name="Attached picture 1")).to_be_visible()

    expect(page.get_by_role("timer")).to_be_visible()
    agent.emit(answer("A dot."))
    expect(row).not_to_contain_text("Sending")
    expect(row.get_by_role("img", name="Attached picture 1")).to_be_visible()
