/* Powers and squarings in OpenSSL. Each power makes its own Montgomery context, until `prepare`. */

#include "peer.h"
#include <openssl/bn.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <stdlib.h>

struct task {
    BN_CTX *scratch;
    BN_MONT_CTX *montgomery;
    BIGNUM *result, *numbers[];
};

const char *version(void)
{
    return OpenSSL_version(OPENSSL_VERSION_STRING);
}

struct task *load(const uint8_t *numbers, size_t bytes, size_t count)
{
    struct task *task = calloc(1, sizeof *task + count * sizeof(BIGNUM *));
    int ok = task != NULL && (task->scratch = BN_CTX_new()) != NULL && (task->result = BN_new()) != NULL;

    for (size_t i = 0; ok && i < count; i++)
        ok = (task->numbers[i] = BN_bin2bn(numbers + i * bytes, (int)bytes, NULL)) != NULL;
    return ok ? task : NULL; /* NOLINT(clang-analyzer-unix.Malloc): a failure ends the process. */
}

int answer(const struct task *task, uint8_t *out, size_t bytes)
{
    return BN_bn2binpad(task->result, out, (int)bytes) >= 0;
}

int prepare(struct task *task, size_t unused)
{
    (void)unused;
    return (task->montgomery = BN_MONT_CTX_new()) != NULL &&
           BN_MONT_CTX_set(task->montgomery, task->numbers[MODULUS], task->scratch);
}

int power(struct task *task, size_t i)
{
    return BN_mod_exp_mont(task->result, task->numbers[BASE], task->numbers[EXPONENTS + i],
                           task->numbers[MODULUS], task->scratch, task->montgomery);
}

int secret_power(struct task *task, size_t i)
{
    return BN_mod_exp_mont_consttime(task->result, task->numbers[BASE], task->numbers[EXPONENTS + i],
                                     task->numbers[MODULUS], task->scratch, task->montgomery);
}

/* Needs `prepare`. Given one number twice, OpenSSL's multiplication runs its dedicated square. */
int square(struct task *task, size_t count)
{
    BIGNUM *x = task->result;
    int ok = BN_to_montgomery(x, task->numbers[BASE], task->montgomery, task->scratch);

    while (ok && count-- > 0)
        ok = BN_mod_mul_montgomery(x, x, x, task->montgomery, task->scratch);
    return ok && BN_from_montgomery(x, x, task->montgomery, task->scratch);
}

/* The flag selects the routine without branches, as for a secret in a key. */
int secret_inverse(struct task *task, size_t unused)
{
    (void)unused;
    BN_set_flags(task->numbers[BASE], BN_FLG_CONSTTIME);
    return BN_mod_inverse(task->result, task->numbers[BASE], task->numbers[MODULUS], task->scratch) != NULL;
}

int rsa_key(struct task *unused, size_t bits)
{
    EVP_PKEY *key = EVP_RSA_gen(bits);

    (void)unused;
    EVP_PKEY_free(key);
    return key != NULL;
}

int safe_prime(struct task *task, size_t bits)
{
    return BN_generate_prime_ex(task->result, (int)bits, 1, NULL, NULL, NULL);
}

/* Stage 0 is a candidate that has passed the sieve. */
static int count_down(int stage, int unused, BN_GENCB *callback)
{
    long *left = BN_GENCB_get_arg(callback);

    (void)unused;
    return stage != 0 || --*left >= 0;
}

/* Searches as `openssl dhparam 2048` does, until it has tested so many candidates. */
int dh_candidates(struct task *task, size_t count)
{
    long left = (long)count;
    BN_GENCB *callback = BN_GENCB_new();
    BIGNUM *step = NULL, *residue = NULL;
    int ok = callback != NULL && BN_dec2bn(&step, "24") && BN_dec2bn(&residue, "23");

    if (ok)
        BN_GENCB_set(callback, count_down, &left);
    while (ok && left >= 0)
        ok = BN_generate_prime_ex(task->result, 2048, 1, step, residue, callback) || left < 0;
    BN_GENCB_free(callback);
    BN_free(step);
    BN_free(residue);
    return ok;
}

/* Tests the modulus, with 64 rounds up to 2048 bits. */
int test_prime(struct task *task, size_t rounds)
{
    return rounds == 64 && BN_check_prime(task->numbers[MODULUS], task->scratch, NULL) == 1;
}
