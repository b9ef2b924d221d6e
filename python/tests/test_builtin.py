"""Everything that promises the built-in's result, against the built-in."""

import math
import operator
import random
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import gmpy2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import powm


def needing(kernel: str) -> Any:
    """A kernel that the CPU lacks gives way to another, so its tests count as skipped."""
    is_lacking = powm.Modulus(2**2047 + 1, kernel).kernel != kernel
    return pytest.param(kernel, marks=pytest.mark.skipif(is_lacking, reason=f"this CPU has no {kernel}"))


ON_EACH_KERNEL = pytest.mark.parametrize("kernel", [None, *map(needing, ["ifma", "fma", "adx"]), "portable"])


def naturals(most_bits: int) -> st.SearchStrategy[int]:
    """Small numbers, random ones of any length, neighbours of powers of two, and very even ones."""
    lengths = st.integers(0, most_bits)
    mixed = st.builds(lambda bits, seed: random.Random(seed).getrandbits(bits), lengths, st.integers())
    near = st.builds(lambda bits, step: abs(2**bits + step), lengths, st.integers(-2, 2))
    return st.integers(0, 9) | mixed | near | st.builds(operator.lshift, mixed, st.integers(0, 130))


def integers(most_bits: int) -> st.SearchStrategy[int]:
    return st.builds(operator.mul, naturals(most_bits), st.sampled_from([1, -1]))


BASES, EXPONENTS, MODULI = integers(2500), integers(150), integers(2100)
POSITIVE = naturals(2100).map(lambda n: n + 1)


def outcome(call: Callable[[], object]) -> tuple[type, object]:
    try:
        result = call()
    except (TypeError, ValueError, ZeroDivisionError) as error:
        return type(error), str(error)
    return type(result), result


def assert_as_builtin(*args: Any) -> None:
    want = outcome(lambda: pow(*map(operator.index, args)))
    assert outcome(lambda: powm.pow(*args)) == want
    assert len(args) == 2 or outcome(lambda: powm.pow_vartime(*args)) == want


@settings(max_examples=1500)
@given(BASES, EXPONENTS, MODULI)
def test_pow(base: int, exp: int, mod: int) -> None:
    assert_as_builtin(base, exp, mod)


def test_every_small_case() -> None:
    for base in range(-13, 14):
        for exp in range(-3, 4):
            assert_as_builtin(base, exp)
            for mod in range(-12, 13):
                assert_as_builtin(base, exp, mod)


class Liar(int):
    def bit_length(self) -> int:
        return 0


@pytest.mark.parametrize(
    "odd_one",
    [
        *[True, False, Liar(2**70 + 1), gmpy2.mpz(-(3**90)), gmpy2.xmpz(7), powm.Modulus(10)],
        *[np.int8(-128), np.uint64(2**64 - 1), np.array(9), np.array([1, 2]), np.True_],
        *[2.0, "3", b"3", Fraction(3), 3j, [3]],
    ],
    ids=lambda value: type(value).__name__,
)
def test_arguments_of_other_types(odd_one: object) -> None:
    assert_as_builtin(odd_one, 5, 1001)
    assert_as_builtin(5, odd_one, 1001)
    assert_as_builtin(5, 7, odd_one)


def test_without_a_modulus_anything_goes_to_the_builtin() -> None:
    calls: list[tuple[Any, ...]] = [
        (2, 3, None),
        (2.0, 3),
        (4, 0.5, None),
        (Fraction(1, 2), -2),
        (1j, 2),
        ("2", 3),
    ]
    for args in calls:
        assert outcome(partial(powm.pow, *args)) == outcome(partial(pow, *args))


def test_keywords() -> None:
    assert powm.pow(mod=497, exp=13, base=4) == powm.pow_vartime(mod=497, exp=13, base=4) == 445


def test_only_the_modulus_has_a_limit() -> None:
    assert_as_builtin(3**100_000, 5, 2**65_536 - 1)
    assert_as_builtin(-3, 7**40_000, -1_000_003)
    for mod in 2**65_536, -(2**65_536), 1 << 10**8:
        with pytest.raises(ValueError, match="more than 65536 bits"):
            powm.pow(2, 2, mod)


@given(st.lists(st.tuples(BASES, naturals(150), MODULI.filter(bool)), max_size=40), st.integers(1, 3))
def test_batches(powers: list[tuple[int, int, int]], threads: int) -> None:
    for batch in powm.pow_batch, powm.pow_batch_vartime:
        assert batch(iter(powers), threads=threads) == [pow(*power) for power in powers]


@pytest.mark.parametrize("batch", [powm.pow_batch, powm.pow_batch_vartime])
@pytest.mark.parametrize("threads", [1, 3])
def test_batches_fail_as_their_powers_do(threads: int, batch: Any) -> None:
    good = [(3, -(2**200) - i, 2**521 - 1) for i in range(50)]
    assert batch(good, threads=threads) == [pow(*power) for power in good]
    bad_ones: list[Any] = [(3, -1, 9), (2, -1, 8), (3, 1, 0), (3.0, 1, 5)]
    for bad in bad_ones:
        in_batch = outcome(lambda: batch([*good, bad, *good], threads=threads))  # noqa: B023
        assert in_batch == outcome(lambda: powm.pow(*bad))  # noqa: B023


def test_probable_primes() -> None:
    for start in -9, 2**32 - 99, 2**64 - 99, 2**521 - 99:
        for n in range(start, start + 1000):
            assert powm.is_probable_prime_vartime(n) == (n > 1 and gmpy2.is_prime(n))


def test_batches_of_any_shape() -> None:
    assert powm.pow_batch(np.array([[4, 13, 497], [2, 5, 7]])) == [445, 4]
    shapes: list[tuple[Any, type[Exception]]] = [
        ([(1, 2)], ValueError),
        ([range(9)], ValueError),
        ([1], TypeError),
    ]
    for powers, error in shapes:
        with pytest.raises(error, match=r"each power must be \(base, exp, mod\)"):
            powm.pow_batch(powers)
    with pytest.raises(ValueError, match="threads"):
        powm.pow_batch([], threads=0)


@ON_EACH_KERNEL
@given(BASES, EXPONENTS, POSITIVE)
def test_modulus(kernel: str | None, base: int, exp: int, mod: int) -> None:
    modulus, want = powm.Modulus(mod, kernel), outcome(lambda: pow(base, exp, mod))
    assert outcome(lambda: modulus.pow(base, exp)) == outcome(lambda: modulus.pow_vartime(base, exp)) == want
    assert outcome(lambda: modulus.invert(base)) == outcome(lambda: pow(base, -1, mod))
    assert modulus.square_repeatedly(base, exp % 50) == pow(base, 2 ** (exp % 50), mod)
    assert modulus.value == int(modulus) == mod


@ON_EACH_KERNEL
@settings(max_examples=30)
@given(st.lists(st.tuples(BASES, EXPONENTS), max_size=20), POSITIVE)
def test_multi_pow(kernel: str | None, powers: list[tuple[int, int]], mod: int) -> None:
    modulus = powm.Modulus(mod, kernel)
    want = outcome(lambda: math.prod(pow(base, exp, mod) for base, exp in powers) % mod)
    assert outcome(lambda: modulus.multi_pow(iter(powers))) == want
    assert outcome(lambda: modulus.multi_pow_vartime(powers)) == want


@ON_EACH_KERNEL
@settings(max_examples=30)
@given(BASES, EXPONENTS, POSITIVE, st.none() | st.integers(0, 200))
def test_fixed_base(kernel: str | None, base: int, exp: int, mod: int, bits: int | None) -> None:
    table = powm.FixedBase(base, powm.Modulus(mod | 1, kernel), bits)
    assert outcome(lambda: table.pow(exp)) == outcome(lambda: pow(base, exp, mod | 1))


@given(BASES, EXPONENTS, st.lists(naturals(1100).map(lambda n: n | 1), min_size=1, max_size=4))
def test_crt_modulus(base: int, exp: int, factors: list[int]) -> None:
    product = math.prod(factors)
    if math.lcm(*factors) != product:
        with pytest.raises(ValueError, match="share a divisor"):
            powm.CrtModulus(factors)
        return
    modulus, exps = powm.CrtModulus(iter(factors)), [abs(exp) + i for i in range(len(factors))]
    assert modulus.value == product
    assert outcome(lambda: modulus.pow(base, exp)) == outcome(lambda: pow(base, exp, product))
    joined = modulus.pow_each(base, exps)
    assert 0 <= joined < product
    assert all(joined % f == pow(base, e, f) for f, e in zip(factors, exps, strict=True))
