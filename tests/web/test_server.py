import gzip
import socket
import stat
import subprocess
import sys
from importlib.metadata import version

import pytest
from packaging.version import Version

from pi_regress.web import server, sources
from tests.conftest import PROJECT
from tests.rig import GAUGE, NOON, wait_until

DATA = ["/", "/api/status", "/api/now", "/api/setup", "/api/runs", "/api/history?channel=gauge.a0", "/api/history.csv?channel=gauge.a0", "/api/run?fit=spring&run=1"]  # fmt: skip
RUN = {"fit": "leak", "label": "part 7"}


def stretch(first_minute, last_minute):
    start, end = (round(1000 * (NOON + 60 * minute)) for minute in (first_minute, last_minute))
    return f"channel=gauge.a0&from={start}&to={end}"


def test_looking_needs_the_key_which_the_link_turns_into_a_cookie(site):
    assert {site.ask(path, key=False).status for path in [*DATA, "/?key=", "/?key=%C3%A9"]} == {401}
    assert {site.ask(path).status for path in DATA} == {200}
    answer = site.ask(f"/?key={site.key}", key=False)
    assert (answer.status, answer.headers["Location"]) == (303, "/")
    cookie, *flags = answer.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax"} <= set(flags)
    assert site.ask("/api/now", key=False, Cookie=cookie).json["may_act"]


@pytest.mark.parametrize("site", ["anyone"], indirect=True)
def test_acting_always_needs_the_key(site):
    answers = [site.ask(path, key=False) for path in DATA]
    assert {answer.status for answer in answers} == {200}
    assert site.key not in str([(a.body, a.headers.items()) for a in answers])
    assert not site.ask("/api/now", key=False).json["may_act"]
    assert site.ask("/api/reset", RUN, key=False).status == 401
    assert site.ask("/api/enter", {"value": 1}, key=False).status == 401
    assert site.ask("/api/reset", RUN).status == 200


def test_other_sites_and_rebound_names_are_refused_even_with_the_key(site):
    own = socket.gethostname().partition(".")[0]
    for host in ("evil.example", f"{own}.evil.example", "127.0.0.1.evil.example", ""):
        assert site.ask("/api/now", Host=host).status == 403
    waitress_checks_hosts = Version(version("waitress")) >= Version("3.1")
    assert site.ask("/api/now", Host="[").status == (400 if waitress_checks_hosts else 403)
    for host in (f"{own}.local:80", "localhost:9000", "192.168.1.5:9848", "[::1]:9848"):
        assert site.ask("/api/now", Host=host).status == 200
    for origin in ("http://evil.example", "http://127.0.0.1:1", "null"):
        assert site.ask("/api/reset", RUN, Origin=origin).status == 403
    assert site.ask("/api/reset", RUN, Content_Type="text/plain").status == 415
    assert site.ask("/api/status").json["fits"]["leak"]["state"] == "idle"


def test_link_prints_the_key_and_a_new_one_revokes_it(site, cli):
    address, *code = cli("link", "--config", site.rig.config_file).out.splitlines()
    assert address == site.link and len(code) > 15
    assert stat.S_IMODE((site.rig.log_dir / "web.key").stat().st_mode) == 0o660
    new = cli("link", "--new", "--config", site.rig.config_file).out.split()[0].partition("?")[2]
    assert site.ask("/api/now").status == 401
    assert site.ask(f"/api/now?{new}", key=False).status == 200


def test_an_emptied_key_file_opens_nothing(site):
    (site.rig.log_dir / "web.key").write_text("")
    assert site.ask("/api/now?key=", key=False).status == 401


@pytest.mark.parametrize("command", [["web"], ["web", "--check"], ["link"]])
def test_without_the_section_there_is_no_page(rig, cli, command):
    rig.configure("sensors: {cpu: {driver: cpu}}")
    outcome = cli(*command, "--config", rig.config_file)
    assert outcome.code == 2 and "add `web: {}`" in outcome.err


def test_bad_requests_name_their_cause(site):
    for path, body, words in [
        ("/api/history?channel=gauge.a1", None, "did you mean 'gauge.a0'"),
        ("/api/history?channel=%ff", None, "unknown channel"),
        ("/api/history?channel=gauge.a0&from=x", None, "milliseconds"),
        ("/api/history.csv?channel=gauge.a0&from=9&to=1", None, "must end after"),
        ("/api/history?channel=gauge.a0&model=%ff", None, "unknown model"),
        ("/api/run?fit=leak&run=9", None, "no such run"),
        ("/api/reset", {"fit": "oil"}, "window: run"),
        ("/api/reset", {"fit": "leak", "label": "a\nb"}, "printable"),
        ("/api/reset", "[" * 4000, "JSON object"),
        ("/api/enter", {"value": "3"}, "finite number"),
        ("/api/enter", '{"value": NaN}', "finite number"),
        ("/api/enter", {"undo": True}, "no point"),
    ]:
        answer = site.ask(path, body)
        assert answer.status == 400 and words in answer.json["error"], path
    assert site.ask("/api/reset", "x" * 5000).status == 413
    assert site.ask("/api/now", Padding="x" * 20_000).status == 431
    assert site.ask("/../web.key").status == 404


def test_trickling_a_request_does_not_count_as_activity(site):
    with socket.create_connection(("127.0.0.1", site.port)) as client:
        [channel] = wait_until(lambda: list(site._server.active_channels.values()))
        client.sendall(b"GET / HT")
        wait_until(lambda: channel.request)
        client.sendall(b"TP")
        wait_until(lambda: channel.request.header_plus.endswith(b"TP"))
        assert channel.last_activity == channel.creation_time
        channel.last_activity -= server.IDLE_SECONDS
        site._server.next_channel_cleanup = 0
        client.settimeout(30)
        assert client.recv(1) == b""


def test_a_client_that_takes_no_more_of_its_answer_is_dropped(site):
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", site.port))
        [channel] = wait_until(lambda: list(site._server.active_channels.values()))
        channel.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1024)
        client.sendall(b"GET /plotly.js HTTP/1.1\r\nHost: localhost\r\n\r\n")
        wait_until(lambda: channel.total_outbufs_len > 1e6 and not channel.requests)

        def is_dropped():
            channel.last_activity -= 3 * server.IDLE_SECONDS
            return not site._server.active_channels

        wait_until(is_dropped)


def test_a_dead_sensor_comes_first_and_its_card_has_no_numbers(site):
    del site.rig.bus().chips[0x48]
    site.run_for(120)
    view = site.ask("/api/now").json
    assert any(trouble.startswith("gauge: ") for trouble in view["troubles"])
    card = view["cards"][0]
    assert [card[key] for key in ("reading", "trend", "forecast", "chart")] == ["--", "", "", None]


def test_a_declared_models_forecast_follows_its_curve(rig):
    rig.gauge(lambda seconds: 1000 * 0.5 ** (seconds / 100))
    rig.begin(GAUGE + "fits: {f: {y: gauge.a0, model: exponential, baseline: 0, target: 125}}")
    rig.run_for(100)
    ys = [y for _, y in rig.daemon.status(plots_all=True)["fits"]["f"]["plot"]["ahead"]]
    assert ys[::10] == pytest.approx([500, 250, 125], rel=0.02)


def test_status_is_what_the_command_prints(site):
    served = site.ask("/api/status").json
    with site.paused:
        printed = site.rig.daemon.status()
    assert served.keys() == printed.keys()
    assert served["fits"]["oil"].keys() == printed["fits"]["oil"].keys()
    assert served["fits"]["oil"]["slope"] == pytest.approx(-60, rel=1e-3)


def test_viewers_share_one_answer_until_it_is_a_second_old(site, monkeypatch):
    asked, now, ask = [], 5.0, sources.ask
    monkeypatch.setattr(sources, "ask", lambda *request: asked.append(now) or ask(*request))
    shared = sources.Sources(site.rig.config_file, lambda: now)
    for now in [5.0] * 30 + [5.9, 6.0]:  # noqa: B007
        shared.status()
    assert asked == [5.0, 6.0]


def test_the_forecast_is_in_the_viewers_zone_and_is_drawn_to_the_target(site):
    # 1,320 L at 15:00 UTC, so 100 L at 11:20 the next day.
    utc, tokyo = (site.ask(f"/api/now?zone={z}").json["cards"][0] for z in ("../x", "Asia/Tokyo"))
    assert "around Sun 3 Jan 11:" in utc["forecast"] and "around Sun 3 Jan 20:" in tokyo["forecast"]
    drawn = {each["role"]: each for each in utc["chart"]["series"]}
    assert drawn["forecast"]["y"] == pytest.approx([1320, 100], abs=1)
    assert drawn["forecast"]["x"][-1] / 1000 - NOON == pytest.approx(1400 * 60, abs=1200)
    assert drawn["points"]["x"][-1] / 1000 - NOON == pytest.approx(3 * 3600, abs=20)


def test_a_stretch_has_its_fit_its_marks_and_its_rows(site):
    facts = dict(site.ask(f"/api/history?{stretch(70, 130)}").json["facts"])
    assert facts["Slope, with its 95% interval"].startswith("↓60.00 ±")
    marks = site.ask(f"/api/history?{stretch(0, 180)}").json["chart"]["marks"]
    [refill] = [time for time, kind, _ in marks if kind == "refill"]
    assert refill / 1000 - NOON == pytest.approx(3600, abs=300)
    assert "alarm draining" in [text for *_, text in marks]
    header, *rows = site.ask(f"/api/history.csv?{stretch(70, 130)}").body.decode().splitlines()
    assert header == "time,gauge.a0,clock" and str(len(rows)) == facts["Readings"] == "360"
    assert float(rows[0].split(",")[1]) == pytest.approx(1430, abs=0.3)


def test_a_slope_across_a_refill_is_not_passed_off_as_the_rate_of_use(site):
    notes = [site.ask(f"/api/history?{stretch(start, 130)}").json["note"] for start in (0, 70)]
    assert ["not the rate of use" in note for note in notes] == [True, False]


@pytest.mark.parametrize("model", ["quadratic", "cubic", "exponential"])
def test_another_model_says_that_it_fits_the_means(site, model):
    view = site.ask(f"/api/history?{stretch(70, 130)}&model={model}").json
    assert "means" in view["note"]
    assert float(view["facts"][0][1].split()[0].lstrip("↓")) == pytest.approx(60, abs=0.2)
    assert site.ask(f"/api/history?{stretch(70, 70.2)}&model={model}").status == 200


def test_the_chart_library_is_compressed_and_cached(site):
    answer = site.ask("/plotly.js", Accept_Encoding="gzip")
    assert gzip.decompress(answer.body) == site.ask("/plotly.js").body
    assert "max-age" in answer.headers["Cache-Control"]
    assert site.ask("/plotly.js", If_None_Match=answer.headers["ETag"]).status == 304


def test_the_server_imports_neither_numpy_nor_plotly(site):
    code = """if True:
        import sys, pathlib
        from pi_regress.web import server, stretch
        sources = server.Sources(pathlib.Path(sys.argv[1]))
        for model in stretch.MODELS:
            assert stretch.stretch_view(sources, sources.config.fits["oil"].y, 0, 2**41, model)["chart"]
        print(sorted({"numpy", "plotly"} & sys.modules.keys()))"""
    command = [sys.executable, "-c", code, site.rig.config_file]
    assert subprocess.check_output(command, cwd=PROJECT) == b"[]\n"


def test_the_display_shows_the_address(rig):
    rig.gauge(lambda _: 1)
    rig.begin("sensors: {gauge: {driver: ads1115, inputs: [a0]}}\nweb: {listen: 192.168.1.5}")
    assert "Web page|192.168.1.5:9848" in rig.screens(61)
    rig.stop()
    rig.begin("sensors: {gauge: {driver: ads1115, inputs: [a0]}}\nweb: {listen: 192.168.100.100}")
    assert "Web port 9848|192.168.100.100" in rig.screens(61)
