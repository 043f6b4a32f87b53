"""Reading a checkpoint of version 1, which had fields by position and a fit's `repr` as its key."""

import ast
from math import inf
from typing import Any

from pi_regress.config.values import Channel, FitConfig, Gas, Limit, RunConfig
from pi_regress.engine.fingerprint import of_result, of_sums

_TYPES: dict[str, Any] = {"Channel": Channel, "Gas": Gas, "Limit": Limit, "RunConfig": RunConfig}
_ESTIMATE = "slope intercept r2 ci95 rmse coefficients rate rate_ci95 baseline half_life_s"


def migrate(old: list[Any]) -> dict[str, Any]:
    """The same checkpoint in version 2. Sliding windows were never in it."""
    _, (boot, uptime), boot_id, anchor, engine = old
    keyed = [(_evaluated(ast.parse(key, mode="eval").body), s) for key, s in engine["fits"].items()]
    fits = [_fit(*key, *state) for key, state in keyed if isinstance(key[0], dict)]
    position, is_anchored = {"boot": boot, "uptime": uptime}, anchor is not None
    return {
        "version": 2,
        "stamp": position | {"boot_id": boot_id, "offset": anchor or 0, "is_trusted": is_anchored},
        "shift": anchor or 0,
        "is_anchored": is_anchored,
        "engine": {
            "fits": dict(fits),
            "alarms": {
                key.split()[0].casefold(): {"is_on": is_on, "fears_above": fears_above}
                for key, (is_on, _, fears_above) in engine["alarms"].items()
            },
            "sources": {name.casefold(): source for name, source in engine["sources"].items()},
        },
    }


def _evaluated(node: ast.expr) -> Any:
    if isinstance(node, ast.Tuple):
        return tuple(map(_evaluated, node.elts))
    if isinstance(node, ast.Call):
        fields = {str(each.arg): _evaluated(each.value) for each in node.keywords}
        return _TYPES.get(ast.unparse(node.func), dict)(**fields)
    return ast.literal_eval(node)


def _fit(
    settings: dict[str, Any], every: int, run: list[Any] | None, states: list[Any]
) -> tuple[str, dict[str, Any]]:
    del settings["classifier"]
    word = "linear" if settings["baseline"] is None else "exponential"
    config, model = FitConfig(**settings, every=every, model=word), states[0][0]
    for window in (model["window"], model.get("skips", {})):
        window["lasting_marks"] = []
    if config.xs[0] is not None:  # rows now begin with their time
        model["first"], model["latest"] = (
            model[key] and [0, *model[key]] for key in ("first", "latest")
        )
    first, latest = model["first"], model["latest"]
    rows: dict[str, Any] = {
        "began": first[0] if first else inf,
        "refill_from": inf,
        "after_jump": [],
    }
    rows["latest"] = [latest[0], latest[-1]] if latest and config.baseline is None else []
    return config.name.casefold(), {
        # Against a measured baseline, the sums were of a logarithm, which no model takes up.
        "sums_for": None if isinstance(config.baseline, Channel) else of_sums(config),
        "target_for": None,
        "target": None,
        "result_for": of_result(config),
        "series": {"model": model, "filters": None, "kelvin": model["kelvin"], "gaps": []} | rows,
        "run": run and _run(config, *run),
        "runs_begun": run[0] if run else int(not config.run),
        "is_partial": False,
    }


def _run(config: FitConfig, *old: Any) -> dict[str, Any]:
    run = dict(zip(("number", "started", "ends", "ever", "measured", "result"), old, strict=True))
    run["every"] = config.every
    if run["result"]:
        _, _, _, n, estimate, skipped, _, extrapolated, _, number, _, verdict, reason = old[-1]
        run["result"] = dict(zip(_ESTIMATE.split(), estimate, strict=False)) | {
            "unit": None if estimate[0] is None else config.info.slope_unit or None,
            "extrapolated": "yes" if extrapolated else None,
            "n": n,
            "skipped": skipped,
            "run": number,
            "verdict": verdict,
            "reason": reason,
        }
    return run
