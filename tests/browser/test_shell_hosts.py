"""Connecting: passwords, pairing links, several hosts, and what is stored of each."""

from app_support import NEWEST
from browser.finding import NEW_DESKTOP_AND_OLD_PHONE, OLD_DESKTOP_AND_NEW_PHONE, OLDEST, Screen, route_to
from playwright.sync_api import expect

PASSWORD = "correct-horse"


@NEW_DESKTOP_AND_OLD_PHONE
def test_a_password_is_stored_only_by_choice(new_daemon, open_app, axe_faults, release, phone):
    daemon = new_daemon(release, password=PASSWORD, label="Studio")
    daemon.add_agent(title="Secret work")
    screen = Screen(page := open_app(daemon, phone=phone), axe_faults)
    for password in ("wrong", PASSWORD):
        screen.button("Enter password").click()
        expect(screen.field("Password")).to_be_focused()
        expect(screen.field("Remember the password on this device")).not_to_be_checked()
        page.keyboard.type(password)
        if password == "wrong":
            screen.check()
        page.keyboard.press("Enter")
        expect(screen.dialog).to_have_count(0)
    screen.says("Secret work")
    screen.wait_until(lambda: "rambla.host." in screen.stored())
    assert PASSWORD not in screen.stored() + page.url

    screen.follow("Hosts")
    screen.says("Not remembered")
    expect(page.get_by_text("Update the host")).to_have_count(1 if release == OLDEST else 0)
    screen.check()
    screen.choose("Studio", "Remove")
    screen.button("Remove").click()
    screen.says("Connect to a host")
    screen.wait_until(lambda: "rambla.host." not in screen.stored() and not daemon.sockets)

    screen.field("Address or pairing link").fill("ftp://not an address")
    screen.button("Connect").click()
    expect(screen.main.get_by_role("alert")).to_be_visible()
    screen.field("Address or pairing link").fill(f" {daemon.address} ")
    screen.field("Password").fill(PASSWORD)
    screen.field("Remember the password on this device").check()
    screen.check()
    screen.button("Connect").click()
    screen.says("1 agent")
    expect(screen.field("Password")).to_have_value("")
    screen.wait_until(lambda: PASSWORD in screen.stored())
    page.reload()
    screen.says("1 agent")


@OLD_DESKTOP_AND_NEW_PHONE
def test_a_pairing_link_leaves_the_url_and_adds_a_host_when_confirmed(
    new_daemon, open_app, axe_faults, release, phone
):
    daemon, remote = new_daemon(release, label="Studio"), new_daemon(NEWEST, relay=True)
    daemon.add_agent(title="Near")
    remote.add_agent(title="Far")
    offer = remote.relay.link.partition("#offer=")[2]
    screen = Screen(page := open_app(daemon, f"#offer={offer}", phone=phone), axe_faults)
    assert offer not in page.evaluate("location.href")
    expect(screen.dialog).to_contain_text("Relay127.0.0.1")
    screen.check()
    screen.button("Cancel").click()
    screen.says("Near")
    assert not remote.received

    screen.go("#offer=damaged")
    screen.button("Connect").click()
    expect(screen.dialog.get_by_role("alert")).to_be_visible()
    screen.go(f"#offer={offer}")
    expect(screen.dialog).to_contain_text("Relay")
    screen.button("Connect").click()
    expect(screen.main.get_by_text("Connected", exact=True)).to_have_count(2)
    assert not any(offer in url for url in page.evaluate("navigation.entries().map(each => each.url)"))
    assert offer not in screen.stored()

    remote.restart(down_for=float("inf"))
    far = screen.main.get_by_role("region").filter(has_text="Not remembered")
    expect(far.get_by_text("Offline", exact=True)).to_be_visible()
    expect(screen.main.get_by_role("region", name="Studio")).to_contain_text("Connected")
    screen.check()
    for name in ("Near Idle", "Far Not current", "Hosts 1 of 2 Offline"):
        expect(screen.sidebar().get_by_role("link", name=name)).to_be_visible()
    screen.check()
    screen.follow("Hosts")
    remote.restart()
    expect(far.get_by_text("Connected", exact=True)).to_be_visible()

    far.get_by_role("button", name="Actions for").click()
    page.get_by_role("menuitem", name="Remember").click()
    screen.wait_until(lambda: offer in screen.stored())
    page.reload()
    expect(screen.main.get_by_text("Connected", exact=True)).to_have_count(2)
    screen.follow("Far")
    expect(screen.heading).to_have_text("Far")


def test_drafts_outlast_a_reload_and_go_with_their_host(new_daemon, open_app, axe_faults):
    daemon = new_daemon(label="Studio")
    agent = daemon.add_agent()
    screen = Screen(page := open_app(daemon, route_to(daemon, f"agent/{agent.id}")), axe_faults)
    screen.field("Prompt").fill("A private thought")
    screen.wait_until(lambda: "A private thought" in screen.stored())
    screen.follow("New agent")
    screen.field("First prompt").fill("Tidy up")
    page.reload()
    expect(screen.field("First prompt")).to_have_value("Tidy up")
    screen.go("#/hosts")
    screen.choose("Studio", "Remove")
    screen.button("Remove").click()
    screen.wait_until(lambda: "A private thought" not in screen.stored())
