"""The `web:` section."""

from pi_regress.config.outputs import read_host
from pi_regress.config.values import WebConfig
from pi_regress.settings.setting import Setting

USUAL_PORT = 9848


def read_web(setting: Setting) -> WebConfig | None:
    if not setting:
        return None
    setting.allow("listen", "port", "view")
    return WebConfig(
        read_host(setting["listen"], "0.0.0.0"),
        setting["port"].integer(USUAL_PORT, 1024, 65535),  # the service is not root
        setting["view"].choice("view", ("key", "anyone"), "key") == "anyone",
    )
