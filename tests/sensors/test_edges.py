"""Pulses, echoes and the button, with edges that bounce, are misread or overflow their queue."""

import pytest

from pi_regress.errors import DeviceError
from pi_regress.hardware.gpiochip import Edge
from pi_regress.runtime.button import Button
from pi_regress.sensors.hcsr04 import METRES_PER_ECHO_SECOND
from tests.drivers import measure


def bounce_to(rig, pin, is_high, seconds):
    for level in (is_high, not is_high) * 2:
        rig.header.drive(pin, level, is_misread=level == is_high)
        rig.run_for(0.001)
    rig.header.drive(pin, is_high)
    rig.run_for(seconds)


@pytest.mark.parametrize("pull", ["up", "down", "none"])
@pytest.mark.parametrize("debounce", ["0s", "10ms"])
def test_pulses_too_short_to_read_are_counted_however_many_wait(rig, pull, debounce):
    rest = pull != "down"
    rig.header.drive(5, rest)
    read = measure(rig, f"driver: pulses, pin: 5, pull: {pull}, debounce: {debounce}")
    for _ in range(3000):
        rig.run_for(0.02)
        rig.header.drive(5, not rest, is_misread=True)
        rig.header.drive(5, rest)
    assert read()[0] == 3000


def test_a_bouncing_contact_counts_once_for_each_closing(rig):
    read = measure(rig, "driver: pulses, pin: 5, debounce: 10ms")
    rig.run_for(1)
    for is_high in (False, True) * 7:
        bounce_to(rig, 5, is_high, 0.05)
    assert read()[0] == 7


def test_a_contact_that_is_closed_at_the_start_is_no_pulse(rig):
    rig.header.drive(5, False)
    read = measure(rig, "driver: pulses, pin: 5, pull: none, debounce: 10ms")
    rig.run_for(1)
    bounce_to(rig, 5, True, 1)
    assert read()[0] == 0


def test_edges_lost_before_debouncing_are_a_fault(rig):
    read = measure(rig, "driver: pulses, pin: 5, debounce: 10ms")
    rig.header.factory.pin(5).queue._on_edge(Edge(rig.clock.now, True, lost=40))
    with pytest.raises(DeviceError, match="GPIO5 came too fast"):
        read()


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([(True, True), (False, False)], 0.05),  # over before the kernel looked
        ([(False, False), (True, False)], None),  # the end of one echo and the start of another
        ([(True, False), (False, False)] * 2, None),
    ],
)
def test_an_echo_is_two_edges_that_end_low(rig, levels, expected):
    def ping():
        for number, (is_high, is_misread) in enumerate(levels):
            delay = number * 0.05 / METRES_PER_ECHO_SECOND
            rig.header.drive(24, is_high, delay, is_misread=is_misread)

    read = measure(rig, "driver: hcsr04, trigger: 23, echo: 24")
    rig.header.drive(24, not levels[0][0])
    rig.header.factory.pin(23).on_fall = ping
    assert read() == [expected]


@pytest.mark.parametrize(
    ("seconds_down", "expected"),
    [([0.002], (0, 0)), ([0.1], (1, 0)), ([0.3, 0.3], (1, 0)), ([0.6] * 6, (0, 1))],
)
@pytest.mark.parametrize("is_polled_meanwhile", [False, True])
def test_a_chattering_button_is_one_press_or_hold(rig, seconds_down, expected, is_polled_meanwhile):
    wakes, polls = [], []
    button = Button(rig, 27, lambda: wakes.append(rig.clock.now))
    for seconds in seconds_down:
        bounce_to(rig, 27, False, seconds)
        if is_polled_meanwhile:
            polls.append(button.poll())
    bounce_to(rig, 27, True, 2)
    polls += [button.poll(), button.poll()]
    assert tuple(map(sum, zip(*polls, strict=True))) == expected
    assert len(wakes) == sum(expected)
