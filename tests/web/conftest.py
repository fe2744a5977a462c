import os
import shutil
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from app.settings import Settings
from app.station.simulation.top_views import top_view_path
from app.web.server import listen, serving
from tests.station.helpers import SCRIPTED_FLIGHT, kill_flights, region_geojson

_PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 90_000))


@pytest.fixture
def serve(tmp_path):
    """Starts a station on loopback. Its `api` is a session that holds the token."""
    with ExitStack() as stack:
        stack.callback(kill_flights, tmp_path)

        def start(program=SCRIPTED_FLIGHT, **settings):
            served = serving(listen("127.0.0.1", 0), Settings(data_dir=tmp_path, **settings), program)
            station, link = stack.enter_context(served)
            picture = top_view_path(station.data_dir, "shed")  # Drawing the real one takes seconds.
            picture.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (8, 8), "olive").save(picture)
            origin = link.partition("/#")[0]
            api = stack.enter_context(requests.Session())
            api.headers["Authorization"] = f"Bearer {station.token}"

            def post_mission(**fields):
                body = {"drone": "sim:shed", "region": region_geojson(), "checklist_confirmed": True, **fields}
                return api.post(f"{origin}/api/v1/missions", json=body)

            return SimpleNamespace(
                station=station, link=link, origin=origin, v1=f"{origin}/api/v1", api=api, post_mission=post_mission
            )

        yield start


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        if not (chromium or shutil.which(playwright.chromium.executable_path)):
            pytest.skip("There is no Chromium on the PATH")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        expect.set_options(timeout=_PATIENCE_MS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """Fails the test on an error in the console or a request that leaves the machine. See `page.errors`."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(_PATIENCE_MS)
    page = context.new_page()
    errors = page.errors = []

    def refuse(route):
        errors.append(f"Asked for {route.request.url}")
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), refuse)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack or error.message))
    yield page
    context.close()
    assert errors == []
