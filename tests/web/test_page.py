"""Each job of the page, in headless Chromium: by touch on a phone, by keyboard on a desktop."""

import re
import shutil
from pathlib import Path

import pytest

from tests.web.conftest import MARKUP

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)
DEVICES = {
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"},
    "desktop": {"viewport": {"width": 1280, "height": 800}},
}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture(params=DEVICES)
def page(browser, site, request):
    context = browser.new_context(timezone_id="Asia/Tokyo", **DEVICES[request.param])
    page, requests = context.new_page(), []
    page.errors, page.is_phone = [], request.param == "phone"
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("request", lambda sent: requests.append(sent.url))
    yield page
    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    markup = page.locator("main :is(b, img), main svg a").count()
    context.close()
    assert (page.errors, overflow, markup) == ([], 0, 0)
    assert [url for url in requests if not url.startswith(f"http://127.0.0.1:{site.port}/")] == []


def press(page, name):
    control = page.locator("a, button").filter(has_text=re.compile(f"^{name}$"), visible=True).last
    control.tap() if page.is_phone else control.press("Enter")


def drag(page, first_share, last_share):
    box = page.locator("#history-chart .nsewdrag").bounding_box()
    xs = [
        box["x"] + box["width"] * (first_share + (last_share - first_share) * step / 4)
        for step in range(5)
    ]
    y = box["y"] + box["height"] / 2
    if page.is_phone:
        session = page.context.new_cdp_session(page)
        for kind, x in zip(["touchStart", *["touchMove"] * 4], xs, strict=True):
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(xs[0], y)
        page.mouse.down()
        page.mouse.move(xs[-1], y, steps=4)
        page.mouse.up()


def test_now_shows_numbers_before_charts_and_never_old_ones(page, site):
    held = []
    page.route("**/plotly.js", lambda route: held.append(route))
    page.goto(site.link, wait_until="commit")
    card = page.locator("#now-view article").first
    expect(card.locator(".trend")).to_contain_text("falling 60.0")
    expect(card).to_contain_text(re.compile("100 L in about 20 h .* around Sun 3 Jan 20:"))
    expect(card.locator(".label")).to_have_text(MARKUP)
    expect(page.locator("#troubles")).to_have_text("Alarm: draining")
    assert "key" not in page.url and page.evaluate("window.Plotly") is None
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(card.locator(".scatterlayer .trace")).to_have_count(5)

    site.run_for(1800)
    expect(card.locator(".reading")).to_have_text(re.compile(r"^12(89|90)"))
    assert page.errors == []
    if page.is_phone:
        page.context.set_offline(True)
    else:
        with site.paused:
            site.rig.stop()
    cause = "no answer from the Pi" if page.is_phone else "no daemon is running"
    expect(page.locator("#troubles")).to_contain_text(cause)
    expect(card.locator(".reading")).to_have_text("--")
    assert not re.search(r"\d", page.locator("#now-view").inner_text())
    page.route("**/api/now*", lambda route: None)
    page.errors[:] = [line for line in page.errors if "Failed to load resource" not in line]


def test_history_fits_a_selected_stretch_and_gives_its_csv(page, site):
    page.goto(site.link)
    press(page, "History")
    expect(page.locator("#facts")).to_contain_text("↓60.0")
    assert page.locator("#channel").bounding_box()["width"] > 200  # room for "room.temperature"
    press(page, "Day")
    expect(page.locator("#history-view figcaption")).to_contain_text("refill")
    page.fill("#from", "2027-01-02T21:00")  # noon in UTC
    page.fill("#to", "2027-01-03T00:00")
    expect(page.locator("#history-chart g.xtick").filter(has_text="23:00")).to_have_count(1)
    expect(page.locator("#history-chart g.xtick").filter(has_text="22:00")).to_have_count(1)
    expect(page.locator("#facts dd").first).not_to_contain_text("↓60.0")

    page.locator("#history-chart").scroll_into_view_if_needed()
    drag(page, 0.5, 0.9)
    expect(page.locator("#facts dd").first).to_contain_text("↓60.00")
    expect(page.locator("#from")).to_have_value(re.compile("2027-01-02T22:[23]"))
    count = int(page.locator("#facts dd").last.inner_text())
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert len(Path(download.value.path()).read_text().splitlines()) == count + 1
    page.select_option("#model", "quadratic")
    expect(page.locator("#note")).to_contain_text("plotted means")


def test_bench_starts_a_run_keeps_and_undoes_points_and_shows_curves(page, site):
    page.goto(site.link)
    press(page, "Bench")
    leak, spring = (page.locator("#bench-cards article").nth(index) for index in (0, 1))
    leak.get_by_label("Label").fill(MARKUP)
    leak.get_by_label("Label").press("Enter")
    expect(leak.locator(".said")).to_contain_text("Started")
    for number, (mass, weight) in enumerate([(1, 100), (2, 200), (3, 900)], 1):
        site.weight = weight
        site.run_for(120)
        spring.get_by_label("mass (kg)").fill(str(mass))
        press(page, "Keep point")
        expect(spring.locator(".said")).to_contain_text(f"Point {number}: mass {mass} kg")
    press(page, "Undo")
    expect(spring.locator(".said")).to_contain_text("Took back point 3")
    expect(spring.locator(".trend")).to_contain_text("slope +100 ")
    expect(leak.locator(".reading")).to_have_text("PASS")
    expect(page.locator("tbody tr").first).to_contain_text(f"{MARKUP}PASS-")
    press(page, "leak 1")
    expect(page.locator("#run figcaption")).to_contain_text("fit")
    press(page, "spring 1")
    expect(page.locator("#run .scatterlayer .point")).to_have_count(2)
    expect(page.locator("#run .ytitle")).to_have_text("<a href=x>g</a>")
