"""Every simulated chip, through its whole range: no valid reading is a fault or a blank."""

import pytest

from pi_regress.errors import DeviceError
from pi_regress.steps import as_steps
from tests.drivers import I2C_CHIPS, attach_chip, measure


def reader(rig, name):
    """Like `measure`, but with no scheduler, which is most of the cost."""
    driver = rig.configure(f"sensors: {{it: {{driver: {name}}}}}").sensors["it"].driver

    def finish(outcome):
        steps = as_steps(outcome)
        rig.clock.now += driver.fastest / 1000
        try:
            while True:
                seconds = next(steps)
                rig.clock.now += seconds
        except StopIteration as finished:
            return finished.value

    finish(driver.set_up(rig))
    return lambda: dict(zip(driver.channels, finish(driver.measure()), strict=True))


def ends(counts, per_count, at_zero=0):
    """The range of a converter with that many counts each way, short of saturation."""
    return at_zero - (counts - 1) * per_count, at_zero + (counts - 2) * per_count, per_count


# Lowest, highest and step. The step is the chip's own, or 16 bits' worth where it has more.
BOSCH = {"temperature": (-39.99, 84.99, 0.004), "pressure": (300.03, 1099.97, 0.02)}
SENSIRION = {"temperature": (-45, 130, 175 / 65535), "humidity": (0, 100, 100 / 65535)}
RANGES = {
    "bme280": BOSCH | {"humidity": (0, 100, 0.004)},
    "bmp280": BOSCH,
    "tmp102": {"temperature": (-55, 127.875, 1 / 16)},
    "lm75": {"temperature": (-55, 125, 1 / 2)},
    "tmp105": {"temperature": (-55, 125, 1 / 16)},
    "mcp9808": {"temperature": (-40, 125, 1 / 16)},
    "sht3x": SENSIRION,
    "sht4x": SENSIRION,
    "scd4x": SENSIRION | {"co2": (1, 40_000, 1)},
    "aht20": {"temperature": (-40, 85, 200 / 2**16), "humidity": (0, 100, 100 / 2**16)},
    "ads1115": {"a0": ends(2**15, 4.096 / 2**15)},
    "ads1015": {"a0": ends(2**11, 4.096 / 2**11)},
    "ina219": {"voltage": (0, 26, 0.004), "current": ends(32_000, 1e-4)},
    "bh1750": {"light": (0, 65534 / 1.2, 1 / 1.2)},
    "nau7802": {"load": ends(2**15, 256)},
    "mpu6050": {
        "temperature": (-40, 85, 1 / 340),
        **{f"accel_{axis}": ends(2**15, 9.80665 / 16384) for axis in "xyz"},
        **{f"gyro_{axis}": ends(2**15, 1 / 131) for axis in "xyz"},
    },
}


@pytest.mark.parametrize("name", I2C_CHIPS)
def test_every_step_of_the_range_is_read(rig, name):
    chip, ranges = attach_chip(rig, name), RANGES[name]
    read = reader(rig, f"{name}, inputs: [a0]" if "a0" in ranges else name)
    for index in range(max(round((high - low) / step) for low, high, step in ranges.values()) + 1):
        for channel, (low, high, step) in ranges.items():
            chip.truth[channel] = min(high, low + index * step)
        found = read()
        for channel, (_, _, step) in ranges.items():
            assert abs(found[channel] - chip.truth[channel]) <= step, (channel, chip.truth)


def test_every_step_of_a_ds18b20_is_read(rig):
    rig.set_ds18b20("28-000000000001", 0)
    read = reader(rig, "ds18b20")
    for count in range(-55 * 16, 125 * 16 + 1):
        rig.set_ds18b20("28-000000000001", count / 16)
        assert read() == {"temperature": count / 16}


@pytest.mark.parametrize(
    ("name", "frame", "expected"),
    [
        ("bme280", "655AC0 800000 7530", {0: 26.4608}),
        ("bme280", "800000 800000 7530", {0: 26.4608, 1: 820.4453}),
        ("bme280", "655AC0 800000 8000", {0: 26.4608, 2: 70.4551}),
        ("bmp280", "800000 800000 8000", {0: 26.4608, 1: 820.4453}),
    ],
)
def test_mid_scale_is_a_reading(rig, name, frame, expected):
    attach_chip(rig, name).frame = bytes.fromhex(frame)
    found = measure(rig, f"driver: {name}")()
    assert {index: found[index] for index in expected} == pytest.approx(expected, abs=1.1e-4)


@pytest.mark.parametrize("steady", [{"temperature": 26.46}, {"humidity": 70.07}])
def test_a_room_that_rests_at_mid_scale_has_no_faults(rig, steady):
    chip, seen = attach_chip(rig, "bme280"), set()
    chip.truth |= {"temperature": 21} | steady
    rig.begin("sensors: {room: {driver: bme280}}\ndisplay: none")
    for index in range(60):
        chip.truth |= {name: level + (index - 30) / 1000 for name, level in steady.items()}
        rig.run_for(1)
        seen |= {chip.registers[0xFA:0xFD].hex(), chip.registers[0xFD:0xFF].hex()}
    assert ("800000" if "temperature" in steady else "8000") in seen
    assert rig.daemon.samplers["room"].errors == 0


def test_a_reset_between_readings_is_not_70_percent(rig):
    chip = attach_chip(rig, "bme280")
    read = measure(rig, "driver: bme280")
    chip.power_on()
    with pytest.raises(DeviceError, match="was reset"):
        read()


@pytest.mark.parametrize(("control", "unused_bits"), [(0x25, 4), (0x49, 3), (0xB5, 0)])
def test_the_simulated_bme280_has_the_resolution_of_its_oversampling(rig, control, unused_bits):
    chip, used = attach_chip(rig, "bme280"), 0
    for index in range(50):
        chip.truth["temperature"] = 20 + index / 77
        rig.chip(1, 0x76).write(0xF4, control)
        rig.run_for(0.2)
        used |= int.from_bytes(rig.chip(1, 0x76).registers(0xFA, 3), "big") >> 4
    assert used & -used == 1 << unused_bits
