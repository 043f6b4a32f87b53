"""The manual's examples run, and its links and tables match the product."""

import re

import pytest

from pi_regress.cli import COMMANDS
from pi_regress.config.load import load
from pi_regress.outputs.metrics import HELP
from pi_regress.sensors.registry import BUILT_IN
from pi_regress.simulation.word_chips import WordRegisters
from tests.conftest import PROJECT

PAGES = {
    path: path.read_text("utf-8")
    for path in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))]
}


def examples(language, page=None):
    texts = [PAGES[PROJECT / page]] if page else PAGES.values()
    return [
        block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)
    ]


@pytest.mark.parametrize("example", examples("yaml"), ids=lambda example: example[:30])
def test_every_configuration_example_loads(tmp_path, example):
    (tmp_path / "example.yaml").write_text(example, "utf-8")
    config = load(tmp_path / "example.yaml", finder=lambda log: ["cpu"])
    assert config.fits


def test_the_python_example(capsys):
    exec(examples("python", "docs/commands.md")[0])
    assert float(capsys.readouterr().out.split()[0]) == pytest.approx(-0.88)


def test_the_example_driver_works_as_a_plug_in(rig, tmp_path, monkeypatch):
    class Chip(WordRegisters):
        at_power_on = {0: 0x0C80, 15: 0x0117}  # noqa: RUF012
        conversion_seconds = 0

    (tmp_path / "my_package.py").write_text(examples("python", "docs/architecture.md")[0], "utf-8")
    (info := tmp_path / "my_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    declared = examples("toml", "docs/architecture.md")[0]
    (info / "entry_points.txt").write_text(
        declared.replace("project.entry-points.", "").replace('"', "")
    )
    monkeypatch.syspath_prepend(tmp_path)
    rig.attach(0x48, Chip(rig.clock))
    rig.begin("sensors: {mine: {driver: tmp117}}")
    rig.run_for(3)
    assert rig.rows("mine")[0]["temperature"] == "25.0"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", PAGES[path])
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("sensors.md", BUILT_IN),
        ("commands.md", COMMANDS),
        ("fleet.md", HELP),
    ],
)
def test_nothing_is_undocumented(page, names):
    assert [name for name in names if f"`{name}" not in PAGES[PROJECT / "docs" / page]] == []
