"""Boot a throwaway Debian in systemd-nspawn, and run in_container.sh there."""

import shutil
import subprocess
from pathlib import Path

SCRIPTS = Path(__file__).parent.parent
UNIT = """\
[Service]
Type=oneshot
ExecStart=/bin/bash /root/in_container.sh
ExecStopPost=systemctl poweroff
StandardOutput=file:/root/outcome
"""


def main(folder, base=None):
    root = folder / "root"
    if base:
        subprocess.run(["cp", "-a", base, root], check=True)
    else:
        subprocess.run(
            [
                "mmdebstrap",
                "--variant=minbase",
                "--include=systemd,systemd-sysv,dbus",
                "trixie",
                root,
            ],
            check=True,
        )
    package = subprocess.check_output([SCRIPTS / "build-deb", folder], text=True).strip()
    shutil.copy(package, root / "root/pi-regress.deb")
    shutil.copy(SCRIPTS / "endurance/in_container.sh", root / "root")
    nspawn = f"unshare -m systemd-nspawn -q -D {root} --register=no --keep-unit --link-journal=no --console=pipe".split()
    needs = "export DEBIAN_FRONTEND=noninteractive; apt-get -qq update && apt-get -qq install --no-install-recommends /root/pi-regress.deb mosquitto mosquitto-clients procps && dpkg --purge pi-regress"
    subprocess.run(
        [*nspawn, "--resolv-conf=replace-host", "sh", "-c", needs],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    (root / "etc/systemd/system/check.service").write_text(UNIT)
    subprocess.run(
        [*nspawn, "-b", "--private-network", "systemd.wants=check.service"],
        stdout=subprocess.DEVNULL,
        timeout=900,
    )
    print(outcome := (root / "root/outcome").read_text())
    assert outcome.endswith("all passed\n")
