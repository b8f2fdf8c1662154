"""The index arithmetic of the rules, against plain enumeration."""

from itertools import product

import numpy as np
import pytest

from hloopt.analysis.windows import Span, Window


def positions(span):
    return [span.start + i * span.step for i in range(span.size)]


def spans_within(size):
    every = product(range(size), range(1, size + 1), range(1, size + 1))
    return sorted({span for span in (Span.of(*numbers) for numbers in every) if span.stop <= size})


def elements(window, shape):
    whole = np.arange(np.prod(shape)).reshape(shape)
    return tuple(whole[np.ix_(*map(positions, window))].ravel())


def test_shared_positions():
    spans = [Span.of(*numbers) for numbers in product(range(-3, 4), range(5), range(1, 5))]
    for first, second in product(spans, spans):
        expected = [at for at in positions(first) if at in positions(second)]
        assert positions(first.take(first.shared_with(second))) == expected


@pytest.mark.parametrize(
    "old, new",
    [
        ((12,), (3, 4)),
        ((3, 4), (12,)),
        ((2, 6), (4, 3)),
        ((2, 1, 6), (2, 3, 2, 1)),
        ((2, 2, 3), (12,)),
    ],
)
def test_a_reshaped_window_holds_the_same_elements(old, new):
    windows = [Window(spans) for spans in product(*map(spans_within, old))]
    found = [(window, window.reshaped(old, new)) for window in windows]
    assert all(elements(w, old) == elements(moved, new) for w, moved in found if moved)
    assert dict(found)[Window.whole(old)] == Window.whole(new)
    assert 3 < sum(moved is not None for _, moved in found) < len(found)
