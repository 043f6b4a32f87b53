"""YAML text to a tree of strings that remember their lines.

Scalars stay text until their meaning is known, so YAML's guesses (076 is octal, `no` is
false, 1e-3 is a word) never apply.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import yaml

from pi_regress.errors import ConfigError

MOST_BYTES = 128 * 1024
MOST_DEPTH = 16
MOST_ALIASES = 500


class Node(NamedTuple):
    """A value in the document, and its line."""

    line: int
    value: str | list[Node] | dict[str, Entry] | None


class Entry(NamedTuple):
    """A key as it was typed, and its value. Mappings hold entries by lower-case key."""

    key: str
    line: int
    node: Node


def parse(data: bytes | str, source: str) -> Node:
    if len(data) > MOST_BYTES:
        raise ConfigError(source, None, f"the file is larger than {MOST_BYTES // 1024} KiB")
    if isinstance(data, bytes):  # text pasted from a web page is indented with these
        data = data.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    try:
        return _Builder(yaml.parse(data, yaml.BaseLoader), source).document()
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1 if isinstance(data, bytes) else None
        raise ConfigError(source, line, "this is not UTF-8 text; save the file as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        raise _explained(error, source) from None


def _explained(error: yaml.MarkedYAMLError, source: str) -> ConfigError:
    """Say what is wrong by the character that the parser stopped at, and where it was then."""
    problem, mark, opened = error.problem or "", error.problem_mark, error.context_mark
    found, opener = (
        each.buffer[each.pointer or 0] if each and each.buffer else "" for each in (mark, opened)
    )
    is_in_block = opened is None or (
        isinstance(error, yaml.parser.ParserError) and opener not in "[{"
    )
    if found == "\t":
        problem = "a tab; YAML allows only spaces here"
    elif found in ("%", "@"):
        problem = 'a value that starts with % or @ needs quotes, like "%"'
    elif is_in_block:
        problem = "check the indentation here, and that each key has a colon and then a space"
    else:
        problem, mark = f"{error.context}: {problem}", opened
    return ConfigError(source, mark.line + 1 if mark else None, problem)


class _Builder:
    """Builds the tree from the parser's events, within the limits."""

    def __init__(self, events: Iterator[yaml.Event], source: str) -> None:
        self._events, self._source = events, source
        self._anchors: dict[str | None, Node] = {}
        self._aliases = 0

    def document(self) -> Node:
        roots = [self._node(e, 0) for e in self._events if isinstance(e, yaml.NodeEvent)]
        roots = [root for root in roots if root.value is not None]
        if len(roots) > 1:
            raise ConfigError(self._source, roots[1].line, "a second document; remove the ---")
        return roots[0] if roots else Node(1, None)

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if depth > MOST_DEPTH:
            raise ConfigError(self._source, line, f"nested more than {MOST_DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            self._aliases += 1
            if self._aliases > MOST_ALIASES:
                raise ConfigError(self._source, line, f"more than {MOST_ALIASES} aliases")
            if event.anchor not in self._anchors:
                raise ConfigError(self._source, line, f"no &{event.anchor} comes before this")
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in ("", "~", "null")
            node = Node(line, None if is_null else event.value.strip())
        else:
            children = []
            while isinstance(child := next(self._events), yaml.NodeEvent):
                children.append(self._node(child, depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Node(line, children if is_list else self._mapping(children))
        self._anchors[event.anchor] = node
        return node

    def _mapping(self, children: list[Node]) -> dict[str, Entry]:
        inherited: dict[str, Entry] = {}
        entries: dict[str, Entry] = {}
        for (line, key), node in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, str):
                raise ConfigError(self._source, line, "a key must be a word")
            if key == "<<" and isinstance(node.value, dict):
                inherited |= node.value
            elif first := entries.get(key.casefold()):
                problem = f"{key[:40]!r} is given twice; the first is on line {first.line}"
                raise ConfigError(self._source, line, problem)
            else:
                entries[key.casefold()] = Entry(key, line, node)
        return inherited | entries
