"""A window for a straight line: the case that is worth unrolling."""

from math import floor, inf, isfinite

from pi_regress.regression.blocks import BLOCKS, block_edges
from pi_regress.regression.interval import steady_ci95
from pi_regress.regression.line import LineFit
from pi_regress.regression.sums import Totals
from pi_regress.regression.window import Window


class RollingLine(Window):
    """A least-squares line through the last `samples` points, the last `span` of x, or all.

    Adding a point and refitting take the same time whatever the window's size, and no
    rounding error builds up.

    >>> line = RollingLine(samples=3)
    >>> for x, y in [(0, 1e300), (1, 1.0), (2, 3.0), (3, 5.0)]:
    ...     line.add(x, y)
    >>> fit = line.fit()
    >>> fit.slope, fit.intercept, fit.r2, fit.predict(10)
    (2.0, -1.0, 1.0, 19.0)
    """

    def __init__(self, samples: int | None = None, span: float | None = None) -> None:
        super().__init__(samples=samples, span=span)

    def add(self, x: float, y: float) -> None:
        """Add a point. One that is refused changes nothing."""
        if not (isfinite(x) and isfinite(y)):
            raise ValueError(f"x and y must be finite, not ({x}, {y})")
        if self._span is not None:
            if x < self._newest_key:
                raise ValueError(f"with a span, x must not fall: {x} follows {self._newest_key}")
            self._newest_key = float(x)
        end = self._end
        if end >= self._full_at:
            self._make_room(1)
        xs, ys = self._columns
        slot = end - self._origin
        xs[slot] = x
        ys[slot] = y
        self._end = end + 1

    def fit(self) -> LineFit | None:
        """The line as it is now, or None until there are two different x."""
        if not self._slide():
            self._settle()
        fit = LineFit(self._removed, self._added, self._marks, self._shifts)
        return fit if fit.xx else None

    def steady_ci95(self, fit: LineFit) -> float | None:
        """The interval of the latest `fit`, or None where x does not rise steadily.

        Unlike the fit's own, it does not depend on how many rows have left the window. That puts
        its blocks' edges between the marks, so only Σx and Σy are carried along to them.
        """
        if not self.is_bounded:
            return fit.ci95
        start, end = self._removed[0], self._end
        xs, ys = self._columns
        x_scale, y_scale = self._scales
        stride, origin, capacity = self._stride, self._origin, self._capacity
        edges = [self._removed]
        for edge, last in zip(block_edges(start, end)[1:-1], self._inner_edges, strict=False):
            mark = edge - edge % stride
            position, sx, sy = last if mark <= last[0] <= edge else self._marks[mark][:3]
            first = (position - origin) % capacity - capacity
            try:
                for slot in range(first, first + edge - position):
                    sx += floor(xs[slot] * x_scale)
                    sy += floor(ys[slot] * y_scale)
            except (OverflowError, ValueError):  # the scale does not fit a float
                return None
            edges.append((edge, sx, sy))
        self._inner_edges[: len(edges) - 1] = edges[1:]
        edges.append(self._added)
        return steady_ci95(edges, fit.xx, fit.xy, self._shifts)

    def _scale_changed(self) -> None:
        super()._scale_changed()
        self._scales = tuple(2.0**shift if shift < 1024 else inf for shift in self._shifts)
        self._inner_edges: list[Totals] = [(-1, 0, 0)] * (BLOCKS - 1)  # the position, Σx and Σy

    def _slide(self) -> bool:
        """Settle a full window that has had just one row since. False in any other case."""
        end, removed = self._end, self._removed
        count, sx, sy, sxx, sxy, syy = self._added
        samples = count - removed[0]
        if count + 1 != end or samples != self._samples or end >= self._next_mark:
            return False
        xs, ys = self._columns
        x_scale, y_scale = self._scales
        slot = (count - self._origin) % self._capacity
        scaled_x, scaled_y = xs[slot] * x_scale, ys[slot] * y_scale
        if not (scaled_x.is_integer() and scaled_y.is_integer()):
            return False
        try:
            old_x, old_y = floor(xs[slot - samples] * x_scale), floor(ys[slot - samples] * y_scale)
        except OverflowError:
            return False
        x, y = floor(scaled_x), floor(scaled_y)
        self._added = end, sx + x, sy + y, sxx + x * x, sxy + x * y, syy + y * y
        (count, sx, sy, sxx, sxy, syy), x, y = removed, old_x, old_y
        self._removed = count + 1, sx + x, sy + y, sxx + x * x, sxy + x * y, syy + y * y
        return True

    def _advance(self, totals: Totals, stop: int) -> Totals:
        start, sx, sy, sxx, sxy, syy = totals
        xs, ys = self._columns
        x_scale, y_scale = self._scales
        # Counting from the ring's far end lets the index pass through the wrap.
        first = (start - self._origin) % self._capacity - self._capacity
        for slot in range(first, first + stop - start):
            scaled_x = xs[slot] * x_scale
            scaled_y = ys[slot] * y_scale
            if not (scaled_x.is_integer() and scaled_y.is_integer()):
                return super()._advance(totals, stop)
            x = floor(scaled_x)
            y = floor(scaled_y)
            sx += x
            sy += y
            sxx += x * x
            sxy += x * y
            syy += y * y
        return stop, sx, sy, sxx, sxy, syy
