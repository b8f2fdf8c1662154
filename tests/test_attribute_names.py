"""The `hloopt.*` attributes have one list, which the architecture page repeats."""

import re
from pathlib import Path

import hloopt
from hloopt.core import attribute_names

NAMES = {value for name, value in vars(attribute_names).items() if name.isupper()}
NOT_ATTRIBUTES = {"hloopt.attribute", "hloopt.jax", "hloopt.line", "hloopt.passes", "hloopt.scope"}


def test_only_the_list_spells_an_attribute():
    spelt = [
        f"{path} spells {name}"
        for path in Path(hloopt.__file__).parent.rglob("*.py")
        if path != Path(attribute_names.__file__)
        for name in re.findall(r"""["'](hloopt\.\w+)["']""", path.read_text())
        if name not in NOT_ATTRIBUTES
    ]
    assert spelt == []


def test_the_architecture_page_has_each():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text()
    assert set(re.findall(r"^\| `(hloopt\.\w+)` \|", page, re.MULTILINE)) == NAMES
