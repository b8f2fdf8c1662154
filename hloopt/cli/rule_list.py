"""The text of `--list-rules`."""

from itertools import groupby

from hloopt.pipeline.plan import Plan, calls
from hloopt.rules import all_rules
from hloopt.rules._selection import rules_in_file


def rule_list(plan: Plan) -> str:
    """Our rules by family, and then those of each file that the plan loads."""
    groups = {name: [*rules] for name, rules in groupby(all_rules(), lambda rule: rule.family)}
    for call in calls(plan):
        if call.name == "canonicalize" and isinstance(paths := call.settings["load"], tuple):
            groups |= {f"user, from {path}": rules_in_file(str(path)) for path in paths}
    lines = []
    for family, rules in groups.items():
        lines.append(f"{family}:")
        for rule in rules:
            needs = f" [{rule.assumptions}]" if rule.assumptions else ""
            lines.append(f"  {rule.name}{needs}\n      {rule.summary}")
    return "\n".join(lines) + "\n"
