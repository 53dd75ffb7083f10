import os
import re
import shutil

import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    found = map(shutil.which, [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"])
    if not (chromium := next(filter(None, found), None)):
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_stands_alone_and_fits_the_screen(browser, whole_report, tmp_path, width):
    alone = shutil.copy(whole_report / "report.html", tmp_path / "report.html")
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")

    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list((whole_report / "figures").glob("*.png")))
    assert min(widths) > 0
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    first_finding = page.locator(".findings tbody tr").first
    assert sum(first_finding.bounding_box()[side] for side in ("y", "height")) < 800
    assert re.search(
        r"Filling gaps.*bfcm_map.*lower.*than adaptivek.*significant", first_finding.inner_text(), re.DOTALL
    )

    bars_and_texts = page.evaluate(
        """[...document.querySelectorAll('.gain svg')].map(bar =>
            [bar.getBoundingClientRect().top, bar.previousElementSibling.getBoundingClientRect().bottom])"""
    )
    assert bars_and_texts and all(bar >= text - 0.5 for bar, text in bars_and_texts)

    cut_and_hinted = page.evaluate(
        """async () => {
            for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
            return [...document.querySelectorAll('.scroll')].map(
                box => [box.scrollWidth > box.clientWidth, box.firstElementChild.offsetHeight > 0]);
        }"""
    )
    assert all(cut == hinted for cut, hinted in cut_and_hinted)
    assert width > 1000 or any(cut for cut, _ in cut_and_hinted)


def test_the_keyboard_reaches_a_section_and_opens_its_tests(browser, whole_report):
    page = browser.new_page(offline=True)
    page.goto((whole_report / "report.html").as_uri())
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.url.endswith("#standings")
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.tagName") == "SUMMARY":
            break
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.parentElement.open")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
