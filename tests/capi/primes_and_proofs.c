/* Primes, which OpenSSL must accept, and proofs. */

#include "check.h"
#include <openssl/bn.h>
#include <openssl/rand.h>
#include <powm.h>
#include <string.h>

enum { BITS = 260, BYTES = (BITS + 7) / 8, COUNT = 50000 };

static int counted_random(void *calls, uint8_t *out, size_t len)
{
    ++*(int *)calls;
    /* `getentropy` refuses more. */
    return len > 256 || RAND_bytes(out, (int)len) != 1;
}

static int broken_random(void *data, uint8_t *out, size_t len)
{
    return counted_random(data, out, len) + 1;
}

static int stop_after(void *limit, double progress)
{
    return progress >= *(double *)limit;
}

static void check_prime(const uint8_t *bytes, int safe)
{
    BIGNUM *p = BN_bin2bn(bytes, BYTES, NULL);
    int is_prime = 0;

    CHECK(BN_num_bits(p) == BITS && BN_check_prime(p, NULL, NULL) == 1);
    CHECK(!safe || (BN_rshift1(p, p) && BN_check_prime(p, NULL, NULL) == 1));
    CHECK(powm_is_prime(&is_prime, bytes, BYTES, NULL) == POWM_OK && is_prime == 1);
    CHECK(powm_is_probable_prime_vartime(&is_prime, (uint8_t[]){0x07, 0xff}, 2) == POWM_OK && is_prime == 0);
    CHECK(powm_is_probable_prime_vartime(&is_prime, bytes, BYTES) == POWM_OK && is_prime == 1);
    BN_free(p);
}

static void primes(void)
{
    typedef powm_status search(uint8_t *, size_t, size_t, const powm_prime_options *);
    search *searches[] = {powm_generate_prime, powm_generate_safe_prime, powm_generate_prime_vartime,
                          powm_generate_safe_prime_vartime};
    uint8_t out[BYTES], carmichael[] = {0x02, 0x31};
    double never = 0;
    int calls = 0, is_prime = 1;
    powm_prime_options own = {counted_random, NULL, &calls, "portable"},
                       broken = {broken_random, NULL, &calls, NULL}, unknown = {NULL, NULL, NULL, "avx"},
                       cancelled = {NULL, stop_after, &never, " Auto"};

    for (int i = 0; i < 4; i++) {
        CHECK(searches[i](out, BYTES, BITS, NULL) == POWM_OK);
        check_prime(out, i % 2);
        calls = 0;
        CHECK(searches[i](out, BYTES, BITS, &own) == POWM_OK && calls > 0);
        CHECK(searches[i](out, BYTES, BITS, &broken) == POWM_ERR_NO_RANDOMNESS);
        CHECK(searches[i](out, BYTES, BITS, &cancelled) == POWM_ERR_CANCELLED);
        CHECK(searches[i](out, BYTES, BITS, &unknown) == POWM_ERR_UNKNOWN_KERNEL);
        CHECK(searches[i](out, BYTES - 1, BITS, NULL) == POWM_ERR_OUTPUT_TOO_SHORT);
        CHECK(searches[i](out, BYTES, 1, NULL) == POWM_ERR_PRIME_LENGTH);
        CHECK(searches[i](NULL, BYTES, BITS, NULL) == POWM_ERR_NULL_POINTER);
        check_prime(out, i % 2);
    }
    CHECK(powm_is_prime(&is_prime, out, BYTES, &broken) == POWM_ERR_NO_RANDOMNESS && is_prime == 0);
    is_prime = 1;
    CHECK(powm_is_prime(&is_prime, carmichael, 2, NULL) == POWM_OK && is_prime == 0);
    CHECK(powm_is_prime(NULL, carmichael, 2, NULL) == POWM_ERR_NULL_POINTER);
}

static void rsa_keys(int safe)
{
    uint8_t p[BYTES], q[BYTES], e[] = {1, 0, 1}, input = 7, out[2 * BYTES];
    powm_modulus *first, *second;
    powm_crt_key *key;

    CHECK(powm_generate_rsa_primes(p, q, BYTES - 1, 2UL * BITS, safe, NULL) == POWM_ERR_OUTPUT_TOO_SHORT);
    CHECK(powm_generate_rsa_primes(p, q, BYTES, 127, safe, NULL) == POWM_ERR_PRIME_LENGTH);
    CHECK(powm_generate_rsa_primes(p, q, BYTES, 2UL * BITS, safe, NULL) == POWM_OK &&
          memcmp(p, q, BYTES) > 0);
    check_prime(p, safe);
    check_prime(q, safe);
    CHECK(powm_modulus_new(&first, p, BYTES) == POWM_OK && powm_modulus_new(&second, q, BYTES) == POWM_OK);
    CHECK(powm_crt_key_from_primes(&key, first, second, e, 2) == POWM_ERR_UNFIT_EXPONENT && key == NULL);
    CHECK(powm_crt_key_from_primes(&key, first, second, e, sizeof e) == POWM_OK);
    /* A key checks its own result with `e`. */
    CHECK(powm_crt_key_pow(key, out, sizeof out, &input, 1) == POWM_OK);
    powm_crt_key_free(key);
    powm_modulus_free(first);
    powm_modulus_free(second);
}

/* Stops a run, and finishes it in a new prover. */
static void resume(const powm_modulus *modulus, const uint8_t *x, double limit, uint8_t *y, uint8_t *proof)
{
    powm_prover *prover;
    uint8_t *saved;
    size_t len = 0;

    CHECK(powm_prover_new_vartime(&prover, modulus, x, 1, COUNT) == POWM_OK);
    CHECK(powm_prover_run(prover, y, proof, BYTES, stop_after, &limit) == POWM_ERR_CANCELLED);
    CHECK(powm_prover_checkpoint(prover, NULL, &len) == POWM_ERR_OUTPUT_TOO_SHORT);
    CHECK((saved = malloc(len)) != NULL && powm_prover_checkpoint(prover, saved, &len) == POWM_OK);
    powm_prover_free(prover);

    CHECK(powm_prover_new_vartime(&prover, modulus, x, 1, COUNT + 1) == POWM_OK);
    CHECK(powm_prover_resume(prover, saved, len) == POWM_ERR_FOREIGN_CHECKPOINT);
    powm_prover_free(prover);

    CHECK(powm_prover_new_vartime(&prover, modulus, x, 1, COUNT) == POWM_OK);
    CHECK(powm_prover_resume(prover, saved, len - 1) == POWM_ERR_DAMAGED_CHECKPOINT);
    CHECK(powm_prover_resume(prover, saved, len) == POWM_OK);
    CHECK(powm_prover_run(prover, y, proof, BYTES, NULL, NULL) == POWM_OK);
    powm_prover_free(prover);
    free(saved);
}

static void proofs(void)
{
    uint8_t n[BYTES], x = 5, y[BYTES], proof[BYTES], expected[BYTES], again[BYTES];
    powm_modulus *modulus;

    CHECK(powm_generate_prime(n, BYTES, BITS, NULL) == POWM_OK);
    CHECK(powm_modulus_new(&modulus, n, BYTES) == POWM_OK);
    CHECK(powm_square_repeatedly(modulus, expected, BYTES, &x, 1, COUNT) == POWM_OK);
    CHECK(powm_prove_vartime(modulus, y, proof, BYTES, &x, 1, COUNT) == POWM_OK);
    CHECK(memcmp(y, expected, BYTES) == 0);
    CHECK(powm_verify_vartime(modulus, &x, 1, COUNT, y, BYTES, proof, BYTES) == POWM_OK);
    CHECK(powm_verify_vartime(modulus, &x, 1, COUNT - 1, y, BYTES, proof, BYTES) == POWM_ERR_INVALID_PROOF);
    CHECK(powm_verify_vartime(modulus, &x, 1, COUNT, NULL, 0, NULL, 0) == POWM_ERR_INVALID_PROOF);
    for (int tenths = 3; tenths < 10; tenths += 3) {
        resume(modulus, &x, tenths / 10.0, y, again);
        CHECK(memcmp(y, expected, BYTES) == 0 && memcmp(again, proof, BYTES) == 0);
    }
    CHECK(powm_prove_vartime(modulus, y, proof, BYTES, n, BYTES, COUNT) == POWM_ERR_UNPROVABLE_BASE);
    CHECK(powm_prove_vartime(modulus, y, proof, BYTES - 1, &x, 1, UINT64_MAX) == POWM_ERR_OUTPUT_TOO_SHORT);
    powm_modulus_free(modulus);

    CHECK(powm_modulus_new(&modulus, (const uint8_t *)"\x10", 1) == POWM_OK);
    CHECK(powm_prove_vartime(modulus, y, proof, BYTES, &x, 1, COUNT) == POWM_ERR_EVEN_MODULUS);
    powm_modulus_free(modulus);
}

/* The example of docs/proofs.md. */
static void seed(void)
{
    uint8_t n[16], x[16];
    powm_modulus *modulus;

    memset(n, 0xff, sizeof n);
    n[0] = 0x7f;
    CHECK(powm_modulus_new(&modulus, n, sizeof n) == POWM_OK);
    CHECK(powm_base_from_seed(modulus, x, sizeof x - 1, NULL, 0) == POWM_ERR_OUTPUT_TOO_SHORT);
    CHECK(powm_base_from_seed(modulus, x, sizeof x, (const uint8_t *)"round 7", 7) == POWM_OK);
    CHECK(memcmp(x, "\x3e\x6a\x46\x8b\xf4\x40\x72\x37\x22\xae\x74\x21\x49\xfd\x70\x28", sizeof x) == 0);
    powm_modulus_free(modulus);
}

int main(void)
{
    primes();
    rsa_keys(0);
    rsa_keys(1);
    proofs();
    seed();
    return 0;
}
