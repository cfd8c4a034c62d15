import shutil

import pytest

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None)
    if program is None:
        pytest.skip("needs Chromium or Chrome on the PATH")
    with playwright.sync_playwright() as driver:
        arguments = [*QUIET.split(), "--no-first-run", "--disable-gpu"]
        chromium = driver.chromium.launch(executable_path=program, args=arguments)
        yield chromium.new_context(offline=True)
        chromium.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML as a file. Whatever a test opens must log nothing, and ask for nothing but itself."""
    page, path = browser.new_page(), tmp_path / "report.html"
    events = []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: events.append(request.url))

    def opened(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert set(events) <= {path.as_uri()}
