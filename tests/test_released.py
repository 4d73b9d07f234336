"""A program written against a release keeps working: no public name, argument or flag goes away.

`python tests/test_released.py` adds what is public now to released.json, and what a file may now hold to
saved/tags.json. It never removes anything.
"""

import argparse
import importlib
import inspect
import json

import pytest
from places import ROOT

from paintbox.storage.registry import field_names, registered

RELEASED = ROOT / "tests" / "released.json"
TAGS = ROOT / "tests" / "saved" / "tags.json"
MODULES = [
    "",
    ".datasets",
    ".eppf",
    ".extend",
    ".families",
    ".plots",
    ".priors",
    ".sklearn",
    ".tables",
    ".vote",
]
MODULES += [".vote.bounds", ".vote.expected"]


def arguments(thing):
    """Those that may be given by position, in order; then '*' and the rest. A final '=' marks an optional one."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    named = [p for p in parameters if p.name != "self" and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    shown = {p.name + "=" * (p.default is not p.empty): p.kind == p.KEYWORD_ONLY for p in named}
    return [name for name in shown if not shown[name]] + ["*"] + [name for name in shown if shown[name]]


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("paintbox")]
    names = {name for base in ours for name in [*vars(base), *getattr(base, "__annotations__", ())]}
    return sorted(name for name in names if not name.startswith("_"))


def flags():
    from paintbox import cli

    (commands,) = (one for one in cli._parser()._actions if isinstance(one, argparse._SubParsersAction))
    for command, parser in commands.choices.items():
        for action in parser._actions:
            yield from (f"paintbox {command} {flag}" for flag in action.option_strings)


def interface():
    found = dict.fromkeys(flags(), "")
    for suffix in MODULES:
        module = importlib.import_module("paintbox" + suffix)
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            is_result = inspect.isclass(thing) and name.endswith("Fit")  # users never construct these
            found[path] = "" if is_result else " ".join(arguments(thing))
            for member in members(thing) if inspect.isclass(thing) else []:
                found[f"{path}.{member}"] = " ".join(arguments(getattr(thing, member, None)))
    return found


def saved_tags():
    return {tag: " ".join(sorted(field_names(cls))) for tag, cls in registered().items()}


def breaks(released, present):
    """Whether some call that fitted the released arguments does not fit the present ones."""
    if not released:
        return False
    old, new = ([word.rstrip("=") for word in text.split()] for text in (released, present))
    by_position = old[: old.index("*")]
    required = {word for word in present.split() if not word.endswith("=")}
    return (
        new[: len(by_position)] != by_position
        or not required <= set(released.split())
        or not {*old} <= {*new}
    )


def test_everything_released_is_still_there():
    released, present = json.loads(RELEASED.read_text()), interface()
    assert sorted(released.keys() - present.keys()) == []
    assert {name: present[name] for name in released if breaks(released[name], present[name])} == {}


@pytest.mark.parametrize(
    ("present", "broken"),
    [
        ("a b= * c=", False),
        ("a= b= d= * c= e=", False),
        ("a b= c= *", False),
        ("b= a * c=", True),
        ("a * b= c=", True),
        ("a b * c=", True),
        ("a b= *", True),
        ("a b= * c= d", True),
    ],
)
def test_the_rule_itself(present, broken):
    assert breaks("a b= * c=", present) == broken


if __name__ == "__main__":
    known = json.loads(RELEASED.read_text()) if RELEASED.exists() else {}
    present = {name: now for name, now in interface().items() if not breaks(known.get(name, ""), now)}
    RELEASED.write_text(json.dumps(known | present, indent=0, sort_keys=True) + "\n")
    TAGS.write_text(json.dumps(saved_tags() | json.loads(TAGS.read_text()), indent=1, sort_keys=True) + "\n")
