"""Keys, primes, proofs, refusals and pickles."""

import copy
import hashlib
import pickle
from collections.abc import Callable

import gmpy2
import pytest

import powm

P, Q, E = 2**521 - 1, 2**607 - 1, 65537
N, D, X = P * Q, pow(E, -1, (P - 1) * (Q - 1)), 3**600
CRT_VALUES = P, Q, D % (P - 1), D % (Q - 1), pow(Q, -1, P), E


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_keep_their_settings(protocol: int) -> None:
    modulus = powm.Modulus(N, " Portable\n")
    table = powm.FixedBase(X, modulus, 100, budget=5000)
    twins = pickle.loads(pickle.dumps((modulus, table), protocol))
    assert (twins[0].value, twins[0].kernel) == (N, "portable")
    assert twins[1].table_bytes == copy.deepcopy(table).table_bytes == table.table_bytes <= 5000


def test_no_repr_shows_a_number() -> None:
    assert repr(powm.Modulus(P, "portable")) == "<powm.Modulus of 521 bits on portable>"


def test_a_key_withholds_a_wrong_result() -> None:
    key = powm.CrtKey([P, Q], D + 2, E)
    assert key.modulus == N
    with pytest.raises(ArithmeticError, match="failed its check"):
        key.pow(X)


REFUSALS: list[tuple[Callable[[], object], str]] = [
    (lambda: powm.Modulus(0), "is zero"),
    (lambda: powm.Modulus(-7), "must not be negative"),
    (lambda: powm.Modulus(2**65_536), "more than 65536 bits"),
    (lambda: powm.Modulus(7, "avx"), "not ifma, fma, adx or portable"),
    (lambda: powm.Modulus(7).square_repeatedly(2, -1), "count must not be negative"),
    (lambda: powm.Modulus(7).square_repeatedly(2, 2**64), "count must be below"),
    (lambda: powm.Modulus(7).multi_pow([(1, 2, 3)]), r"must be \(base, exp\)"),
    (lambda: powm.Modulus(8).prove_vartime(3, 5), "must be odd"),
    (lambda: powm.Modulus(N).prove_vartime(P, 5), "coprime"),
    (lambda: powm.FixedBase(2, 8), "must be odd"),
    (lambda: powm.FixedBase(2, N, 2**70), "at most 65536 bits"),
    (lambda: powm.FixedBase(2, N, -1), "exponent_bits must not be negative"),
    (lambda: powm.FixedBase(2, N, budget=10), "budget is too small"),
    (lambda: powm.CrtModulus([]), "at least one factor"),
    (lambda: powm.CrtModulus([3, 4]), "must be odd"),
    (lambda: powm.CrtModulus([3, 5]).pow_each(2, [1]), "one exponent for each"),
    (lambda: powm.CrtModulus([3, 5]).pow_each(2, [1, -1]), "must not be negative"),
    (lambda: powm.CrtKey([P], D, E), "two or more primes"),
    (lambda: powm.CrtKey([61, 61], 53, 17), "equal or share a divisor"),
    (lambda: powm.CrtKey([P, Q], D, E).pow(N), "below the modulus"),
    (lambda: powm.CrtKey([P, Q], D, E).pow(-1), "must not be negative"),
    (lambda: powm.CrtKey.from_crt_values(Q, P, *CRT_VALUES[2:]), "may be swapped"),
    (lambda: powm.CrtKey.from_primes(61, 53, 15), "coprime to p - 1"),
    (lambda: powm.generate_rsa_primes(127), "bits"),
    (lambda: powm.is_prime(2**65_536 + 1), "more than 65536 bits"),
    (lambda: powm.generate_prime(1), "bits"),
    (lambda: powm.generate_safe_prime(2**80), "bits"),
]


@pytest.mark.parametrize(("bad", "cause"), REFUSALS)
def test_refusals_name_their_cause(bad: Callable[[], object], cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        bad()


def test_is_prime() -> None:
    for n in [*range(-5, 2000), 3_215_031_751, P, Q, N, P + 2]:
        assert powm.is_prime(n) is (n > 1 and gmpy2.is_prime(n))


@pytest.mark.parametrize("bits", [3, 33, 64, 200])
def test_generated_primes(bits: int) -> None:
    safe = [powm.generate_safe_prime(bits), powm.generate_safe_prime_vartime(bits=bits)]
    for p in [powm.generate_prime(bits), powm.generate_prime_vartime(bits), *safe]:
        assert p.bit_length() == bits and gmpy2.is_prime(p)
    assert all(gmpy2.is_prime(p // 2) for p in safe)


@pytest.mark.parametrize("safe", [False, True])
def test_rsa_primes_fill_their_modulus(safe: bool) -> None:
    for bits in range(200, 240):
        p, q = powm.generate_rsa_primes(bits, safe)
        assert p > q and (p * q).bit_length() == bits
        assert all(gmpy2.is_prime(n) for n in [p, q] + [p // 2, q // 2] * safe)


@pytest.mark.parametrize("n", [1, 1000, 2**127 - 1, 2**128, N])
def test_a_seed_is_hashed_as_specified(n: int) -> None:
    size = (n.bit_length() + 7) // 8
    for text in "", "round 7", "größer " * 20:
        seed = text.encode()
        fields = [(size, 8), (n, size), (len(seed), 8)]
        prefix = b"powm-seed-1" + b"".join(value.to_bytes(length, "big") for value, length in fields) + seed
        stream = b"".join(hashlib.sha256(prefix + i.to_bytes(8, "big")).digest() for i in range(size))
        expected = int.from_bytes(stream[: size + 16], "big") % n
        assert powm.Modulus(n).base_from_seed(text) == powm.Modulus(n).base_from_seed(seed) == expected


def test_proofs() -> None:
    modulus = powm.Modulus(N)
    y, proof = modulus.prove_vartime(X, 3000)
    assert y == pow(X, 2**3000, N) and modulus.verify_vartime(X, 3000, y, proof)
    for result, forged in (
        (N - y, N - proof),
        (y + N, proof),
        (-y, proof),
        (y, -proof),
        (y, proof + N),
        (0, 0),
    ):
        assert not modulus.verify_vartime(X, 3000, result, forged)
    assert not modulus.verify_vartime(X, 3001, y, proof)
