"""Prints the tables of python/README.md. It needs powm, gmpy2 and phe, and a quiet machine."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from timeit import timeit

import gmpy2
import phe

import powm

SLICE, ROW = 0.004, 0.6
rng = random.Random(1)


def race(*calls: Callable[[], object]) -> list[float]:
    """Each call's microseconds in its best slice. The slices take turns, and the answers must agree."""
    answers = [call() for call in calls]
    assert all(answer == answers[0] for answer in answers)
    counts = [max(1, int(SLICE / timeit(call, number=1))) for call in calls]
    rounds: list[list[float]] = []
    end = time.monotonic() + ROW
    while len(rounds) < 5 or time.monotonic() < end:
        rounds.append([timeit(call, number=n) / n * 1e6 for call, n in zip(calls, counts, strict=True)])
    return [min(times) for times in zip(*rounds, strict=True)]


def numbers(bits: int) -> tuple[int, int, int]:
    """A base, an exponent and an odd modulus."""
    base, exp, mod = sorted(rng.getrandbits(bits) | 1 << bits - 1 | 1 for _ in range(3))
    return base, exp, mod


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def pow_on_avx2(base: int, exp: int, mod: int) -> int:
    """What `powm.pow` does on a CPU without IFMA, set-up included."""
    return powm.Modulus(mod, "fma").pow(base, exp)


def gmp_pow(base: int, exp: int, mod: int) -> int:
    return int(gmpy2.powmod(base, exp, mod))


def at_2048_bits() -> None:
    base, exp, mod = numbers(2048)
    calls = {
        "built-in `pow`": partial(pow, base, exp, mod),
        "`gmpy2.powmod`": partial(gmp_pow, base, exp, mod),
        "`pow`, AVX2": partial(pow_on_avx2, base, exp, mod),
        "`pow`, IFMA": partial(powm.pow, base, exp, mod),
        "`FixedBase.pow`, AVX2": partial(powm.FixedBase(base, powm.Modulus(mod, "fma")).pow, exp),
        "`FixedBase.pow`, IFMA": partial(powm.FixedBase(base, mod).pow, exp),
    }
    times = race(*calls.values())
    header("2048 bits", "µs", "over the built-in", "over gmpy2")
    for name, each in zip(calls, times, strict=True):
        row(name, f"{each:.0f}", f"{times[0] / each:.1f}x", f"{times[1] / each:.2f}x")


def by_size() -> None:
    header("bits", "`pow`, µs", "over the built-in", "over gmpy2", "even modulus, over the built-in")
    for bits in 16, 32, 64, 128, 256, 512, 1024, 4096:
        base, exp, mod = numbers(bits)
        ours, builtin, gmp = race(*(partial(f, base, exp, mod) for f in (powm.pow, pow, gmp_pow)))
        even, builtin_even = race(*(partial(f, base, exp, mod - 1) for f in (powm.pow, pow)))
        row(bits, f"{ours:.1f}", *(f"{r:.2f}x" for r in (builtin / ours, gmp / ours, builtin_even / even)))


def many_powers() -> None:
    header("128 powers", "`pow_batch`", "`pow_batch`, two threads", "`pow` in two Python threads")
    for bits in 1024, 2048:
        powers = [numbers(bits) for _ in range(128)]

        def loop(share: list[tuple[int, int, int]]) -> list[int]:
            return [powm.pow(*power) for power in share]

        with ThreadPoolExecutor(2) as pool:
            plain, *times = race(
                partial(loop, powers),
                partial(powm.pow_batch, powers),
                partial(powm.pow_batch, powers, threads=2),
                partial(
                    lambda all: [x for half in pool.map(loop, [all[:64], all[64:]]) for x in half], powers
                ),
            )
        row(f"{bits} bits, over a loop of `pow`", *(f"{plain / each:.2f}x" for each in times))


def paillier() -> None:
    public, private = phe.generate_paillier_keypair(n_length=2048)
    noise, secret = rng.randrange(public.n), public.encrypt(42)

    def using(powmod: Callable[[int, int, int], int], call: Callable[[], object]) -> object:
        phe.paillier.powmod = powmod
        return call()

    header("`phe`, 2048-bit key", "on gmpy2, µs", "AVX2", "IFMA")
    calls = {"encrypt": partial(public.raw_encrypt, 42, noise), "decrypt": partial(private.decrypt, secret)}
    for name, call in calls.items():
        gmp, *times = race(*(partial(using, f, call) for f in (phe.util.powmod, pow_on_avx2, powm.pow)))
        row(name, f"{gmp:.0f}", *(f"{gmp / each:.2f}x" for each in times))


if __name__ == "__main__":
    print(f"{gmpy2.mp_version()}. The best kernel here is {powm.Modulus(2**2048 - 1).kernel}.")
    for table in at_2048_bits, by_size, many_powers, paillier:
        table()
