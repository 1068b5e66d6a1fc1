"""All the HTML of the page. Whatever is put into it is escaped, and nothing goes through viser's markdown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

import jinja2

from saga_core.scenes import Match
from saga_core.subtasks import Click, Subtask
from saga_grounding.overlay import ROLE_COLORS

MAX_CHARS = 600


class Tone(Enum):
    QUIET = "#909296"
    BUSY = "#4dabf7"
    GOOD = "#40c057"
    ALERT = "#fab005"
    FAULT = "#fa5252"


@dataclass(frozen=True)
class Light:
    """One line with a coloured dot. `detail` appears under the pointer."""

    tone: Tone
    name: str
    text: str
    detail: str = ""


STYLE = """<style>
.saga {padding: 0 .75em .6em; font-size: .8em; line-height: 1.4; overflow-wrap: anywhere}
.saga b {font-weight: 600; color: #e9ecef} .saga .dim {color: #909296}
.saga .row {display: flex; gap: .55em; align-items: baseline; padding: .12em 0}
.saga .row > b {flex: none; min-width: 5.4em; max-width: 45%} .saga .row > .end {flex: none; margin-left: auto}
.saga .dot {flex: none; width: .7em; height: .7em; border-radius: 50%}
.saga .banner {height: 7.4em; box-sizing: border-box; overflow-y: auto; padding: .5em .8em; border-radius: 4px}
.saga .banner > b {display: block; font-size: 1.2em}
.saga .word {padding: .05em .5em; border-radius: 1em; background: #373a40; color: #e9ecef}
.saga .pips {display: flex; gap: 3px; margin: .35em 0} .saga .pips > i {flex: 1; height: 7px; border-radius: 2px}
</style>"""

_MACROS = """
{% macro banner(tone, title, text) %}
<div class="banner" role="status" style="background: {{tone.value}}22; border-left: 4px solid {{tone.value}}">
<b>{{title}}</b>{{text}}</div>
{% endmacro %}

{% macro note(text, title) %}
{% if title %}<b>{{title}}</b><br>{% endif %}<span class="dim">{{text}}</span>{% endmacro %}

{% macro lights(lights) %}{% for light in lights %}
<div class="row" title="{{light.detail}}"><i class="dot" style="background: {{light.tone.value}}"></i>
<b>{{light.name}}</b><span class="dim">{{light.text}}</span></div>
{% endfor %}{% endmacro %}

{% macro roles(rows, motion, later) %}{% for role, color, prompt, verdict, tone in rows %}
<div class="row role"><i class="dot" style="background: rgb{{color}}"></i><b>{{role}}</b><span>{{prompt}}</span>
<span class="end" style="color: {{tone.value}}">{{verdict}}</span></div>
{% endfor %}{% if motion %}<div class="dim">motion: {{motion}}</div>{% endif %}
{% for step in later %}<div class="dim">then {{step}}</div>{% endfor %}{% endmacro %}

{% macro graph(relations, reasoning) %}{% for subject, predicate, object in relations %}
<div class="row edge"><span class="word">{{subject}}</span> <span class="dim">{{predicate}}</span>
<span class="word">{{object}}</span></div>
{% endfor %}<span class="dim">{{reasoning}}</span>{% endmacro %}

{% macro tally(count, wanted, folder) %}
<b>{{count}} of {{wanted}} demonstrations</b><div class="pips">{% for pip in range(wanted) %}
<i style="background: {{'#40c057' if pip < count else '#373a40'}}"></i>{% endfor %}</div>
<span class="dim">{{folder}}</span>
{% endmacro %}
"""


def _shortened(value: object) -> object:
    return f"{value[:MAX_CHARS]}…" if isinstance(value, str) and len(value) > MAX_CHARS else value


_MODULE = jinja2.Environment(autoescape=True, finalize=_shortened).from_string(_MACROS).module


def _render(macro: str, *arguments: object) -> str:
    return f'<div class="saga">{getattr(_MODULE, macro)(*arguments)}</div>'


def banner(tone: Tone, title: str, text: str) -> str:
    return _render("banner", tone, title, text)


def note(text: str, title: str = "") -> str:
    return _render("note", text, title)


def lights(lines: Iterable[Light]) -> str:
    return _render("lights", lines)


def roles(steps: Sequence[Subtask], matches: Mapping[str, Match]) -> str:
    """The first subtask role by role, and those that follow."""
    rows = []
    for role, prompt in steps[0].roles.items() if steps else ():
        match, clicked = matches.get(role), isinstance(prompt, Click)
        verdict = "" if match is None else "found" if match.found else "not found"
        if match and match.found and not clicked:
            verdict = f"found, {match.confidence:.0%}"
        tone = Tone.GOOD if match and match.found else Tone.FAULT
        rows.append((role, ROLE_COLORS[role], "the marked point" if clicked else str(prompt), verdict, tone))
    return _render("roles", rows, str(steps[0].motion) if steps else "", [str(step) for step in steps[1:]])


def graph(relations: Iterable[Sequence[str]], reasoning: str) -> str:
    return _render("graph", relations, reasoning)


def tally(count: int, wanted: int, folder: str) -> str:
    return _render("tally", count, wanted, folder)
