import pytest

from pi_regress.hardware.clock import Clock

NOW = 1_800_000_000


@pytest.mark.parametrize(
    ("rtcs", "is_trusted"), [([40, NOW], True), ([40, NOW + 3600], False), ([], False)]
)
def test_a_ds3231_counts_behind_a_pi_5s_own_rtc(tmp_path, monkeypatch, rtcs, is_trusted):
    for number, seconds in enumerate(rtcs):
        (tmp_path / f"rtc{number}").mkdir()
        (tmp_path / f"rtc{number}/since_epoch").write_text(f"{seconds}\n")
    clock = Clock(rtcs=tmp_path)
    monkeypatch.setattr(clock, "_is_synchronised", lambda: False)
    monkeypatch.setattr(clock, "wall", lambda: NOW)
    assert clock.is_trusted() == is_trusted
