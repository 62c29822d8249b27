import os
import subprocess
import sys

import numba
import pytest

from cluedo_env.compiler import address_of
from cluedo_env.variant.cards import kind_of


def test_a_kernel_without_machine_code_gives_no_address():
    with pytest.raises(TypeError, match="@addressed"):
        address_of(kind_of, numba.int64)


def test_a_new_caller_can_finish_a_kernel_from_the_cache(tmp_path):
    program = """
import numba
from cluedo_env.variant.cards import kind_of
caller = numba.njit(lambda card: kind_of(card))
print([caller(card) for card in (0, 6, 20)], sum(kind_of.stats.cache_hits.values()))
"""
    environment = os.environ | {"CLUEDO_CACHE": str(tmp_path)}
    printed = [subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) for _ in range(2)]
    assert printed == ["[0, 1, 2] 0\n", "[0, 1, 2] 1\n"]
