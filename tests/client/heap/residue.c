/* Searches the stack and the module's freed memory for anything made from an RSA key's primes. */
#include "rsa_parts.h"
#include "steps.h"

#include <pthread.h>

enum { STACK_WORDS = 1 << 15, MOST_SECRETS = 1 << 13 };

static EVP_PKEY *key;
static uint64_t secrets[MOST_SECRETS], stack[STACK_WORDS];
static size_t secret_count, unwiped;

/* Limbs and words of numbers are; pointers, lengths and most of a double's padding are not. */
static bool looks_random(uint64_t word)
{
    return word >> 48 != 0 && abs(__builtin_popcountll(word << 16) - 24) < 10;
}

static void count_unwiped(struct block block, bool by_powm)
{
    for (size_t i = 0; i < block.count && by_powm; i++)
        unwiped += looks_random(block.words[i]);
}

static void note_secrets(const struct blocks *blocks)
{
    secret_count = 0;
    for (const struct block *block = blocks->list; block < blocks->list + blocks->count; block++)
        for (size_t i = 0; i < block->count; i++)
            if (looks_random(block->words[i])) {
                CHECK(secret_count < MOST_SECRETS);
                secrets[secret_count++] = block->words[i];
            }
}

static void run_on_own_stack(void *(*work)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;

    memset(stack, 0, sizeof stack);
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstack(&attributes, stack, sizeof stack) == 0);
    CHECK(pthread_create(&thread, &attributes, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static size_t secrets_on_stack(void)
{
    size_t found = 0;

    for (size_t i = 0; i < STACK_WORDS; i++)
        found += looks_random(stack[i]) && holds(secrets, secret_count, stack[i]);
    return found;
}

static void *use_key(void *unused)
{
    struct blob signature;

    CHECK(sign(key, NULL, &signature) == 1);
    return NULL;
}

static void *leave_a_secret(void *unused)
{
    volatile uint64_t copies[256];

    for (size_t i = 0; i < COUNT(copies); i++)
        copies[i] = secrets[0];
    return NULL;
}

TOPIC(residue)
{
    static const char *const files[] = {"rsa.pem", "rsa3.pem", "rsa-e.pem"};

    before_free = count_unwiped;
    for (size_t i = 0; i < COUNT(files); i++) {
        size_t start = next_serial;
        struct blob zeros = {.size = 256};

        /* The tables of the modulus come first, so that all the later ones that differ are secret. */
        key = fresh(files[i]);
        EXPECT(RSA_PUBLIC, ACCELERATED, CHECK(verify(key, &zeros) == 0 && verify(key, &zeros) == 0));
        ERR_clear_error();
        struct blocks public = numbers_since(start);
        size_t first_secret = next_serial;

        /* The use that builds the tables, and one that finds them. */
        for (int use = 0; use < 2; use++) {
            EXPECT(RSA_PRIVATE, ACCELERATED, run_on_own_stack(use_key));
            struct blocks blocks = numbers_since(first_secret);
            blocks = alike(&blocks, &public, false);
            note_secrets(&blocks);
            CHECK(secret_count > 100 && secrets_on_stack() == 0);
        }
        /* The controls: both searches find what is there. */
        run_on_own_stack(leave_a_secret);
        CHECK(secrets_on_stack() > 0);
        size_t so_far = unwiped;
        count_unwiped((struct block){secrets, secret_count, 0}, true);
        CHECK(unwiped > so_far);
        unwiped = so_far;

        EVP_PKEY_free(key);
        CHECK(unwiped == 0 && numbers_since(start).count == 0);
    }
}

TOPIC(wiping_at_unload)
{
    struct rsa_parts damaged = rsa_parts(&rsa_2048, NULL);
    OSSL_PROVIDER *powm = load_powm();
    size_t start = next_serial;

    damaged.exponent[0] = plus(damaged.exponent[0], 2);
    EVP_PKEY *keys[] = {fresh("rsa.pem"), fresh("dsa.pem"), rsa_key(&damaged, IMPORTED)};
    for (int use = 0; use < MANY; use++)
        for (size_t i = 0; i < COUNT(keys); i++)
            CHECK(sign_and_verify(keys[i]) == 1);
    CHECK(numbers_since(start).count > 10);

    before_free = count_unwiped;
    CHECK(OSSL_PROVIDER_unload(powm));
    CHECK(numbers_since(start).count == 0 && unwiped == 0);
    for (size_t i = 0; i < COUNT(keys); i++) {
        EXPECT(RSA_PRIVATE, UNCOUNTED, CHECK(sign_and_verify(keys[i]) == 1));
        EVP_PKEY_free(keys[i]);
    }
}

static void count_copies(struct block block, bool by_powm)
{
    uint64_t reversed = __builtin_bswap64(secrets[0]);

    unwiped += memmem(block.words, 8 * block.count, &secrets[0], 8) != NULL ||
               memmem(block.words, 8 * block.count, &reversed, 8) != NULL;
}

/* Uses and frees the key. Nobody may free a block that still holds the named number. */
static void watch_for_copies(EVP_PKEY *watched, const char *name, enum operation operation, unsigned outcome,
                             const OSSL_PARAM *params)
{
    struct blob out;

    secrets[0] = word_of(watched, name);
    before_free = count_copies;
    EXPECT(operation, outcome,
           CHECK((operation == DH_DERIVE ? derive(watched, watched, true, &out)
                                         : sign(watched, params, &out)) == 1));
    EVP_PKEY_free(watched);
    before_free = NULL;
    CHECK(unwiped == 0);
}

/* powm reads a key's numbers, and makes a twin of a damaged key for stock's use. */
TOPIC(copies_of_keys)
{
    struct rsa_parts sound = rsa_parts(&rsa_2048, NULL), damaged = sound;
    static unsigned deterministic = 1;
    static const OSSL_PARAM rfc6979[] = {OSSL_PARAM_uint("nonce-type", &deterministic), OSSL_PARAM_END};

    damaged.exponent[0] = plus(sound.exponent[0], 2);
    /* Stock itself leaves copies of a key that wraps a legacy object. */
    for (enum route route = IMPORTED; route <= DECODED; route++) {
        watch_for_copies(rsa_key(&sound, route), "rsa-factor1", RSA_PRIVATE, ACCELERATED, NULL);
        watch_for_copies(rsa_key(&damaged, route), "rsa-factor1", RSA_PRIVATE, FAULT, NULL);
    }
    for (int import = 0; import < 2; import++) {
        EVP_PKEY *(*get)(const char *file) = import ? fresh : load;

        watch_for_copies(get("dh.pem"), "priv", DH_DERIVE, ACCELERATED, NULL);
        watch_for_copies(get("dsa.pem"), "priv", DSA_SIGN, ACCELERATED, NULL);
        if (SINCE(3, 2))
            watch_for_copies(get("dsa.pem"), "priv", DSA_SIGN, ACCELERATED, rfc6979);
    }

    /* The control. */
    before_free = count_copies;
    OPENSSL_free(OPENSSL_memdup(secrets, sizeof *secrets));
    CHECK(unwiped == 1);
}
