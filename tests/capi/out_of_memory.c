/* Fails each allocation in turn, by standing in front of glibc's allocator. */

#include <errno.h>
#include <powm.h>
#include <sqrlib.h>
#include <string.h>

#include "check.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

static long until_failure = -1, live;

void *realloc(void *block, size_t size)
{
    if (until_failure-- == 0)
        return NULL;
    live += block == NULL;
    return __libc_realloc(block, size);
}

void *malloc(size_t size)
{
    /* Volatile, or the compiler may turn this into a call to malloc. */
    void *volatile none = NULL;
    return realloc(none, size);
}

void *calloc(size_t count, size_t size)
{
    if (until_failure-- == 0)
        return NULL;
    live++;
    return __libc_calloc(count, size);
}

/* Rust calls this for a type that is aligned to more than 16 bytes, such as one that holds vectors. */
int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (until_failure-- == 0)
        return ENOMEM;
    live++;
    *block = __libc_memalign(alignment, size);
    return 0;
}

void free(void *block)
{
    live -= block != NULL;
    __libc_free(block);
}

/* Whether a call succeeded. The only error allowed is the lack of memory. */
static int ok(powm_status status)
{
    CHECK(status == POWM_OK || status == POWM_ERR_OUT_OF_MEMORY);
    return status == POWM_OK;
}

static int sqr_ok(SQR_ERROR error)
{
    CHECK(error == SQR_ERR_OK || error == SQR_ERR_OUT_OF_MEM);
    return error == SQR_ERR_OK;
}

static int use_everything(void)
{
    const uint8_t p[] = {61}, q[] = {53}, d[] = {1, 157}, e[] = {17};
    uint8_t n[256], out[256];
    char hex[5];
    powm_modulus *large = NULL, *even = NULL, *first = NULL, *second = NULL;
    powm_crt_key *key = NULL, *derived = NULL;
    powm_crt_modulus *product = NULL;
    powm_fixed_base *table = NULL;
    Sqr_State *state = NULL;
    memset(n, 0xab, sizeof n);

    int done = ok(powm_modulus_new(&large, n, 256)) && ok(powm_modulus_new(&even, (uint8_t[]){100}, 1)) &&
               ok(powm_modulus_new(&first, p, 1)) && ok(powm_modulus_new(&second, q, 1));
    const powm_modulus *primes[] = {first, second};
    const powm_power power = {large, out, 256, p, 1, d, 2}, powers[] = {power, power};
    done = done && ok(powm_pow(large, out, 256, p, 1, d, 2)) && ok(powm_pow_batch(powers, 2)) &&
           ok(powm_pow_vartime(even, out, 1, p, 1, d, 2)) && ok(powm_invert(first, out, 1, q, 1)) &&
           ok(powm_invert_vartime(even, out, 1, p, 1)) &&
           ok(powm_mod_pow_vartime(out, 256, p, 1, d, 2, n, 256)) &&
           ok(powm_square_repeatedly(large, out, 256, p, 1, 3)) &&
           ok(powm_crt_key_new(&key, primes, 2, d, 2, e, 1)) && ok(powm_crt_key_pow(key, out, 2, d, 2)) &&
           ok(powm_fixed_base_new(&table, large, p, 1, 16, 1 << 14)) &&
           ok(powm_fixed_base_pow(table, out, 256, d, 2)) && sqr_ok(sqr_allocate_state(d, 2, &state)) &&
           sqr_ok(sqr_calculate(state, 3, "abc", hex, sizeof hex));

    powm_number list[100];
    for (int i = 0; i < 100; i++)
        list[i] = (powm_number){d, 2};
    done = done && ok(powm_multi_pow(large, out, 256, list, list, 16)) &&
           ok(powm_multi_pow_vartime(even, out, 1, list, list, 2)) &&
           ok(powm_multi_pow_vartime(first, out, 1, list, list, 100)) &&
           ok(powm_crt_key_from_primes(&derived, first, second, e, 1)) &&
           ok(powm_crt_modulus_new(&product, primes, 2)) &&
           ok(powm_crt_modulus_pow_each(product, out, 2, d, 2, list, 2));

    powm_crt_modulus_free(product);
    powm_modulus_free(large);
    powm_modulus_free(even);
    powm_modulus_free(first);
    powm_modulus_free(second);
    powm_crt_key_free(key);
    powm_crt_key_free(derived);
    powm_fixed_base_free(table);
    sqr_free(state);
    return done;
}

/* The same bytes at each attempt, so that a search takes the same path. */
static int fixed_random(void *state, uint8_t *out, size_t len)
{
    for (size_t i = 0; i < len; i++)
        out[i] = (uint8_t)((*(uint64_t *)state = *(uint64_t *)state * 6364136223846793005U + 1) >> 56);
    return 0;
}

static int use_primes_and_proofs(void)
{
    const uint8_t x[] = {2};
    uint8_t p[16], y[16], proof[16];
    uint64_t state = 1;
    const powm_prime_options options = {fixed_random, NULL, &state, NULL};
    powm_modulus *modulus = NULL;

    int done = ok(powm_generate_safe_prime(p, 16, 40, &options)) &&
               ok(powm_generate_rsa_primes(y, proof, 16, 128, 0, &options)) &&
               ok(powm_generate_prime_vartime(p, 16, 128, &options)) &&
               ok(powm_modulus_new(&modulus, p, 16)) &&
               ok(powm_prove_vartime(modulus, y, proof, 16, x, 1, 300));
    powm_modulus_free(modulus);
    return done;
}

static int use_a_checkpoint(void)
{
    const uint8_t n[] = {1, 241}, x[] = {2};
    uint8_t saved[256];
    size_t len = sizeof saved;
    powm_modulus *modulus = NULL;
    powm_prover *prover = NULL;

    int done = ok(powm_modulus_new(&modulus, n, 2)) &&
               ok(powm_prover_new_vartime(&prover, modulus, x, 1, 300)) &&
               ok(powm_prover_checkpoint(prover, saved, &len)) && ok(powm_prover_resume(prover, saved, len));
    powm_prover_free(prover);
    powm_modulus_free(modulus);
    return done;
}

/* A prover that has run out of memory goes on at the next call. */
static int use_a_prover_twice(void)
{
    const uint8_t n[] = {1, 241}, x[] = {3};
    uint8_t y[2], proof[2];
    powm_modulus *modulus = NULL;
    powm_prover *prover = NULL;

    int done = ok(powm_modulus_new(&modulus, n, 2)) &&
               ok(powm_prover_new_vartime(&prover, modulus, x, 1, 300)) &&
               ok(powm_prover_run(prover, y, proof, 2, NULL, NULL));
    CHECK(done || prover == NULL || powm_prover_run(prover, y, proof, 2, NULL, NULL) == POWM_OK);
    powm_prover_free(prover);
    powm_modulus_free(modulus);
    return done;
}

static void fail_allocations(int (*use)(void), long step)
{
    long allowed = 0, before = live;
    for (int done = 0; !done; allowed += step) {
        until_failure = allowed;
        done = use();
        CHECK(live == before && done == (until_failure >= 0));
    }
    until_failure = -1;
    CHECK(allowed > 10 * step);
}

/* The rest is slow, and its numbers are too short for any multiplier with vectors. */
int main(int argc, char **argv)
{
    fail_allocations(use_everything, 1);
    if (argc > 1 && strcmp(argv[1], "and-the-rest") == 0) {
        fail_allocations(use_primes_and_proofs, 1);
        fail_allocations(use_a_checkpoint, 1);
        fail_allocations(use_a_prover_twice, 29);
    }
    return 0;
}
