"""Prints the tables of python/README.md, or those that are named. It needs powm, gmpy2 and phe, and a quiet machine."""

import math
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import cycle, repeat
from timeit import timeit

import gmpy2
import phe

import powm

SLICE = 0.004
Powers = list[tuple[int, int, int]]
rng = random.Random(1)


def race(*calls: Callable[[], object], seconds: float = 0.6) -> list[float]:
    """Each call's microseconds in its best slice. The slices take turns, and the answers must agree."""
    answers = [call() for call in calls]
    assert all(answer == answers[0] for answer in answers)
    counts = [max(1, int(SLICE / timeit(call, number=1))) for call in calls]
    rounds: list[list[float]] = []
    end = time.monotonic() + seconds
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
    times = race(*calls.values(), seconds=3)
    header("2048 bits", "µs", "over the built-in", "over gmpy2")
    for name, each in zip(calls, times, strict=True):
        row(name, f"{each:.0f}", f"{times[0] / each:.1f}x", f"{times[1] / each:.2f}x")


def by_size() -> None:
    header("bits", "`pow`, µs", "over the built-in", "over gmpy2", "even modulus, over the built-in")
    for bits in 16, 32, 64, 128, 256, 512:
        base, exp, mod = numbers(bits)
        ours, builtin, gmp = race(*(partial(f, base, exp, mod) for f in (powm.pow, pow, gmp_pow)))
        even, builtin_even = race(*(partial(f, base, exp, mod - 1) for f in (powm.pow, pow)))
        row(bits, f"{ours:.1f}", *(f"{r:.2f}x" for r in (builtin / ours, gmp / ours, builtin_even / even)))


def public_powers() -> None:
    exponents = "-1", "2", "3", "65537", "64 bits", "as long"
    header("`pow_vartime` over `gmpy2.powmod`", *exponents)
    for bits in 64, 192, 256, 1024, 4096:
        _, long, mod = numbers(bits)
        # The bases take turns. With only one, a branch predictor would learn every step of its inverse.
        odd = (rng.randrange(3, mod, 2) for _ in range((1 << 20) // bits))
        bases = [base for base in odd if math.gcd(base, mod * (mod - 1)) == 1]
        for name, n in ("odd", mod), ("even", mod - 1), ("a power of 2", 1 << bits - 1):
            calls = [
                [
                    map(f, cycle(bases), repeat(exp), repeat(n)).__next__
                    for f in (powm.pow_vartime, gmpy2.powmod)
                ]
                for exp in (-1, 2, 3, 65537, numbers(64)[1], long)
            ]
            times = [race(*pair, seconds=0.15) for pair in calls]
            row(f"{bits} bits, {name}", *(f"{gmp / ours:.2f}x" + "*" * (gmp < 1) for ours, gmp in times))


def short_batches() -> None:
    header("64 powers to 65537, over a loop", "`pow_batch`", "`pow_batch_vartime`")
    for bits in 256, 1024, 2048:
        powers = [(base, 65537, mod) for base, _, mod in map(numbers, [bits] * 64)]
        pairs = (powm.pow, powm.pow_batch), (powm.pow_vartime, powm.pow_batch_vartime)
        times = [race(partial(loop, powers, one), partial(batch, powers)) for one, batch in pairs]
        row(f"{bits} bits", *(f"{plain / batch:.2f}x" for plain, batch in times))


def loop(powers: Powers, one: Callable[[int, int, int], int] = powm.pow) -> list[int]:
    return [one(*power) for power in powers]


def in_halves(pool: Executor, powers: Powers) -> list[int]:
    return [result for half in pool.map(loop, [powers[:32], powers[32:]]) for result in half]


def many_powers() -> None:
    header(
        "64 powers, over a loop of `pow`", "`pow_batch`", "with `threads=2`", "two threads", "two processes"
    )
    for bits in 1024, 2048:
        powers = [numbers(bits) for _ in range(64)]
        with ProcessPoolExecutor(2) as processes, ThreadPoolExecutor(2) as threads:
            plain, batch, both, forked, threaded = race(
                partial(loop, powers),
                partial(powm.pow_batch, powers),
                partial(powm.pow_batch, powers, threads=2),
                partial(in_halves, processes, powers),
                partial(in_halves, threads, powers),
                seconds=4,
            )
        row(f"{bits} bits", *(f"{plain / each:.2f}x" for each in (batch, both, threaded, forked)))


def paillier() -> None:
    public, private = phe.generate_paillier_keypair(n_length=2048)
    noise, secret = rng.randrange(public.n), public.encrypt(42)

    def using(powmod: Callable[[int, int, int], int], call: Callable[[], object]) -> object:
        phe.paillier.powmod = powmod
        return call()

    header("`phe`, 2048-bit key", "on gmpy2, µs", "AVX2", "IFMA")
    calls = {"encrypt": partial(public.raw_encrypt, 42, noise), "decrypt": partial(private.decrypt, secret)}
    for name, call in calls.items():
        gmp, *times = race(
            *(partial(using, f, call) for f in (phe.util.powmod, pow_on_avx2, powm.pow)), seconds=2
        )
        row(name, f"{gmp:.0f}", *(f"{gmp / each:.2f}x" for each in times))


if __name__ == "__main__":
    print(f"{gmpy2.mp_version()}. The best kernel here is {powm.Modulus(2**2048 - 1).kernel}.")
    for table in at_2048_bits, by_size, public_powers, short_batches, many_powers, paillier:
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table()
