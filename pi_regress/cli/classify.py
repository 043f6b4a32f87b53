"""Learn a two-state label from a table, and print the settings that show it live."""

import json
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pi_regress.analysis import descent
from pi_regress.analysis.dataset import Dataset
from pi_regress.analysis.table_fit import Design
from pi_regress.cli import table_options
from pi_regress.errors import InputError
from pi_regress.tables.cells import Floats
from pi_regress.terminal import columns

HELD_OUT_SHARE = 0.25
USUAL = descent.Schedule(rate=1.0, epochs=20, batch=8)


def add_arguments(parser: ArgumentParser) -> None:
    table_options.add_tables(parser)
    parser.add_argument(
        "--sensor", metavar="NAME", help="in the settings, the sensor that has the x channels"
    )
    table_options.add_descent(parser)


def run(arguments: Namespace) -> None:
    request = table_options.request(arguments, "text")
    data = Dataset(request.sources(arguments.files), request)
    if unfit := [x.name for x in data.variables[:-1] if x.kind != "number"]:
        raise InputError(f"{unfit[0]!r} is not a reading, so the daemon could not use it as an x")
    codes = data.present(-1)
    classes = [data.y.categories[code] for code in codes]
    if len(codes) != 2:
        raise InputError(
            f"{data.y.name!r} must have two states, but has {len(codes)}: {', '.join(classes[:5])}"
        )
    test = (
        Dataset(request.sources([arguments.test]), request._replace(limits=None), like=data)
        if arguments.test
        else None
    )
    learnt = data.n if test else data.n - max(1, round(HELD_OUT_SHARE * data.n))
    design = Design(data, 1, "h")
    [[sums]] = design.sums(data, [(0, learnt)])
    if not sums.moments()[1][-1]:
        raise InputError(
            f"the first {learnt} rows, which it learns from, all have one state; give a --test file"
        )
    rows = descent.Standardised(
        design, sums, lambda labels: np.where(labels == codes[1], 1.0, -1.0)
    )
    schedule = USUAL.adapted(learnt, arguments.learning_rate, arguments.epochs, arguments.batch)
    weights = descent.perceptron(rows, schedule)
    confusion = _confusion(test.rows() if test else data.rows(learnt), weights, codes[1])
    held_out = sum(map(sum, confusion))
    found = {
        "n": learnt,
        "skipped": data.skipped + (test.skipped if test else 0),
        "held_out": held_out,
        "accuracy": (confusion[0][0] + confusion[1][1]) / held_out,
        "classes": classes,
        "confusion": confusion,
        "coefficients": weights.tolist(),
        "config": _settings(data, arguments.sensor, weights.tolist(), classes),
    }
    if arguments.json:
        print(json.dumps(found))
        return
    print(
        f"Learnt {data.y.name} from {learnt:,} rows" + f"; {data.skipped_note}" * bool(data.skipped)
    )
    source = arguments.test or "the last quarter"
    print(f"Accuracy on {held_out:,} held-out rows ({source}): {found['accuracy']:.1%}")
    print(
        f"Always saying the commoner state would score {max(map(sum, confusion)) / held_out:.1%}\n"
    )
    table = [
        [f"actually {name}", *map("{:,}".format, row)]
        for name, row in zip(classes, confusion, strict=True)
    ]
    print("\n".join(columns([["", *(f"said {name}" for name in classes)], *table], right=(1, 2))))
    print(f"\n# To show, log and alarm on it live, with x naming your channels:\n{found['config']}")


def _confusion(batches: Iterable[Floats], weights: Floats, positive: int) -> list[list[int]]:
    """Rows are the actual states, columns the predicted ones."""
    counts = np.zeros(4, int)
    for rows in batches:
        said = rows[:, :-1] @ weights[1:] + weights[0] > 0
        counts += np.bincount(2 * (rows[:, -1] == positive) + said, minlength=4)
    return [counts[:2].tolist(), counts[2:].tolist()]


def _settings(
    data: Dataset, sensor: str | None, weights: Sequence[float], classes: Sequence[str]
) -> str:
    folder = Path(data.files[0]).absolute().parent
    sensor = sensor or (folder.name if folder.parent.name == "samples" else "sensor")
    xs = [x.name if "." in x.name else f"{sensor}.{_name(x.name)}" for x in data.variables[:-1]]
    name, second = _name(data.y.name), json.dumps(classes[1], ensure_ascii=False)
    return "\n".join(
        [
            "fits:",
            f"  {name}:",
            "    model: perceptron",
            f"    x: {json.dumps(xs, ensure_ascii=False)}",
            f"    coefficients: {weights}",
            f"    classes: {json.dumps(classes, ensure_ascii=False)}",
            "alarms:",
            f"  {name}: {{fit: {name}, class: {second}, for: 1min}}",
        ]
    )


def _name(heading: str) -> str:
    name = re.sub(r"\W+", "_", heading.lower()).strip("_")[:39]
    return name if name[:1].isalpha() else f"c{name}"
