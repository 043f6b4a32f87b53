"""The project as a ZIP or a Windows clone leaves it, and what the package says of its commands."""

import os
import re
import runpy
import subprocess
import sys

import pytest

from pi_regress import __version__
from pi_regress.cli import COMMANDS, parser_of
from tests.conftest import PROJECT

PARTS = (
    "pi_regress",
    "config",
    "docs",
    "scripts",
    "systemd",
    "README.md",
    "CHANGELOG.md",
    "LICENSE",
)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """With CRLF, no run bits, and a space in its name."""
    folder = tmp_path_factory.mktemp("copy") / "pi-regress (1)"
    for part in PARTS:
        for path in [PROJECT / part, *(PROJECT / part).rglob("*")]:
            assert not path.is_symlink()
            if path.is_file() and "__pycache__" not in path.parts:
                (target := folder / path.relative_to(PROJECT)).parent.mkdir(0o777, True, True)
                content = path.read_bytes()
                is_text = path.suffix != ".png"
                target.write_bytes(re.sub(b"\r?\n", b"\r\n", content) if is_text else content)
    return folder


def with_tools(folder, **tools):
    """An environment in which these programs are stood in for."""
    for name, body in tools.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.defpath}", "OUT": str(folder)}


def test_install_hands_debians_tools_a_clean_source(copy, tmp_path):
    environment = with_tools(
        tmp_path,
        **dict.fromkeys(("dh", "dh_python3", "modprobe", "udevadm", "systemctl"), ""),
        **{
            "id": "echo 0",
            "python3": f'exec "{sys.executable}" "$@"',
            "apt-get": 'echo "$@" >>"$OUT/apt"',
            "raspi-config": 'echo "$@" >"$OUT/switched"',
        },
    )
    # A function, because build-deb looks for this program in the system's own folders.
    environment["BASH_FUNC_dpkg-buildpackage%%"] = (
        f'() {{ cp -a . "$OUT/source"; touch ../pi-regress_{__version__}_all.deb; }}'
    )
    result = run("bash", copy / "scripts/install", env=environment)
    assert (result.returncode, result.stderr) == (0, "") and "Installed" in result.stdout
    assert (tmp_path / "apt").read_text().endswith("_all.deb\n")
    assert (tmp_path / "switched").read_text() == "nonint do_i2c 0\n"
    source = tmp_path / "source"
    files = [path for path in source.rglob("*") if path.is_file()]
    picture = "docs/pictures/page.png"
    assert [path for path in files if b"\r" in path.read_bytes()] == [source / picture]
    assert (source / picture).read_bytes() == (PROJECT / picture).read_bytes()
    assert [path for path in files if path.stat().st_mode & 0o777 != 0o644] == [
        source / "debian/rules"
    ]
    assert (source / "pi_regress/simulation/recipes/tank.yaml").exists()


def test_the_demo_finds_its_recipes(copy):
    result = run(sys.executable, "-B", "-m", "pi_regress", "demo", "--for", "100ms", cwd=copy)
    assert result.returncode == 0 and "°C" in result.stdout


@pytest.mark.parametrize("script", ["demo", "test"])
def test_the_scripts_start_and_turn_away_a_python_that_will_not_do(copy, tmp_path, script):
    result = run("bash", copy / "scripts" / script, env=with_tools(tmp_path, python3="exit 1"))
    assert result.returncode == 1 and result.stderr.startswith("This needs Python 3.11")


def test_on_windows_fit_works_and_the_demo_says_why_not(tmp_path):
    code = (
        "import sys; sys.modules.update(dict.fromkeys('fcntl grp pwd resource termios'.split()));"
        "from pi_regress.cli import main; sys.exit(main())"
    )
    (table := tmp_path / "table.csv").write_text("x,y\n1,3\n2,5\n3,7\n4,9\n")
    fit = run(sys.executable, "-c", code, "fit", table, "--x=x", "--y=y", "--json", cwd=PROJECT)
    assert fit.returncode == 0 and '"slope": 2' in fit.stdout
    demo = run(sys.executable, "-c", code, "demo", cwd=PROJECT)
    assert demo.returncode == 1 and "WSL" in demo.stderr and "bug" not in demo.stderr


def described(kind):
    """With no library in reach, as on a Pi before the installation."""
    result = run(sys.executable, "-I", "-S", PROJECT / "scripts/describe-commands", kind)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_man_page_has_every_command_and_option(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    page = described("man")
    with_libraries = runpy.run_path(str(PROJECT / "scripts/describe-commands"))["man_page"]()
    assert page == "\n".join(with_libraries) + "\n"
    sections = page.replace("\\&", "").replace("\\-", "-").split(".SS ")[1:]
    for name, section in zip(COMMANDS, sections, strict=True):
        options = {each for action in parser_of(name)._actions for each in action.option_strings}
        assert section.startswith(name)
        assert {option for option in options if option not in section} <= {"--help"}


def test_completion():
    script = described("bash") + (
        'COMP_WORDS=(pi-regress "$@"); COMP_CWORD=$#; _pi_regress; echo "${COMPREPLY[@]}"'
    )

    def offered(*words):
        return run("bash", "-c", script, "bash", *words).stdout.split()

    assert set(offered("")) > set(COMMANDS) and offered("no") == ["notify"]
    assert offered("status", "--j") == ["--json"]
    assert offered("fit", "a.csv", "--delimiter", "s") == ["semicolon", "space"]
    assert offered("export", "f") == ["fits"] and offered("fit", "da") == []
