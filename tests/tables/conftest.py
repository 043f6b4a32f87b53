import json

import pytest

from pi_regress.storage.fitlog import parse_line


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def fit(cli, saved):
    """The findings, or the exit status and the message."""

    def run(content, x, y, *options):
        code, out, err = cli("fit", saved(content), "--x", x, "--y", y, "--json", *options)
        return json.loads(out) if code == 0 else (code, err)

    return run


@pytest.fixture
def replay(cli, saved):
    """The fit log's lines, or the exit status and the message."""

    def run(content, *options, sensor=None, channel="value", window="1d"):
        sensor = sensor or "driver: command, command: [cat], channels: {value: {}}"
        config = f"""
            sensors: {{s: {{{sensor}}}}}
            fits: {{f: {{y: s.{channel}, window: {window}}}}}
            alarms: {{quiet: {{fit: f, stale: true}}}}
            log: {{every: 1min, dir: log}}
        """
        tables = [f"s={saved(content)}"] if content else []
        code, out, err = cli("replay", *tables, "--config", saved(config, "c.yaml"), *options)
        return list(map(parse_line, out.splitlines())) if code == 0 else (code, err)

    return run
