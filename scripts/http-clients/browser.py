"""Uses the console that scripts/test-console starts, at a desk and on a phone in the dark."""

import json
import os
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, expect, sync_playwright
from story import ANSWER

URL = os.environ["LLAMERO_URL"]
PICTURES = os.environ.get("PICTURES")
QUESTION = "Why did last night's backup fail, and what should I do about it?"
SCRIBE = "keeper-of-the-households-notes-and-lists"
PATIENCE_SECONDS = 30


def post(url: str, body: object) -> None:
    headers = {"Authorization": f"Bearer {os.environ['MEMBER_KEY']}"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    urllib.request.urlopen(request, timeout=2 * PATIENCE_SECONDS).close()


def ask() -> None:
    messages = [{"role": "user", "content": QUESTION}]
    post(f"{URL}/v1/chat/completions", {"model": "llamero", "messages": messages})


class Visit:
    """One browser window, and everything that has gone wrong in it."""

    def __init__(self, browser: Browser, is_phone: bool) -> None:
        self.name = "phone" if is_phone else "desk"
        self.page: Page = browser.new_page(
            viewport={"width": 360 if is_phone else 1120, "height": 800},
            color_scheme="dark" if is_phone else "light",
        )
        self.problems: list[str] = []
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.message))
        self.page.on("request", lambda request: self.check_address(request.url))

    def check_address(self, url: str) -> None:
        if not url.startswith(f"{URL}/"):
            self.problems.append(f"It loaded {url}")

    def sign_in(self) -> None:
        command = [os.environ["LLAMERO_BIN"], "console"]
        link = subprocess.run(command, capture_output=True, text=True, check=True)
        # The link has port 0, as the settings do.
        self.page.goto(URL + urlsplit(link.stdout.strip()).path)
        expect(self.page).to_have_url(f"{URL}/")

    def look(self, name: str) -> None:
        """Checks what must hold on every page."""
        excess = "document.documentElement.scrollWidth - innerWidth"
        assert self.page.evaluate(excess) <= 0, f"{name} scrolls sideways"
        assert not self.problems, self.problems
        if PICTURES:
            picture = Path(PICTURES) / f"{self.name}-{name}.png"
            self.page.screenshot(path=picture, full_page=True)


def watch_a_tree_grow(desk: Visit, phone: Visit) -> None:
    page = desk.page
    expect(page.get_by_text("No requests yet")).to_be_visible()
    desk.look("empty")
    page.evaluate("window.wasNeverReloaded = true")
    page.keyboard.press("/")
    page.keyboard.type("backup")

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask)
        lanes = page.locator("#running .lane .name")
        expect(lanes.first).to_be_visible()
        for visit in (desk, phone):
            expect(visit.page.locator("#running .lane .name")).to_have_count(3)
        expect(page.locator("#latest")).to_contain_text("1 failed call")
        desk.look("running")
        phone.look("running")
        post(f"{os.environ['MODEL_URL']}/api/finish", {})
        asking.result()

    expect(page.get_by_role("heading", level=1)).to_have_text("All quiet")
    expect(lanes).to_have_count(0)
    assert page.evaluate("window.wasNeverReloaded")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{URL}/requests?q=backup")


def read_the_request(visit: Visit) -> None:
    page = visit.page
    page.goto(f"{URL}/requests?q=backup")
    for go_back in (page.go_back, page.locator(".back").click):
        page.locator(".row", has_text=QUESTION).press("Enter")
        expect(page).to_have_url(f"{URL}/requests/1?q=backup")
        go_back()
        expect(page.get_by_role("searchbox")).to_have_value("backup")
    page.locator(".row", has_text=QUESTION).press("Enter")
    expect(page.get_by_text(ANSWER)).to_be_visible()
    for phase in ("queue", "load", "read", "write"):
        expect(page.locator(f"#timeline rect.{phase}").first).to_be_visible()
    failed = page.locator("details", has_text="logs/disks.log")
    expect(failed.locator(".result")).to_be_visible()
    expect(failed.locator(".result")).to_contain_text("Error")
    visit.look("request")

    worked = page.locator("details", has_text="logs/backup.log").last
    expect(worked.locator(".result")).to_be_hidden()
    worked.locator("summary").press("Enter")
    failed.locator("summary").press("Enter")
    refresh(page)
    expect(worked.locator(".result")).to_be_visible()
    expect(failed.locator(".result")).to_be_hidden()

    page.locator(".run", has_text="runbook.md").locator(".sent a").first.click()
    expect(page.locator("#cache")).to_contain_text("at the system prompt")
    expect(page.locator("ins")).to_contain_text("knows the runbook")
    visit.look("prompt")


def try_a_message(page: Page) -> None:
    """Leads to the request's page, with a call that waits for approval."""
    page.goto(URL)
    page.get_by_label("For whom").select_option(SCRIBE)
    page.get_by_label("Try a message").press_sequentially("Note a disk w/ 8 TB")
    refresh(page)
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Note a disk w/ 8 TB")
    expect(page.locator("#approvals")).to_contain_text("A larger disk")


def stop_teach_and_approve(visit: Visit) -> None:
    page = visit.page
    note = Path(os.environ["LLAMERO_CONFIG"]) / "workspace" / "shopping.txt"
    try_a_message(page)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#heading")).to_contain_text("cancelled")
    assert not note.exists()
    visit.look("stopped")

    page.get_by_label("Who should have had it").select_option(SCRIBE)
    page.get_by_role("button", name="Teach").click()
    expect(page.locator("#approvals")).to_contain_text("A larger disk")
    page.goto(URL)
    visit.look("approval")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("All quiet")
    assert note.read_text().strip() == "A larger disk"
    note.unlink()


def refresh(page: Page) -> None:
    """Has the page patched now, which undoes a change that only the browser has."""
    heading = page.get_by_role("heading", level=1)
    heading.evaluate("heading => heading.textContent = 'Stale'")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(heading).not_to_have_text("Stale")


def see_the_rest(visit: Visit) -> None:
    page = visit.page
    for tab, words in [
        ("Team", "Knows the runbook."),
        ("Team", f"8 TB goes to {SCRIBE}"),
        ("Usage", "Model time"),
        ("Schedules", "Sum up the weather"),
    ]:
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.locator("main")).to_contain_text(words)
        visit.look(tab.lower())
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_title("Signed out · llamero")
    visit.look("signed-out")
    assert page.request.get(URL).status == 401


def main() -> None:
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=os.environ["CHROMIUM"], args=["--disable-gpu"]
        )
        desk, phone = (Visit(browser, is_phone) for is_phone in (False, True))
        desk.sign_in()
        phone.sign_in()
        watch_a_tree_grow(desk, phone)
        for visit in (desk, phone):
            read_the_request(visit)
            stop_teach_and_approve(visit)
            see_the_rest(visit)
    print("The console works in Chromium, at a desk and on a phone.")


if __name__ == "__main__":
    main()
