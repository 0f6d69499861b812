"""Work that was cut off is never shown as going on, and a prompt that was left behind can be found."""

from browser.finding import OLD_DESKTOP_AND_NEW_PHONE, Screen, route_to
from browser.reading import command
from playwright.sync_api import expect

from paseo_protocol import messages as m


@OLD_DESKTOP_AND_NEW_PHONE
def test_a_stopped_turn_a_dead_one_and_an_archived_agent(new_daemon, open_app, axe_faults, release, phone):
    daemon = new_daemon(release)
    agent = daemon.add_agent(title="Builder")
    screen = Screen(page := open_app(daemon, route_to(daemon, f"agent/{agent.id}"), phone=phone), axe_faults)
    log = page.get_by_role("log")

    def write(text, button):
        screen.field("Prompt").fill(text)
        screen.button(button).click()

    screen.says("No messages yet")
    write("sleep 600", "Send")
    screen.says("Working")
    agent.emit(command("make all", running=True))
    agent.emit(m.CompactionItem(status="loading"))
    expect(log.get_by_role("img", name="Running")).to_be_visible()
    screen.says("Compacting the context…")
    screen.button("Stop").click()
    screen.says("Began to compact the context")
    expect(log.get_by_role("img", name="Running")).to_have_count(0)

    write("sleep 601", "Send")
    screen.says("Working")
    daemon.restart(killed=True)
    screen.wait_until(lambda: agent.snapshot.status == "idle")
    expect(log).to_have_attribute("data-status", "current")
    expect(screen.main.get_by_role("alert")).to_contain_text("The daemon")

    usual = daemon.handlers[m.SendAgentMessageRequest]
    daemon.handle(m.SendAgentMessageRequest, lambda *_: daemon.disconnect())
    write("sleep 602", "Send")
    screen.says("Prompt not sent")
    daemon.handle(m.SendAgentMessageRequest, usual)
    screen.button("Retry").click()
    screen.says("Working")

    write("Then write the release notes", "Queue")
    screen.says("Queued until this turn ends")
    screen.choose("Builder", "Archive")
    screen.dialog.get_by_role("button", name="Archive").click()
    screen.says("its agent was archived or deleted")
    screen.go("#/")
    expect(screen.heading).to_have_text("Overview")
    screen.says("Then write the release notes")
    screen.check()
    screen.button("Discard").click()
    screen.wait_until(lambda: "release notes" not in screen.stored())
