"""The `display:` section."""

from collections.abc import Collection

from pi_regress.displays.base import Display
from pi_regress.displays.hd44780 import BackpackLCD, DetectedLCD, WiredLCD
from pi_regress.displays.oled import SH1106, SSD1306
from pi_regress.settings.setting import Setting

DRIVERS: dict[str, type[Display]] = {"hd44780": BackpackLCD, "ssd1306": SSD1306, "sh1106": SH1106}


def read_display(setting: Setting, taken: Collection[str] = ()) -> Display | None:
    """`taken` are the claims of other devices, which a search for an LCD must keep clear of."""
    if setting.is_empty:
        return DetectedLCD(setting, taken)
    if not setting.is_mapping:
        if setting.flag() if setting.is_flag else setting.text().lower() != "none":
            setting.fail("should be `none`, or keys like {driver: hd44780, address: 0x27}")
        return None
    setting.allow("driver", "pins", *BackpackLCD.options)
    name = setting["driver"].choice("display", [*DRIVERS, "none"], "hd44780")
    if name == "none":
        return None
    kind = WiredLCD if name == "hd44780" and setting["pins"] else DRIVERS[name]
    return kind(setting.allow("driver", *kind.options))
