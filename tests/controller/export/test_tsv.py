import gzip
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.export.tsv import _gzipped, cell, numbers_gz

NUMBERS = (
    st.floats(-1e8, 1e8)
    | st.floats(-2, 2)
    | st.integers(-20_000, 20_000).map(float)
    | st.sampled_from([math.nan, math.inf])
)


@given(st.lists(NUMBERS, min_size=1, max_size=20), st.integers(0, 5))
def test_bulk_numbers_read_as_python_would_write_them(values, decimals):
    column = (np.array(values), decimals)
    rounded = (np.round(value, decimals) + 0.0 for value in values)
    cells = (f"{value:.{decimals}f}" if math.isfinite(value) else "n/a" for value in rounded)
    expected = "".join(f"{text}\t{text}\n" for text in cells)
    assert gzip.decompress(numbers_gz([column, column])).decode() == expected


@given(st.text())
def test_any_text_is_one_cell_and_no_formula(text):
    written = cell(text)
    assert written.splitlines() == [written] and not set(written) & set('\t"')
    assert written[0] not in "=@"


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, "n/a"), (math.nan, "n/a"), (" ", "n/a"), (-0.0, "0.0"), (0.1 + 0.2, "0.3"),
     (True, "1"), ("010", "010"), ("-3", "-3"), ("-2+cmd", "'-2+cmd")],
)  # fmt: skip
def test_cells(value, text):
    assert cell(value) == text


def test_the_same_numbers_are_packed_alike_wherever_they_lie_in_memory():
    text = [b"-3.5178\t643\n" + b"x3.5178\t7\n.5178\t643\n-3.5198\t643\n" * 30]
    kept, packed = [], set()
    for size in range(40_000):
        packed.add(_gzipped(text))
        kept.append(bytearray(600 + size % 2000))  # moves the next packer
    assert [gzip.decompress(one) for one in packed] == text
