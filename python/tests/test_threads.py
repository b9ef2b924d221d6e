"""Objects that threads share, or that go to other processes."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import powm

P, Q, E = 2**521 - 1, 2**607 - 1, 65537
N, D, X = P * Q, pow(E, -1, (P - 1) * (Q - 1)), 3**600
CRT_VALUES = P, Q, D % (P - 1), D % (Q - 1), pow(Q, -1, P), E

# Each gives pow(X, D, N).
CALLS: list[Callable[[], int]] = [
    partial(powm.pow, X, D, N),
    partial(powm.Modulus(N).pow, X, D),
    partial(powm.FixedBase(X, N).pow, D),
    partial(powm.CrtModulus([P, Q]).pow, X, D),
    partial(powm.CrtKey([P, Q], D, E).pow, X),
    partial(powm.CrtKey.from_crt_values(*CRT_VALUES).pow, X),
    partial(powm.CrtKey.from_primes(P, Q, E).pow, X),
]


def call(function: Callable[[], int]) -> int:
    return function()


def test_threads_share_objects() -> None:
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(call, sorted(CALLS * 40, key=id))) == {pow(X, D, N)}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_objects_reach_other_processes(method: str) -> None:
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert set(pool.map(call, CALLS)) == {pow(X, D, N)}
