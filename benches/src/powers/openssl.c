/* Powers and squarings in OpenSSL. Each power makes its own Montgomery context, until `prepare`. */

#include "peer.h"
#include <openssl/bn.h>
#include <openssl/crypto.h>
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
