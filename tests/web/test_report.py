import re

from pi_regress.cli.demo import _stage_with_page
from pi_regress.inputs import Kind
from pi_regress.storage.commands import stored_commands
from tests.web.conftest import MARKUP


def test_the_report_has_limits_verdicts_and_curves_and_fetches_nothing(site, cli, tmp_path):
    for label in (MARKUP, "second"):
        site.ask("/api/reset", {"fit": "leak", "label": label})
        site.run_for(200)
    file, config = tmp_path / "r.html", ("--config", site.rig.config_file)
    assert cli("report", file, *config).code == 0
    page = file.read_text("utf-8")
    assert page.count("<td>PASS</td>") == page.count("<td>slope above -100</td>") == 2
    assert page.count("<svg") == 4 and ">refill</text>" in page
    assert "&lt;b&gt;x" in page and not re.search("<(script|img|b|a)[ >]|https?:", page)

    cli("report", file, "--run", "second", *config)
    page = file.read_text("utf-8")
    assert page.count("<svg") == page.count('class="curve"') == 1 and "&lt;b&gt;" not in page
    assert "no run 'third'" in cli("report", file, "--run", "third", *config).err
    assert "nothing is stored" in cli("report", file, "--to", "2020-01-01", *config).err
    assert "must end in .html" in cli("report", site.rig.config_file, *config).err


def test_the_demo_has_months_of_refills_and_prints_its_link(tmp_path):
    scene, world, _ = _stage_with_page("tank", tmp_path / "demo", tmp_path / "sys")
    world.stop()
    assert re.search(r"http://127\.0\.0\.1:\d+/\?key=[\w-]{22}$", scene.story)
    kinds = [each.command.kind for each in stored_commands(tmp_path / "demo")]
    assert kinds.count(Kind.RESTART) == 5  # on days 12, 32, 52, 72 and 92
