"""Time on a simulated 100 kHz bus, which counts bytes and leaves out any library's sleeps."""

from benchmarks.measure import compare
from pi_regress.config.load import load
from pi_regress.displays.base import Screen
from pi_regress.runtime.display_task import paint
from pi_regress.simulation import ioctl
from pi_regress.simulation.lcd import LCD
from pi_regress.simulation.world import World

SCREENS = [
    ("abcdefghijklmnop", "qrstuvwxyzABCDEF"),
    ("Press 1013.25hPa", "-0.42/h  R2 0.99"),
    ("Press 1234.25hPa", "-0.42/h  R2 0.99"),
]


def pi_regress(world, folder):
    (folder / "lcd.yaml").write_text("display: {driver: hd44780}")
    display = load(folder / "lcd.yaml").display
    world.simulator.call(paint(display, world, Screen(())))
    return lambda lines: world.simulator.call(display.draw(Screen(lines)))


def rplcd(world, folder):
    from RPLCD.i2c import CharLCD

    lcd = CharLCD("PCF8574", 0x27, cols=16, rows=2, auto_linebreaks=False)

    def draw(lines):
        for row, line in enumerate(lines):
            lcd.cursor_pos = row, 0
            lcd.write_string(line)

    return draw


def luma(world, folder):
    from luma.core.interface.serial import pcf8574
    from luma.lcd.device import hd44780

    lcd = hd44780(pcf8574(port=1, address=0x27), backlight=lambda _: None)
    lcd.persist = True
    lcd.cleanup = lambda: None
    return lambda lines: setattr(lcd, "text", "\n".join(lines))


def bus_time(folder):
    costs = {}
    for library in (pi_regress, rplcd, luma):
        world = World(folder, 0)
        lcd, bus = world.attach(0x27, LCD(world.clock)), world.bus()
        ioctl.install(bus)
        draw, costs[library] = library(world, folder), []
        for lines in SCREENS:
            bus.seconds_used = 0
            draw(lines)
            assert tuple(lcd.lines) == lines, (library, lcd.lines)
            costs[library].append(1000 * bus.seconds_used)
    for index, what in ((1, "full 16×2 redraw"), (2, "three characters")):
        for peer in (rplcd, luma):
            compare(what, costs[pi_regress][index], costs[peer][index], "ms", peer.__name__)
