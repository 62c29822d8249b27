import numba
import numpy as np
import pytest

from cluedo_env import CluedoError
from cluedo_env.compiler import address_of, addressed, count_bits, entry, inlined, kernel


@kernel
def spare_bits(mask, width=8):
    if mask < 0:
        raise CluedoError("a mask is never negative")
    return width - count_bits(mask)


@addressed
def doubled(number):
    return 2 * number


@inlined
def second(row):
    return row[1]


@kernel
def split(row):
    return row[0], row[1:]


def test_python_can_call_every_kind_of_function():
    assert (spare_bits(7), spare_bits(np.int8(1), width=3)) == (5, 2)
    assert doubled(np.int8(100)) == 200
    assert second(np.arange(4, 7)) == 5
    assert doubled.py_func(np.arange(2)).tolist() == [0, 2]


def test_python_is_refused_a_kernels_slice_rather_than_given_the_wrong_one():
    with pytest.raises(TypeError, match="split returns an array"):
        split(np.arange(3))


@pytest.mark.parametrize("decorate", [entry, numba.njit])
def test_a_kernels_error_reaches_python(decorate):
    caller = decorate(lambda mask: spare_bits(mask) + 1)
    assert caller(3) == 7
    with pytest.raises(CluedoError, match="never negative"):
        caller(-1)


def test_a_kernel_without_machine_code_gives_no_address():
    with pytest.raises(TypeError, match="@addressed"):
        address_of(spare_bits, numba.int64, numba.int64)
