"""What only a real browser can show: other sites, stored pages, the API docs, and a station that comes back."""

import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from werkzeug import Response
from werkzeug.serving import make_server

from app.settings import Settings
from app.store.models import MissionStatus
from app.web.server import listen, serving
from tests.station.helpers import SCRIPTED_FLIGHT, kill_flights, scan_request

STORED_PAGE = """<h1>Report</h1><script>document.title = localStorage["meshpilot.token"]</script>"""
TRIES = """async ([station, ticket, token]) => {
  const read = (url, options) => fetch(url, options).then((answer) => answer.text(), () => "blocked");
  const body = JSON.stringify({ drone: "sim:shed", checklist_confirmed: true });
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
  const settle = (thing, good) => new Promise((done) => {
    thing[good] = () => done("open");
    thing.onerror = () => done("blocked");
  });
  const add = (tag, src) => document.body.appendChild(Object.assign(document.createElement(tag), { src }));
  await read(`${station}/api/v1/missions`, { method: "POST", body, mode: "no-cors", credentials: "include" });
  const socket = `${station}/socket.io/?EIO=4&transport=`;
  return {
    start: await read(`${station}/api/v1/missions`, { method: "POST", body, headers }),
    list: await read(`${station}/api/v1/missions`, { credentials: "include" }),
    file: await read(ticket),
    picture: await settle(add("img", `${station}/static/icon.svg`), "onload"),
    polling: await read(`${socket}polling`),
    socket: await settle(new WebSocket(`${socket}websocket`.replace("http", "ws")), "onopen"),
  };
}"""


@contextmanager
def another_site():
    server = make_server("127.0.0.1", 0, Response("<body>Another site", mimetype="text/html"), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()


def test_no_other_site_and_no_stored_page_gets_in_but_the_api_docs_do(site, page):
    mission = site.station.missions.add("scan", "Shed", {"drone": "sim:shed"})
    site.station.missions.end(mission.id, MissionStatus.FAILED, "It was never flown")
    site.station.missions.folder(mission).mkdir(parents=True, exist_ok=True)
    (site.station.missions.folder(mission) / "report.html").write_text(STORED_PAGE)
    asked = {"path": "/api/v1/missions/1/files/report.html"}
    ticket = site.origin + site.api.post(f"{site.v1}/tickets", json=asked).json()["url"]
    page.goto(site.link)
    expect(page.locator("#state")).to_have_text("Ready")

    other = page.context.new_page()
    with another_site() as address:
        other.goto(address)
        # It is even given the token and a ticket, so that it is stopped for where it comes from.
        assert set(other.evaluate(TRIES, [site.origin, ticket, site.station.token]).values()) == {"blocked"}
        with other.expect_console_message(lambda message: "frame-ancestors" in message.text):
            other.set_content(f'<iframe src="{site.link}"></iframe>')
    assert site.station.flights.latest is None
    other.goto(f"{site.origin}/#token=planted")  # As a link on another site could.
    expect(other.locator("#state")).not_to_have_text("Connecting")

    with other.expect_download():
        other.evaluate("url => { location = url }", ticket)

    # Nor would it run if a route gave it as a page.
    policy = {"Content-Security-Policy": site.api.get(ticket).headers["Content-Security-Policy"]}
    other.route(
        "**/report.html*", lambda route: route.fulfill(body=STORED_PAGE, content_type="text/html", headers=policy)
    )
    other.goto(ticket)
    expect(other.locator("h1")).to_have_text("Report")
    assert (other.title(), other.evaluate("origin")) == ("", "null")
    other.close()

    page.goto(f"{site.origin}/api/docs")
    operation = page.locator("[id$=-describe_station]")
    operation.locator(".opblock-summary-control").dispatch_event("click")
    operation.get_by_role("button", name="Try it out").dispatch_event("click")
    with page.expect_response(f"{site.v1}/station") as answer:
        operation.get_by_role("button", name="Execute").dispatch_event("click")
    assert answer.value.status == 200


@pytest.fixture
def data_dir(tmp_path):
    yield tmp_path
    kill_flights(tmp_path)


def test_a_page_says_that_the_station_has_gone_and_takes_up_the_flight_when_it_is_back(data_dir, page):
    listener = listen("127.0.0.1", 0)
    port = listener.getsockname()[1]
    with serving(listener, Settings(data_dir=data_dir), SCRIPTED_FLIGHT) as (station, link):
        station.flights.start("Shed", scan_request())
        page.goto(link)
        expect(page.locator("#state")).to_have_text("Scanning")
        expect(page.locator("#fly-screen")).to_be_visible()  # Its scripts have come.
        page.wait_for_load_state("networkidle")
        page.evaluate("window.notReloaded = true")
        assert page.errors == []
    expect(page.locator("#state")).to_have_text("No station")
    expect(page.locator("#link-alert")).to_contain_text("start it again")

    with serving(listen("127.0.0.1", port), Settings(data_dir=data_dir), SCRIPTED_FLIGHT) as (station, _):
        expect(page.locator("#state")).to_have_text("Scanning")
        expect(page.locator("#link-alert")).to_be_hidden()
        page.locator("#land").click()
        assert station.flights.latest.down.wait(60)
        assert page.evaluate("window.notReloaded")
        page.close()
    # Chromium itself logs each try that found no station, and no page can stop that.
    page.errors[:] = [error for error in page.errors if "net::ERR_CONNECTION_" not in error]
