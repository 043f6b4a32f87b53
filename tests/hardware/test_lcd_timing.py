import pytest

from pi_regress.displays.base import Screen
from pi_regress.steps import as_steps


@pytest.mark.parametrize(("hertz", "is_in_time"), [(100_000, True), (400_000, False)])
def test_the_slowest_controller_keeps_up_at_the_stated_bus_speed(rig, hertz, is_in_time):
    rig.lcd.byte_seconds = 9 / hertz
    display = rig.configure("display: {driver: hd44780}").display
    for _ in range(2):  # from power-up, and again as when it is healed
        rig.simulator.call(as_steps(display.set_up(rig)))
        rig.simulator.call(display.draw(Screen(("21.5°C ↑", "R² 0.99"))))
    assert (rig.lcd.hurried == 0) == is_in_time
