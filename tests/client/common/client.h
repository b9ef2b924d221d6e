/*
 * `client TOPIC` prints a transcript that must be the same with and without powm. It runs in a
 * directory of keys, and reports on stderr and by its exit status whatever it can judge alone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/bn.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

#define SINCE(major, minor) (OPENSSL_VERSION_MAJOR * 100 + OPENSSL_VERSION_MINOR >= (major)*100 + (minor))
#define COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))

/* main.c */

/* Defines the function that `client NAME` runs. The default and the mock provider are loaded first. */
#define TOPIC(name) void topic_##name(void)
/* The same for a topic that must be the first to touch OpenSSL. */
#define BARE_TOPIC(name) void bare_topic_##name(void)

/* Where keys and operations are made: NULL, unless a topic sets it. */
extern OSSL_LIB_CTX *libctx;
/* For a topic whose config does not load powm. In the run on stock it does nothing, and gives NULL. */
OSSL_PROVIDER *load_powm(void);

/* transcript.c */

/* Room for any result, even from a key past OpenSSL's limits. */
struct blob {
    size_t size;
    unsigned char data[2304];
};
#define EMPTY_BLOB ((struct blob){.size = sizeof((struct blob *)0)->data})

/* Ends the run unless the condition holds. */
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

/* Each prints one line, which ends with the whole error queue, and empties the queue. */
void show_status(const char *what, int status);
void show_bytes(const char *what, const void *data, size_t size);
void show_result(const char *what, int status, const struct blob *result);

bool same_bytes(const struct blob *a, const struct blob *b);

/* counters.c */

enum operation { RSA_PRIVATE, RSA_PUBLIC, DSA_SIGN, DSA_VERIFY, DH_KEYGEN, DH_DERIVE, DH_CHECK, TABLE_BUILD };
enum { OUTCOMES = 8 };
enum outcome {
    ACCELERATED = 1 << 0,
    UNSUPPORTED = 1 << 1,
    NOT_FASTER = 1 << 2,
    FAULT = 1 << 3,
    UNCOUNTED = 1 << OUTCOMES,
    /* For bad input, which OpenSSL may refuse before powm sees it. Leaves out powm's own failures. */
    ANY_ORDERLY = ACCELERATED | UNSUPPORTED | NOT_FASTER | FAULT | UNCOUNTED,
};

struct tally {
    uint64_t by_outcome[OUTCOMES];
};

/* Runs the statement. If powm should be active, it may count only these outcomes for the operation. */
#define EXPECT(operation, outcomes, ...)                                                                     \
    do {                                                                                                     \
        struct tally before = tally(operation);                                                              \
        __VA_ARGS__;                                                                                         \
        check_outcomes(__FILE__, __LINE__, operation, outcomes, &before);                                    \
    } while (0)

struct tally tally(enum operation operation);
/* How many times it has been counted, whatever the outcome. */
uint64_t times_counted(enum operation operation);
void check_outcomes(const char *file, int line, enum operation operation, unsigned allowed,
                    const struct tally *before);
bool powm_expected(void);
/* What powm does with a sound key of this size. */
unsigned outcome_at(int modulus_bits);
/* The same for the first public operations of an RSA key. */
unsigned public_outcome_at(int modulus_bits, int exponent_bits);
/* The bytes that the C library has given out, to anyone. */
size_t heap_in_use(void);

/* mock.c */

/* The first only lets OSSL_PROVIDER_load find it. The second also makes it the random generator. */
void offer_mock(void);
OSSL_PROVIDER *load_mock(void);
/* Restarts this thread's random numbers, so that a difference in one step does not spread. */
void rewind_random(void);
/* While set, every random number is 1. */
extern bool random_is_one;
/* How often this thread has asked for random bytes, as stock does for a new blinding factor. */
extern _Thread_local int random_draws;
extern int mock_hashes;

/* numbers.c */

enum form {
    BELOW, /* 2^bits - offset: nearly all ones */
    ABOVE, /* 2^(bits-1) + offset: nearly all zeros */
    MIXED, /* 3^(bits+salt) mod 2^bits with the top two bits set, + offset: no pattern */
};
struct recipe {
    enum form form;
    int bits;
    unsigned offset;
};

/* These numbers live until the process ends, and are never changed once made. */
BIGNUM *number(long value);
BIGNUM *from_recipe(struct recipe recipe, int salt);
BIGNUM *plus(const BIGNUM *a, long b);
BIGNUM *sum(const BIGNUM *a, const BIGNUM *b);
BIGNUM *product(const BIGNUM *a, const BIGNUM *b);
BIGNUM *quotient(const BIGNUM *a, const BIGNUM *b);
BIGNUM *residue(const BIGNUM *a, const BIGNUM *modulus);
BIGNUM *inverse(const BIGNUM *a, const BIGNUM *modulus);
BIGNUM *power(const BIGNUM *base, const BIGNUM *exponent, const BIGNUM *modulus);
BIGNUM *key_number(const EVP_PKEY *key, const char *name);

/* keys.c */

struct field {
    const char *name;
    const BIGNUM *value; /* NULL leaves the field out */
};

EVP_PKEY_CTX *context_for(EVP_PKEY *key);
EVP_PKEY_CTX *context_named(const char *type);
/* Reads a private key, or parameters from a `.params` file. */
EVP_PKEY *load(const char *file);
/* NULL if OpenSSL refuses the fields. */
EVP_PKEY *from_fields(const char *type, int selection, const struct field *fields, size_t count);
EVP_PKEY *imported(EVP_PKEY *key, int selection);
/* A copy that wraps an RSA, DSA or DH object, as programs written for OpenSSL 1.1 make. */
EVP_PKEY *legacy(EVP_PKEY *key);
/* Frees the context. The option's name may be NULL. */
EVP_PKEY *try_generate(EVP_PKEY_CTX *ctx, const char *option, const char *value);
EVP_PKEY *generate(EVP_PKEY_CTX *ctx, const char *option, const char *value);
/* Shows every part of the key as text, and frees it. */
void show_and_free(const char *what, EVP_PKEY *key);
void show_encodings(EVP_PKEY *key, int parts_present);

/* operations.c: each returns OpenSSL's status, which is 1 for success. */

extern const unsigned char message[32];
typedef int start_fn(EVP_PKEY_CTX *ctx, const OSSL_PARAM *params);
typedef int step_fn(EVP_PKEY_CTX *ctx, unsigned char *out, size_t *out_size, const unsigned char *in,
                    size_t in_size);

/* One EVP_PKEY operation on a context of its own. */
int apply(EVP_PKEY *key, start_fn *start, step_fn *step, const OSSL_PARAM *params, const void *in,
          size_t size, struct blob *out);
int sign(EVP_PKEY *key, const OSSL_PARAM *params, struct blob *signature);
int verify(EVP_PKEY *key, const struct blob *signature);
int sign_and_verify(EVP_PKEY *key);
int derive(EVP_PKEY *key, EVP_PKEY *peer, bool check_peer, struct blob *secret);
