"""The ways in which models write marks. Each reader yields the raw numbers: two for a point, four for a box.

Readers raise `ValueError` for anything unfinished or malformed, because half an answer is a wrong answer.
"""

import json
import re
from collections.abc import Iterator

Mark = list[float]

_MARK_KEYS = {"point": 2, "points": 2, "point_2d": 2, "bbox": 4, "bbox_2d": 4, "box_2d": 4, "boxes": 4}
_JSON_START = re.compile(r'\[\s*(?:[-\d.\[{]|$)|\{\s*(?:["\']|$)')


def tags(text: str) -> Iterator[Mark]:
    """`<point>[[x, y], ...]</point>` and `<box>[[x1, y1, x2, y2]]</box>`."""
    lists = re.findall(r"<(point|box)>([^<]*)</\1>", text)
    if len(lists) != len(re.findall(r"<(?:point|box)\b", text)):
        raise ValueError("a <point> or <box> is not closed")
    for tag, numbers in lists:
        yield from _marks(json.loads(f"[{numbers}]"), 2 if tag == "point" else 4)


def lists(text: str) -> Iterator[Mark]:
    """JSON, fenced or not: bare lists of numbers, or objects with keys such as `point_2d` and `bbox_2d`."""
    position = 0
    while start := _JSON_START.search(text, position):
        value, position = json.JSONDecoder().raw_decode(text, start.start())
        yield from _marks(value)


def tuples(text: str) -> Iterator[Mark]:
    """`[(x, y), ...]` and `[x1, y1, x2, y2]`."""
    return lists(text.translate(str.maketrans("()", "[]")))


def attributes(text: str) -> Iterator[Mark]:
    """`<point x="1" y="2">` and `<points x1="1" y1="2" x2=...>`."""
    elements = re.findall(r"<(points?)\s([^<>]*)(?:/>|>[^<]*</\1>)", text)
    if len(elements) != len(re.findall(r"<points?\b", text)):
        raise ValueError("a <point> is not closed, or has no attributes")
    for _, element in elements:
        values = {name: value for name, _, value in re.findall(r"""\b(\w+)\s*=\s*(["'])(.*?)\2""", element)}
        xs, ys = ([name[1:] for name in values if re.fullmatch(rf"{axis}\d*", name)] for axis in "xy")
        if sorted(xs) != sorted(ys):
            raise ValueError("a point lacks its x or its y")
        yield from ([float(values[f"x{index}"]), float(values[f"y{index}"])] for index in xs)


def lists_or_attributes(text: str) -> Iterator[Mark]:
    return attributes(text) if "<point" in text else lists(text)


def _marks(value: object, length: int | None = None) -> Iterator[Mark]:
    if isinstance(value, dict):
        for key in value.keys() & _MARK_KEYS.keys():
            yield from _marks(value[key], _MARK_KEYS[key])
    elif not isinstance(value, list):
        raise ValueError(f"{value!r:.40} stands where coordinates belong")
    elif value and all(type(number) in (int, float) for number in value):
        if len(value) not in ((length,) if length else (2, 4)):
            raise ValueError(f"{value!r:.40} is not {length or '2 or 4'} numbers")
        yield [float(number) for number in value]
    else:
        numbered = all(isinstance(item, dict) and str(item.get("label")).isdecimal() for item in value)
        for item in sorted(value, key=lambda item: int(item["label"])) if numbered else value:
            yield from _marks(item, length)
