/*
 * powm: fast modular exponentiation. Link with `pkg-config --cflags --libs powm`.
 *
 * A number is a pointer and a length in bytes, most significant byte first. No bytes at all are the
 * number 0, and their pointer may be null. A result fills all of `out`, with leading zeros, so
 * `out_len` must be at least the length of the modulus without its own. `out` may overlap the
 * inputs, and is left alone after an error. A function that makes an object sets the pointer to
 * null after an error.
 *
 * Time, branches and addresses depend only on the lengths of the numbers and on the position of the
 * modulus's highest set bit, unless the function's name ends in _vartime. So pad a secret to a fixed
 * length. The library wipes its own copies, except in the functions for public numbers.
 *
 * An object keeps no pointer to what it was made from. Any number of threads may use it at once,
 * unless it is a powm_prover.
 */

#ifndef POWM_H
#define POWM_H

/* cbindgen writes this file from capi/src. */

#include <stddef.h>
#include <stdint.h>

/**
 * What a function returns. Later releases may add codes.
 */
typedef enum {
    POWM_OK = 0,
    POWM_ERR_NULL_POINTER = 1,
    POWM_ERR_OUT_OF_MEMORY = 2,
    POWM_ERR_OUTPUT_TOO_SHORT = 3,
    POWM_ERR_ZERO_MODULUS = 4,
    POWM_ERR_EVEN_MODULUS = 5,
    POWM_ERR_MODULUS_TOO_LARGE = 6,
    POWM_ERR_EXPONENT_TOO_LONG = 7,
    POWM_ERR_BUDGET_TOO_SMALL = 8,
    POWM_ERR_INVALID_KEY = 9,
    POWM_ERR_FAULT = 10,
    POWM_ERR_UNKNOWN_KERNEL = 11,
    POWM_ERR_INTERNAL = 12,
    POWM_ERR_INPUT_TOO_LARGE = 13,
    POWM_ERR_NOT_COPRIME = 14,
    POWM_ERR_NOT_INVERTIBLE = 15,
    POWM_ERR_FACTOR_COUNT = 16,
    POWM_ERR_PRIME_LENGTH = 17,
    POWM_ERR_NO_RANDOMNESS = 18,
    POWM_ERR_CANCELLED = 19,
    POWM_ERR_UNPROVABLE_BASE = 20,
    POWM_ERR_INVALID_PROOF = 21,
    POWM_ERR_DAMAGED_CHECKPOINT = 22,
    POWM_ERR_FOREIGN_CHECKPOINT = 23,
    POWM_ERR_FAULTY_MACHINE = 24,
    POWM_ERR_SELF_TEST_FAILED = 25,
    POWM_ERR_UNFIT_EXPONENT = 26,
} powm_status;

/**
 * An RSA private key, which works modulo each prime and joins the results.
 */
typedef struct powm_crt_key powm_crt_key;

/**
 * A product of known coprime odd factors, which may be secret. Nothing checks its results, so for RSA
 * use a powm_crt_key.
 */
typedef struct powm_crt_modulus powm_crt_modulus;

/**
 * A table of powers of one base, for secret exponents.
 */
typedef struct powm_fixed_base powm_fixed_base;

/**
 * A modulus, set up once for any number of operations.
 */
typedef struct powm_modulus powm_modulus;

/**
 * Squarings and their proof, as a run that can be stopped, saved and resumed. Unlike other objects, it
 * serves one thread at a time.
 */
typedef struct powm_prover powm_prover;

/**
 * A number in a list.
 */
typedef struct {
    const uint8_t *bytes;
    size_t len;
} powm_number;

/**
 * The arguments of one powm_pow.
 */
typedef struct {
    const powm_modulus *modulus;
    uint8_t *out;
    size_t out_len;
    const uint8_t *base;
    size_t base_len;
    const uint8_t *exponent;
    size_t exponent_len;
} powm_power;

/**
 * Hears the work done over the work expected, every few milliseconds or sooner. Any result but 0 ends
 * the call with POWM_ERR_CANCELLED.
 */
typedef int (*powm_watch)(void *data, double progress);

/**
 * The pointer to these, and each of them, may be null.
 */
typedef struct {
    /**
     * Fills `out` with bytes fit for keys, and returns 0. `len` is at most 256. The default is the
     * operating system.
     */
    int (*random)(void *data, uint8_t *out, size_t len);
    powm_watch watch;
    /**
     * Goes to both functions.
     */
    void *data;
    /**
     * As for powm_modulus_with_kernel.
     */
    const char *kernel;
} powm_prime_options;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Makes a key from two or more distinct primes, in any order, the private exponent `d` and the public
 * exponent `e`. It uses the kernel that the first prime asked for. A repeated prime is
 * POWM_ERR_NOT_COPRIME.
 */
powm_status powm_crt_key_new(powm_crt_key **key,
                             const powm_modulus *const *primes,
                             size_t prime_count,
                             const uint8_t *d,
                             size_t d_len,
                             const uint8_t *e,
                             size_t e_len);

/**
 * Makes a key from two distinct primes and the public exponent `e`, and works out the rest in constant
 * time. An `e` below 3, or with a divisor in common with `p - 1` or `q - 1`, is POWM_ERR_UNFIT_EXPONENT.
 */
powm_status powm_crt_key_from_primes(powm_crt_key **key,
                                     const powm_modulus *p,
                                     const powm_modulus *q,
                                     const uint8_t *e,
                                     size_t e_len);

/**
 * Wipes and frees a key. Null is allowed.
 */
void powm_crt_key_free(powm_crt_key *key);

/**
 * `out = input^d` modulo the product of the primes. Padding and blinding are the caller's. An input
 * that is not below that product is POWM_ERR_INPUT_TOO_LARGE. A result that fails its check with `e` would
 * give the key away, so it is withheld: POWM_ERR_FAULT.
 */
powm_status powm_crt_key_pow(const powm_crt_key *key,
                             uint8_t *out,
                             size_t out_len,
                             const uint8_t *input,
                             size_t input_len);

/**
 * Takes one or more factors, in any order and of any lengths, and uses the kernel that the first asked
 * for. Two that share a divisor are POWM_ERR_NOT_COPRIME.
 */
powm_status powm_crt_modulus_new(powm_crt_modulus **modulus,
                                 const powm_modulus *const *factors,
                                 size_t count);

/**
 * Wipes and frees a product of factors. Null is allowed.
 */
void powm_crt_modulus_free(powm_crt_modulus *modulus);

/**
 * `out = base^exponent` modulo the product of the factors.
 */
powm_status powm_crt_modulus_pow(const powm_crt_modulus *modulus,
                                 uint8_t *out,
                                 size_t out_len,
                                 const uint8_t *base,
                                 size_t base_len,
                                 const uint8_t *exponent,
                                 size_t exponent_len);

/**
 * `out` is the number that is `base^exponents[i]` modulo factor `i`. A `count` that is not the number of
 * factors is POWM_ERR_FACTOR_COUNT.
 */
powm_status powm_crt_modulus_pow_each(const powm_crt_modulus *modulus,
                                      uint8_t *out,
                                      size_t out_len,
                                      const uint8_t *base,
                                      size_t base_len,
                                      const powm_number *exponents,
                                      size_t count);

/**
 * Builds a table of at most `budget` bytes for exponents of up to `exponent_bits` bits. At a 2048-bit
 * modulus, a larger budget helps until about 500 bytes for each bit of exponent.
 */
powm_status powm_fixed_base_new(powm_fixed_base **table,
                                const powm_modulus *modulus,
                                const uint8_t *base,
                                size_t base_len,
                                size_t exponent_bits,
                                size_t budget);

/**
 * Wipes and frees a table. Null is allowed.
 */
void powm_fixed_base_free(powm_fixed_base *table);

/**
 * `out = base^exponent`. An exponent whose length is past the table's costs an ordinary power.
 */
powm_status powm_fixed_base_pow(const powm_fixed_base *table,
                                uint8_t *out,
                                size_t out_len,
                                const uint8_t *exponent,
                                size_t exponent_len);

/**
 * Sets up a modulus `n` of 1 to 65536 bits, on the fastest kernel. An odd one may be secret. An even
 * one may not, and only the _vartime functions take it.
 */
powm_status powm_modulus_new(powm_modulus **modulus, const uint8_t *n, size_t n_len);

/**
 * As powm_modulus_new, on the kernel "auto", "ifma", "fma", "adx" or "portable". Where the CPU lacks
 * that one, or `n` is past its range, an integer kernel serves instead, never "fma". A named kernel
 * that fails its known-answer test, as "fma" does under valgrind, is POWM_ERR_SELF_TEST_FAILED.
 */
powm_status powm_modulus_with_kernel(powm_modulus **modulus,
                                     const uint8_t *n,
                                     size_t n_len,
                                     const char *kernel);

/**
 * The name of the kernel that serves a modulus, as a static string: "ifma", "fma", "adx" or "portable".
 * For an even modulus, that of its odd part. Null for a null modulus.
 */
const char *powm_modulus_kernel(const powm_modulus *modulus);

/**
 * Wipes and frees a modulus. Null is allowed.
 */
void powm_modulus_free(powm_modulus *modulus);

/**
 * `out = base^exponent`. Both may have any length.
 */
powm_status powm_pow(const powm_modulus *modulus,
                     uint8_t *out,
                     size_t out_len,
                     const uint8_t *base,
                     size_t base_len,
                     const uint8_t *exponent,
                     size_t exponent_len);

/**
 * As powm_pow, for a public exponent and any modulus. With an odd one, the base may be secret.
 */
powm_status powm_pow_vartime(const powm_modulus *modulus,
                             uint8_t *out,
                             size_t out_len,
                             const uint8_t *base,
                             size_t base_len,
                             const uint8_t *exponent,
                             size_t exponent_len);

/**
 * `out` is the number whose product with `value` is 1. If there is none, POWM_ERR_NOT_INVERTIBLE.
 */
powm_status powm_invert(const powm_modulus *modulus,
                        uint8_t *out,
                        size_t out_len,
                        const uint8_t *value,
                        size_t value_len);

/**
 * As powm_invert and several times as fast, for a public value and any public modulus.
 */
powm_status powm_invert_vartime(const powm_modulus *modulus,
                                uint8_t *out,
                                size_t out_len,
                                const uint8_t *value,
                                size_t value_len);

/**
 * `out = base^(2^count)`, by `count` squarings one after another. The count is public.
 */
powm_status powm_square_repeatedly(const powm_modulus *modulus,
                                   uint8_t *out,
                                   size_t out_len,
                                   const uint8_t *base,
                                   size_t base_len,
                                   uint64_t count);

/**
 * As powm_square_repeatedly, for any modulus.
 */
powm_status powm_square_repeatedly_vartime(const powm_modulus *modulus,
                                           uint8_t *out,
                                           size_t out_len,
                                           const uint8_t *base,
                                           size_t base_len,
                                           uint64_t count);

/**
 * powm_pow for each of `count` powers, several at a time in vector lanes. Neighbours share a vector
 * when their moduli are of about one length, and then take as long as the longest exponent among
 * them. All inputs are read before any result is written.
 */
powm_status powm_pow_batch(const powm_power *powers, size_t count);

/**
 * `out` is the product of `bases[i]^exponents[i]` for each `i` below `count`, which share their
 * squarings. With a `count` of 0 it is 1.
 */
powm_status powm_multi_pow(const powm_modulus *modulus,
                           uint8_t *out,
                           size_t out_len,
                           const powm_number *bases,
                           const powm_number *exponents,
                           size_t count);

/**
 * As powm_multi_pow, for public exponents and any modulus. With an odd one, the bases may be secret.
 */
powm_status powm_multi_pow_vartime(const powm_modulus *modulus,
                                   uint8_t *out,
                                   size_t out_len,
                                   const powm_number *bases,
                                   const powm_number *exponents,
                                   size_t count);

/**
 * `out = base^exponent` modulo `n`, for public numbers. `n` has 1 to 65536 bits, and may be even.
 *
 * This is the fastest way to one power, as it sets up only what that power repays. Its time depends on all
 * three numbers, and it wipes nothing. On a 64-bit CPU it allocates nothing while each has at most 64 bytes.
 */
powm_status powm_mod_pow_vartime(uint8_t *out,
                                 size_t out_len,
                                 const uint8_t *base,
                                 size_t base_len,
                                 const uint8_t *exponent,
                                 size_t exponent_len,
                                 const uint8_t *n,
                                 size_t n_len);

/**
 * Sets `*is_prime` to 1 if `n` is prime, and to 0 if not or after an error. Whoever chose `n`, a
 * composite passes with a chance of at most 2^-128. It has at most 65536 bits.
 *
 * A prime of more than 32 bits may be secret: the time shows its bit length, and how many whole 64-bit
 * words of zeros `n - 1` ends in. For a composite it also shows which test failed.
 */
powm_status powm_is_prime(int *is_prime, const uint8_t *n, size_t n_len, const powm_prime_options *options);

/**
 * As powm_is_prime, by the Baillie-PSW test, for a public `n`. No composite is known to pass, and none below
 * 2^64 does. It takes about three powers, where powm_is_prime takes 65, and no random bytes.
 */
powm_status powm_is_probable_prime_vartime(int *is_prime, const uint8_t *n, size_t n_len);

/**
 * A random prime of exactly `bits` bits, from 2 to 16384, with the same chance for each. From 33 bits
 * up, no branch or address depends on it.
 */
powm_status powm_generate_prime(uint8_t *out, size_t out_len, size_t bits, const powm_prime_options *options);

/**
 * As powm_generate_prime, from 3 bits, and `(p - 1) / 2` is prime too.
 */
powm_status powm_generate_safe_prime(uint8_t *out,
                                     size_t out_len,
                                     size_t bits,
                                     const powm_prime_options *options);

/**
 * Two secret primes `p > q` whose product has exactly `bits` bits, from 128 to 32768. They are far apart
 * and suit the public exponent 65537, as FIPS 186-5 asks. Unless `safe` is 0, both are safe primes.
 * `p` and `q` each have `len` bytes, which must hold half of `bits`, rounded up.
 */
powm_status powm_generate_rsa_primes(uint8_t *p,
                                     uint8_t *q,
                                     size_t len,
                                     size_t bits,
                                     int safe,
                                     const powm_prime_options *options);

/**
 * As powm_generate_prime, for a prime that will be public: the first after a random number.
 */
powm_status powm_generate_prime_vartime(uint8_t *out,
                                        size_t out_len,
                                        size_t bits,
                                        const powm_prime_options *options);

/**
 * As powm_generate_safe_prime, and faster, for a prime that will be public.
 */
powm_status powm_generate_safe_prime_vartime(uint8_t *out,
                                             size_t out_len,
                                             size_t bits,
                                             const powm_prime_options *options);

/**
 * The base of a delay, hashed from a public seed as `powm sqr --seed` does. Whoever can choose or foresee
 * a raw base can put its result together from earlier ones, with no delay.
 */
powm_status powm_base_from_seed(const powm_modulus *modulus,
                                uint8_t *out,
                                size_t out_len,
                                const uint8_t *seed,
                                size_t seed_len);

/**
 * `result = base^(2^count)` modulo an odd modulus, and a Wesolowski proof of that. Each buffer has
 * `out_len` bytes. A base that is zero, not below the modulus or not coprime to it is
 * POWM_ERR_UNPROVABLE_BASE. Whoever knows any factor of the modulus can forge a proof.
 */
powm_status powm_prove_vartime(const powm_modulus *modulus,
                               uint8_t *result,
                               uint8_t *proof,
                               size_t out_len,
                               const uint8_t *base,
                               size_t base_len,
                               uint64_t count);

/**
 * POWM_OK if `proof` shows that `result` is `base^(2^count)`, and POWM_ERR_INVALID_PROOF if not.
 */
powm_status powm_verify_vartime(const powm_modulus *modulus,
                                const uint8_t *base,
                                size_t base_len,
                                uint64_t count,
                                const uint8_t *result,
                                size_t result_len,
                                const uint8_t *proof,
                                size_t proof_len);

/**
 * Sets up what powm_prove_vartime does, and does none of it yet.
 */
powm_status powm_prover_new_vartime(powm_prover **prover,
                                    const powm_modulus *modulus,
                                    const uint8_t *base,
                                    size_t base_len,
                                    uint64_t count);

/**
 * Frees a prover. Null is allowed.
 */
void powm_prover_free(powm_prover *prover);

/**
 * Works to the end, and writes as powm_prove_vartime does. `watch` may be null, and must not use the
 * prover. After POWM_ERR_CANCELLED the work so far is checked and kept, and a later call goes on.
 */
powm_status powm_prover_run(powm_prover *prover,
                            uint8_t *result,
                            uint8_t *proof,
                            size_t out_len,
                            powm_watch watch,
                            void *data);

/**
 * Writes the work so far to the `*len` bytes at `out`, and sets `*len` to its length. If that is
 * more, it writes nothing: POWM_ERR_OUTPUT_TOO_SHORT. So ask first with a length of 0.
 */
powm_status powm_prover_checkpoint(const powm_prover *prover, uint8_t *out, size_t *len);

/**
 * Replaces the work so far by that of a checkpoint with the same modulus, base and count. After an
 * error, the prover is unchanged.
 */
powm_status powm_prover_resume(powm_prover *prover, const uint8_t *checkpoint, size_t len);

/**
 * The meaning of a `powm_status`, as a static string. Never null.
 */
const char *powm_strerror(int status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* POWM_H */
