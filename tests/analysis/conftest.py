import json

import pytest


@pytest.fixture
def table(tmp_path):
    def write(rows, header="x,y", name="table.csv"):
        (tmp_path / name).write_text(
            f"{header}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
        )
        return tmp_path / name

    return write


@pytest.fixture
def fit(cli):
    def run(*arguments, x="x", y="y", command="fit"):
        code, out, err = cli(command, *arguments, "--x", x, "--y", y, "--json")
        if code:
            return err
        assert cli(command, *arguments, "--x", x, "--y", y).code == 0, "the summary works too"
        return json.loads(out, parse_constant=pytest.fail)

    return run
