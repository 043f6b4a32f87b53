"""Sampling, and what is particular to single drivers."""

import sys
from itertools import pairwise

import pytest

from pi_regress.runtime.scheduler import Task
from pi_regress.simulation import oled, word_chips
from tests.drivers import attach_chip
from tests.rig import GAUGE, wait_until


def uptimes(rig, sensor):
    return [float(row["uptime"]) for row in rig.rows(sensor)]


def gaps(rig, sensor):
    return [round(after - before, 3) for before, after in pairwise(uptimes(rig, sensor))]


def test_each_sensor_keeps_its_own_rate_without_drift(rig):
    attach_chip(rig, "bme280"), attach_chip(rig, "tmp102")
    rig.begin("sensors: {a: {driver: bme280, every: 700ms}, b: {driver: tmp102, every: 250ms}}")
    rig.run_for(600)
    for sensor, period in (("a", 0.7), ("b", 0.25)):
        times = uptimes(rig, sensor)
        assert max(abs(time - times[0] - period * i) for i, time in enumerate(times)) < 0.02
        assert len(times) == pytest.approx(600 / period, abs=4)


def test_missed_ticks_are_counted_and_never_made_up(rig):
    def hog() -> Task[None]:
        yield rig.clock.now + 5
        rig.clock.now += 3.0

    attach_chip(rig, "ina219")
    rig.begin("sensors: {a: {driver: ina219, every: 100ms}}\ndisplay: none")
    rig.simulator.spawn("i2c-1", hog())
    rig.run_for(20)
    assert rig.daemon.samplers["a"].missed in (29, 30)
    assert min(gaps(rig, "a")) >= 0.05


def test_a_hung_bus_does_not_disturb_another(rig):
    attach_chip(rig, "bme280")
    rig.attach(0x48, word_chips.TMP102(rig.clock), bus=3)
    rig.begin("sensors: {a: {driver: bme280}, b: {driver: tmp102, bus: 3}}")
    rig.run_for(10)
    rig.bus().faults = {0x76: "hang"}
    rig.run_for(60)
    assert set(gaps(rig, "b")) == {1.0}
    assert "hung" in rig.logged(event="sensor_down", sensor="a")[0]["cause"]


def test_a_nack_now_and_then_is_a_gap_and_few_events(rig):
    attach_chip(rig, "bme280"), attach_chip(rig, "tmp102")
    rig.begin("sensors: {a: {driver: bme280}, b: {driver: tmp102}}\ndisplay: none")
    for _ in range(100):
        rig.run_for(6)
        rig.bus().faults = {0x76: "absent"}
        rig.run_for(1)
        rig.bus().faults = {}
    rig.run_for(200)
    assert len(rig.logged(event="sensor_down")) == len(rig.logged(event="sensor_up")) <= 2
    assert rig.daemon.samplers["a"].errors == 100
    assert max(gaps(rig, "b")) < 1.01
    assert not rig.logged(state="stale")


def test_the_lcd_names_the_silent_sensor(rig):
    rig.begin("sensors: {room: {driver: bme280}}")
    rig.run_for(4)
    assert rig.lcd.lines == ["room: no answer ", "check 0x76 wires"]


def test_humidity_asked_of_a_bmp280_names_the_chip(rig):
    attach_chip(rig, "bmp280")
    rig.begin("sensors: {room: {driver: bme280}}")
    assert "room: wrong chip|has no humidity" in rig.screens(21)
    assert "BMP280" in rig.logged(event="channel_missing")[0]["cause"]
    assert (rig.last("room_humidity")["state"], rig.last("room_pressure")["n"]) == ("stale", "20")


def test_an_sht4x_is_never_heated_by_the_sht3x_driver(rig):
    chip = attach_chip(rig, "sht4x")
    rig.begin("sensors: {room: {driver: sht3x}}")
    rig.run_for(20)
    assert (chip.times_heated, rig.rows("room")) == (0, [])


def test_invalid_and_saturated_readings_are_counted_and_kept_out(rig):
    rig.gauge(lambda t: {5: 9000, 6: 2000}.get(int(t), 100))
    rig.begin(GAUGE.replace("unit: L", "valid: [0, 1200]") + "fits: {f: {y: gauge}}")
    rig.run_for(21)
    assert (rig.last("f")["n"], rig.last("f")["slope"]) == ("18", "0")
    assert [row["a0"] for row in rig.rows("gauge")][4:8] == ["0.1", "", "2.0", "0.1"]
    assert [each.rejected for each in rig.daemon.engine.stepper.engine.readings.values()] == [2]


def test_pulses_are_debounced_and_their_total_survives_a_restart(rig):
    def meter():
        while True:
            for is_high, seconds in ((False, 0.001), (True, 0.001), (False, 0.098), (True, 0.1)):
                rig.header.drive(5, is_high)
                yield rig.clock.now + seconds

    for expected in (50, 100):
        rig.begin("sensors: {flow: {driver: pulses, pin: 5, debounce: 5ms}}")
        rig.run_for(0.03)
        rig.script(meter())
        rig.run_for(9.98)
        rig.stop()
        rig.kill()
        last = rig.rows("flow")[-1]
        assert (float(last["count"]), float(last["rate"])) == pytest.approx((expected, 5), abs=0.01)


def test_eight_sensors_and_an_oled_on_one_bus_stay_on_time(rig):
    names = ("bme280", "sht4x", "aht20", "ads1115", "ina219", "bh1750", "mcp9808", "mpu6050")
    for name in names:
        attach_chip(rig, name).truth["temperature"] = lambda: 20 + rig.clock.now % 7
    rig.attach(0x3C, oled.SSD1306(rig.clock))
    every = {"aht20": "2s", "bh1750": "500ms", "mcp9808": "250ms", "ads1115": "250ms"}
    entries = ", ".join(f"{n}: {{driver: {n}, every: {every.get(n, '100ms')}}}" for n in names)
    config, starts = rig.configure(f"sensors: {{{entries}}}\ndisplay: {{driver: ssd1306}}"), {}
    for name, sensor in config.sensors.items():

        def timed(original=sensor.driver.measure, log=starts.setdefault(name, [])):  # noqa: B008
            log.append(rig.clock.now)
            return original()

        sensor.driver.measure = timed
    rig.start(config)
    rig.run_for(120)
    lateness = sorted(
        time - times[0] - i * config.sensors[name].every / 1000
        for name, times in starts.items()
        for i, time in enumerate(times)
    )
    print(f"99% within {1000 * lateness[len(lateness) * 99 // 100]:.1f} ms, of {len(lateness)}")
    assert lateness[len(lateness) * 99 // 100] < 0.020
    assert not any(sampler.missed or sampler.errors for sampler in rig.daemon.samplers.values())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("21.5 40", ["21.5", "40.0"]),
        ("21.5,40\r", ["21.5", "40.0"]),
        ("RH=40, temp=-21.5", ["-21.5", "40.0"]),
        ('{"temp": 21.5,"rh":null}', ["21.5", ""]),
    ],
)
def test_a_command_is_read_and_restarted_when_it_dies(rig, line, expected):
    script = rig.sysfs.with_name("program with spaces; and $more.py")
    script.write_text(f"print({line!r}); print('temp=21,5 rh=1'); print('Goodbye 1.0')")
    settings = (
        f"command: [{sys.executable}, '{script}'], channels: {{temp: {{unit: °C}}, rh: {{}}}}"
    )
    rig.begin(f"sensors: {{mine: {{driver: command, {settings}}}}}")
    wait_until(lambda: rig.run_for(0.2) or len(rig.rows("mine")) >= 2)
    assert {(row["temp"], row["rh"]) for row in rig.rows("mine")} == {tuple(expected)}
    assert "ended" in rig.logged(event="sensor_down")[0]["cause"]
