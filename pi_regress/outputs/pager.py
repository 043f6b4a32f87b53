"""Which page is showing."""

from collections.abc import Sequence

PAGE_SECONDS = 5.0
LINGER_SECONDS = 30.0


class Pager:
    """The order of pages: fits take turns, with notices such as alarms between every two."""

    def __init__(self, fits: Sequence[str]) -> None:
        self._fits = list(fits)
        self._fit_index = self._notice_index = 0
        self._is_notice = False
        self._since: float | None = None
        self._stay = PAGE_SECONDS

    @property
    def fit(self) -> str | None:
        return self._fits[self._fit_index % len(self._fits)] if self._fits else None

    @property
    def is_lingering(self) -> bool:
        """Whether the page was asked for, and so stays longer."""
        return self._stay == LINGER_SECONDS

    def update(self, now: float, notices: int) -> tuple[int | None, bool]:
        """The notice to show instead of `fit`, if any, and whether to show a fit's other side."""
        if self._since is None:
            self._since = now
        if now - self._since >= self._stay - 0.1:
            self._fit_index += self._is_notice or not notices
            self._notice_index += self._is_notice
            self._show(now, PAGE_SECONDS, is_notice=not self._is_notice)
        self._is_notice &= notices > 0
        notice = self._notice_index % notices if self._is_notice else None
        return notice, (now - self._since) % PAGE_SECONDS >= 2.9

    def next(self, now: float) -> None:
        self._fit_index += 1
        self._show(now, LINGER_SECONDS)

    def show_fit(self, now: float, name: str) -> None:
        self._fit_index = self._fits.index(name)
        self._show(now, LINGER_SECONDS)

    def show_notice(self, now: float, index: int) -> None:
        self._notice_index = index
        self._show(now, PAGE_SECONDS, is_notice=True)

    def _show(self, now: float, stay: float, *, is_notice: bool = False) -> None:
        self._since, self._stay, self._is_notice = now, stay, is_notice
