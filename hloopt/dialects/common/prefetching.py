"""What the prefetches of memref and affine share."""

from dataclasses import replace

from hloopt.core import attributes
from hloopt.core.codecs import BOOL, INT32, keyword_of
from hloopt.core.fields import Prop
from hloopt.core.nodes import WRITES, Op


def _choice(no: str, yes: str, key: str) -> Prop[bool]:
    """A boolean that the custom form spells as one of two words."""
    words = keyword_of({no: attributes.boolean(False), yes: attributes.boolean(True)})
    codec = replace(BOOL, read=lambda p: words.read(p) == yes, write=lambda on: yes if on else no)
    return Prop(codec, key=key)


class Prefetching(Op):
    HINTS = "$is_write, locality<$locality_hint>, $is_data_cache"
    is_write = _choice("read", "write", "isWrite")
    locality_hint = Prop(INT32, key="localityHint")
    is_data_cache = _choice("instr", "data", "isDataCache")
    result_count = 0
    effects = WRITES

    def check(self) -> None:
        super().check()
        if not 0 <= self.locality_hint <= 3:
            raise self.error("needs a locality from 0 to 3")
