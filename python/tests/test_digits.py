"""powm reads and writes the digits of an `int` in place, so each layout of them must pass these."""

import pickle
import random
import subprocess
import sys

import powm


def test_each_length_goes_in_and_comes_out_as_the_same_int() -> None:
    rng = random.Random(1)
    for bits in range(1, 700):
        for n in 2**bits - 1, 2 ** (bits - 1), rng.getrandbits(bits):
            for mod in n + 1, 2**800 + 1:
                for found in powm.pow_vartime(n, 1, mod), powm.pow(n, 1, mod), -powm.pow(-n, 1, -mod):
                    assert type(found) is int and found == n and found - n == 0
                    assert (hash(found), str(found), pickle.dumps(found)) == (
                        hash(n),
                        str(n),
                        pickle.dumps(n),
                    )
            assert powm.pow_vartime(3, -n, 2**61 - 1) == pow(3, -n, 2**61 - 1)


def test_results_are_freed() -> None:
    before = sys.getallocatedblocks()
    for _ in range(10_000):
        powm.pow_vartime(3, 200, 2**255 - 19)
    assert sys.getallocatedblocks() < before + 1000


def test_an_unknown_interpreter_gets_the_same_through_the_stable_abi() -> None:
    script = f"""
import runpy, sys
test = runpy.run_path({__file__!r})["test_each_length_goes_in_and_comes_out_as_the_same_int"]
sys.implementation.name = "unknown"
test()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
