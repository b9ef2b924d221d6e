"""A verifier written from docs/proofs.md alone. Usage: verify.py N COUNT X Y PROOF, all but COUNT in hex."""

import hashlib
import itertools
import math
import secrets
import sys


def is_prime(n: int) -> bool:
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    powers = (pow(2 + secrets.randbelow(n - 3), (n - 1) >> twos, n) for _ in range(64))
    return all(a == 1 or any(pow(a, 1 << j, n) == n - 1 for j in range(twos)) for a in powers)


def challenge(n: int, count: int, x: int, y: int) -> int:
    size = (n.bit_length() + 7) // 8
    fields = [(size, 8), (count, 8), (n, size), (x, size), (y, size)]
    claim = b"powm-wesolowski-1" + b"".join(value.to_bytes(length, "big") for value, length in fields)
    hashes = (hashlib.sha256(claim + i.to_bytes(8, "big")).digest() for i in itertools.count())
    return next(filter(is_prime, (int.from_bytes(digest, "big") | 1 << 255 | 1 for digest in hashes)))


def verify(n: int, count: int, x: int, y: int, proof: int) -> bool:
    if n % 2 == 0 or 2 * proof > n or not all(0 < v < n and math.gcd(v, n) == 1 for v in (x, y, proof)):
        return False
    twice = 2 * challenge(n, count, x, y)
    return pow(proof, twice, n) * pow(x, pow(2, count, twice), n) % n == y


if __name__ == "__main__":
    n, count, x, y, proof = (int(word, 10 if i == 1 else 16) for i, word in enumerate(sys.argv[1:]))
    valid = verify(n, count, x, y, proof)
    print("valid" if valid else "invalid")
    sys.exit(not valid)
