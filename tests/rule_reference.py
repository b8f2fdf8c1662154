"""Writes docs/rules.md from the rules, and a first FileCheck test for any rule that has none.

python tests/rule_reference.py
"""

import sys
from itertools import groupby
from pathlib import Path
from textwrap import dedent

from programs import from_example

import hloopt
from hloopt.rules import all_rules

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/rules.md"

_HEAD = """\
# Rules

These are the rules of `--canonicalize`, by family. A rule's name, or its family's, works in
`--canonicalize="only=..."` and `--canonicalize="disable=..."`.

*Needs* lists the [assumptions](numerics.md) that a rule relies on for floats. One with a question
mark is asked for only where the operands call for it. On integers no rule needs any. Most rules
fire only [where that lowers the cost](writing-rules.md#the-cost-guard). Each example is shown
before and after its rule alone.

This page is generated from the rules by `make docs`.
"""


def flags_for(rule):
    words = ",".join((rule.needs | rule.may_need).words)
    return [f"--fast-math={words}"] * bool(words) + [f"--canonicalize=only={rule.name}"]


def before_and_after(rule):
    """The lines of the example's functions."""
    text = from_example(rule.example)
    printed = hloopt.optimize(text), hloopt.optimize(text, *flags_for(rule))
    return [dedent("\n".join(module.splitlines()[1:-1])).splitlines() for module in printed]


def _body(lines):
    is_one_function = sum(line == "}" for line in lines) == 1 and lines[0].startswith("func.func")
    return dedent("\n".join(lines[1:-1] if is_one_function else lines))


def page():
    families = [(name, list(rules)) for name, rules in groupby(all_rules(), lambda r: r.family)]
    parts = [_HEAD, "| family | rules |\n|---|---|"]
    for name, rules in families:
        links = ", ".join(f"[{rule.name}](#{rule.name})" for rule in rules)
        parts.append(f"| [{name}](#{name}) | {links} |")
    for name, rules in families:
        module = rules[0].cases[0].function.__module__
        about = sys.modules[module[: module.index(f".{name}")] + f".{name}"].__doc__
        about = about.partition("\n\n")[0]
        parts.append(f"\n## {name}\n\n{about}")
        for rule in rules:
            needs = f"\n\n*Needs* `{rule.assumptions}`." * bool(rule.assumptions)
            before, after = map(_body, before_and_after(rule))
            doc = rule.doc.replace("*", r"\*")
            parts.append(f"\n### {rule.name}\n\n{doc}{needs}\n")
            parts.append(f"```mlir\n{before}\n// becomes\n{after}\n```")
    return "\n".join(parts) + "\n"


def filecheck_path(rule):
    return ROOT / "tests/filecheck/cleanup/rules" / rule.family / f"{rule.name}.mlir"


def _filecheck_test(rule):
    before, (_, *after) = before_and_after(rule)
    lines = [f"// RUN: hloopt {' '.join(flags_for(rule))} %s | filecheck %s", ""]
    lines += [f"// {line}".rstrip() for line in rule.doc.partition("\n\n")[0].splitlines()]
    lines += [*before, "", f"// CHECK: {before[0].partition('(')[0]}"]
    for line in after:
        literal = "{LITERAL}" * ("[[" in line or "{{" in line)
        lines.append(f"// CHECK-NEXT{literal}: {line}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
    for rule in all_rules():
        if not (path := filecheck_path(rule)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_filecheck_test(rule))
            print(f"read and check {path.relative_to(ROOT)}")
