/* Powers in GMP, which keeps nothing between them. */

#include "peer.h"
#include <gmp.h>
#include <stdlib.h>
#include <sys/random.h>

struct task {
    mpz_t result, numbers[];
};

const char *version(void)
{
    return gmp_version;
}

struct task *load(const uint8_t *numbers, size_t bytes, size_t count)
{
    struct task *task = malloc(sizeof *task + count * sizeof(mpz_t));

    if (task == NULL)
        return NULL;
    mpz_init(task->result);
    for (size_t i = 0; i < count; i++) {
        mpz_init(task->numbers[i]);
        mpz_import(task->numbers[i], bytes, 1, 1, 0, 0, numbers + i * bytes);
    }
    return task;
}

int answer(const struct task *task, uint8_t *out, size_t bytes)
{
    size_t length = (mpz_sizeinbase(task->result, 2) + 7) / 8;

    return length <= bytes && mpz_export(out + bytes - length, NULL, 1, 1, 0, 0, task->result) != NULL;
}

int power(struct task *task, size_t i)
{
    mpz_powm(task->result, task->numbers[BASE], task->numbers[EXPONENTS + i], task->numbers[MODULUS]);
    return 1;
}

int secret_power(struct task *task, size_t i)
{
    mpz_powm_sec(task->result, task->numbers[BASE], task->numbers[EXPONENTS + i], task->numbers[MODULUS]);
    return 1;
}

/* Only the two primes of a key. */
int rsa_key(struct task *task, size_t bits)
{
    uint8_t start[256];

    for (int i = 0; i < 2; i++) {
        if (bits / 16 > sizeof start || getentropy(start, bits / 16) != 0)
            return 0;
        start[0] |= 0xc0;
        mpz_import(task->result, bits / 16, 1, 1, 0, 0, start);
        mpz_nextprime(task->result, task->result);
    }
    return 1;
}

/* Tests the modulus. A Baillie-PSW test stands for the first 24 of the rounds that GMP is asked for. */
int test_prime(struct task *task, size_t rounds)
{
    return mpz_probab_prime_p(task->numbers[MODULUS], 24 + (int)rounds) != 0;
}
