import random
import re
import time
from types import SimpleNamespace

import pytest

from pi_regress.config.values import Channel, FitConfig, Limit
from pi_regress.displays.base import Screen
from pi_regress.outputs.layout import Layout
from pi_regress.report.numbers import number
from pi_regress.report.report import FitReport
from pi_regress.runtime.display_task import paint
from pi_regress.simulation import oled
from pi_regress.simulation.lcd import LCD
from tests.rig import GAUGE

TREND = GAUGE + "fits: {level: {y: gauge, window: 1min, per: min}}\n"
WIRES = {"rs": 26, "e": 19, "d4": 13, "d5": 6, "d6": 5, "d7": 11}


def show(rig, settings, *lines):
    display = rig.configure(f"display: {{{settings}}}").display
    rig.simulator.call(paint(display, rig, Screen(lines)))
    return lambda *more: rig.simulator.call(display.draw(Screen(more)))


@pytest.mark.parametrize("rom", ["A00", "A02"])
@pytest.mark.parametrize("size", [(16, 2), (20, 4)])
def test_symbols_are_right_on_both_roms(rig, rom, size):
    lcd = rig.attach(0x27, LCD(rig.clock, *size, rom))
    lines = ["21°C R² 5µm ↑↓", "~20 d ± \\ end", "third row, twenty ..", "fourth"][: size[1]]
    draw = show(rig, f"size: {size[0]}x{size[1]}", *lines)
    assert lcd.lines == [line.ljust(size[0]) for line in lines]
    draw("Küche \N{GREEK SMALL LETTER MU}g/m³", "éàçøñ 雨")
    assert [line.rstrip() for line in lcd.lines[:2]] == ["Küche µg/m³", "éàçøñ ?"]
    assert lcd.hurried == 0


def test_only_changed_cells_are_sent(rig):
    draw = show(rig, "driver: hd44780", "Temp 21.53°C", "same")
    sent, write = [], rig.lcd.write
    rig.lcd.write = lambda data: (sent.append(data), write(data))
    draw("Temp 21.53°C", "same")
    draw("Temp 22.04°C", "same")
    assert [len(data) for data in sent] == [22]
    assert rig.lcd.lines[0] == "Temp 22.04°C    "


def test_the_model_decodes_rplcd(rig, monkeypatch):
    module = pytest.importorskip("RPLCD.i2c")
    monkeypatch.setattr(time, "sleep", rig.run_for)
    bus = SimpleNamespace(
        write_byte=lambda address, byte: rig.bus().transfer(address, bytes([byte]), 0)
    )
    monkeypatch.setattr(module, "SMBus", lambda port: bus)
    lcd = rig.attach(0x27, LCD(rig.clock, 20, 4))
    module.CharLCD("PCF8574", 0x27, charmap="A00").write_string(
        "Hello 21°C\r\nsecond\r\nthird\r\nfourth"
    )
    assert [line.rstrip() for line in lcd.lines] == ["Hello 21°C", "second", "third", "fourth"]


@pytest.mark.parametrize("name", ["ssd1306", "sh1106"])
def test_the_models_decode_luma(rig, name):
    devices, image = pytest.importorskip("luma.oled.device"), pytest.importorskip("PIL.Image")
    chip = getattr(oled, name.upper())(rig.clock)
    wire = SimpleNamespace(
        command=lambda *data: chip.write(bytes([0, *data])),
        data=lambda data: chip.write(bytes([0x40, *data])),
        cleanup=lambda: None,
    )
    picture, lit = image.new("1", (128, 64)), {(0, 0), (1, 7), (0, 9), (127, 63)}
    for pixel in lit:
        picture.putpixel(pixel, 1)
    getattr(devices, name)(wire).display(picture)
    assert {(x, y) for y, row in enumerate(chip.pixels) for x, on in enumerate(row) if on} == lit


@pytest.mark.parametrize("upset", [*range(16), "power", "unplug", "noise"])
def test_a_scrambled_lcd_is_right_again_within_ten_seconds(rig, upset):
    rig.gauge(lambda t: 100)
    rig.begin(TREND)
    rig.run_for(8.5)
    right, rng = rig.lcd.lines, random.Random(1)
    if upset == "noise":
        for _ in range(301):
            rig.lcd.latch(rng.randrange(16), is_text=rng.random() < 0.5)
    elif isinstance(upset, int):
        rig.lcd.latch(upset, is_text=False)
    else:
        rig.bus().faults = {0x27: "absent"}
        rig.run_for(20 * (upset == "unplug"))
        rig.bus().faults = {}
        rig.lcd.power_on()
    rig.run_for(9.9)
    assert rig.lcd.lines == right == ["Level 100 L     ", "0 L/min    R² --"]
    assert len(rig.rows("gauge")) >= int(rig.clock.elapsed) - 1


def test_healing_changes_nothing_that_can_be_seen(rig):
    rig.gauge(lambda t: 100)
    rig.begin(TREND)
    rig.run_for(5)
    seen, write = set(), rig.lcd.write
    rig.lcd.write = lambda data: (write(data), seen.add(tuple(rig.lcd.lines)))
    rig.run_for(20)
    assert (len(seen), rig.lcd.clears, rig.lcd.hurried) == (1, 0, 0)


def test_an_lcd_is_found_when_it_is_plugged_in_later(rig):
    del rig.bus().chips[0x27]
    rig.gauge(lambda t: 100)
    rig.begin(TREND)
    rig.run_for(10)
    lcd = rig.attach(0x3F, LCD(rig.clock))
    rig.run_for(4)
    assert lcd.lines[0].startswith("Level") and not rig.logged(event="display_down")


def test_a_clean_stop_leaves_no_numbers(rig):
    rig.gauge(lambda t: t)
    rig.begin(TREND)
    assert rig.screens(20)[-1].endswith("↑60/min  R² 1.00")
    rig.stop()
    assert rig.screens(1) == ["pi-regress|stopped"]


def test_an_lcd_on_pins(rig):
    rig.header.attach_lcd(lcd := LCD(rig.clock), WIRES)
    show(rig, f"pins: {WIRES}", "21.5°C", "on pins")
    assert ([line.rstrip() for line in lcd.lines], lcd.hurried) == (["21.5°C", "on pins"], 0)


def test_the_mjkdz_backpack(rig):
    write = rig.lcd.write
    rewired = lambda b: b << 4 & 0xF0 | b >> 2 & 4 | b >> 4 & 2 | b >> 6 & 1  # noqa: E731
    rig.lcd.write = lambda data: write(bytes(map(rewired, data)))
    show(rig, "backpack: mjkdz", "rewired")
    assert rig.lcd.lines[0].rstrip() == "rewired"


@pytest.mark.parametrize("model", [oled.SSD1306, oled.SH1106])
def test_an_oled_plots_and_heals_and_sends_only_changes(rig, model):
    chip = rig.attach(0x3C, model(rig.clock))
    rig.gauge(lambda t: t)
    rig.begin(TREND + f"display: {{driver: {model.__name__}}}")
    rig.run_for(65.5)
    assert chip.pixels[63][0] and chip.pixels[32][127] and not chip.pixels[32][0]
    before = chip.pixel_bytes
    rig.run_for(5)
    assert 0 < chip.pixel_bytes - before < 5 * 1024 / 2
    chip.power_on()
    rig.run_for(9)
    assert chip.pixels[63][0] and not any(chip.pixels[31])


def test_pages_turn_by_themselves_and_by_the_button(rig):
    rig.gauge(lambda t: 100)
    rig.begin(
        GAUGE + "fits: {one: {y: gauge}, two: {y: gauge}, three: {y: gauge}}\nbutton: {pin: 27}"
    )
    rig.run_for(2)
    assert [screen.split()[0] for screen in rig.screens(12)] == ["One", "Two", "Three"]
    rig.script(rig.press(27, 0.1))
    rig.run_for(0.2)
    assert {screen.split()[0] for screen in rig.screens(20)} == {"One"}


@pytest.mark.parametrize(("half_life", "is_doubted"), [(40, False), (1e9, True)])
def test_a_rate_that_may_be_zero_has_a_question_mark(rig, half_life, is_doubted):
    rng = random.Random(0)
    rig.gauge(lambda t: 900 * 0.5 ** (t / half_life) + rng.gauss(0, 1))
    rig.begin(GAUGE + "fits: {cup: {y: gauge, model: exponential, baseline: 0, window: run}}")
    rig.run_for(100)
    rates = [screen for screen in rig.screens(2) if "k=" in screen]
    assert rates and all(("?" in s or "±" in s) == is_doubted for s in rates), rates


@pytest.mark.parametrize("width", [5, 6, 8])
def test_a_number_that_fits_is_still_that_number(width):
    rng = random.Random(width)
    for _ in range(3000):
        value = (
            rng.choice([-1, 1])
            * rng.choice([rng.uniform(1, 10), 1, 9.9996])
            * 10 ** rng.randint(-9, 8)
        )
        text = number(value, rng.randint(2, 6), width)
        assert len(text) <= width and float(text) == pytest.approx(value, rel=0.34, abs=0)


@pytest.mark.parametrize("size", [(16, 2), (20, 4), (21, 3)])
def test_every_page_fits_and_shows_its_numbers_whole(size):
    rng, layout = random.Random(1), Layout(*size)
    for _ in range(3000):
        value, slope = (rng.choice([-1, 1]) * 10 ** rng.uniform(-9, 9) for _ in range(2))
        y = Channel("s", "c", rng.choice(["", "°C", "hPa", "furlongs per fortnight"]))
        fit = FitConfig(
            "f", rng.choice(["T", "Tank number 123456"]), y, 1000, per=rng.choice(["h", "min"])
        )
        values = {"value": value, "slope": slope, "intercept": value, "r2": rng.random()}
        values |= {"ci95": abs(slope) * rng.uniform(0, 2), "rmse": 1.0, "n": 10**7}
        report, arrow = FitReport(fit.info, "ok", values), rng.choice([0, 1])
        lines = layout.fit_page(report, arrow)
        shown_value = re.findall(r"-?[\d.]+(?:e-?\d+)?", lines[0])[-1]
        shown_slope = re.match(
            r"[-+]?[\d.]+(e-?\d+)?", lines[1].replace("↓", "-").replace("↑", "+")
        )[0]
        assert float(shown_value) == pytest.approx(value, rel=0.01, abs=0)
        assert float(shown_slope) == pytest.approx(slope, rel=0.34, abs=0)
        assert "R²" in "".join(lines) and not re.search(r"r 1\d{0,4} ", lines[0])
        wait = {"eta_s": abs(slope), "eta_low_s": abs(slope) / 2, "eta_high_s": 3 * abs(slope)}
        aimed = fit._replace(target=Limit("value", 0, value))
        lines += layout.fit_page(FitReport(aimed.info, "ok", values | wait), arrow)
        result = values | {"run": 12345, "verdict": "UNSURE"}
        lines += layout.fit_page(FitReport(fit.info, "done", result), arrow)
        assert max(map(len, lines)) <= size[0]
