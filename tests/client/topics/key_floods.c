/* What powm keeps for many live keys. Stock has used each key before powm loads, so all growth is powm's. */
#include "rsa_parts.h"

#include <openssl/rsa.h>

enum { PUBLIC_BUDGET = 16000000, PRIVATE_BUDGET = 64000000, LITTLE = 1 << 16 };

static unsigned char input[512] = {0, 1, 2, 3}, output[512];

static RSA *public_key(int bits, int serial, long exponent)
{
    BIGNUM *n = BN_new(), *e = BN_new();
    RSA *key = RSA_new();

    CHECK(BN_set_word(n, 2 * serial + 1) && BN_set_bit(n, bits - 1) && BN_set_word(e, exponent));
    CHECK(RSA_set0_key(key, n, e, NULL));
    return key;
}

static void verify_with_each(RSA **keys, int count, int uses)
{
    for (int i = 0; i < count * uses; i++)
        CHECK(RSA_public_decrypt(RSA_size(keys[i % count]), input, output, keys[i % count], RSA_NO_PADDING) >
              0);
}

/* After its first use a small key gains only if kept, and must be used often to push another out. */
static void join_a_full_cache(void)
{
    RSA *key = public_key(1024, 0, RSA_F4);
    uint64_t accelerated = tally(RSA_PUBLIC).by_outcome[0];

    EXPECT(RSA_PUBLIC, ACCELERATED | NOT_FASTER, verify_with_each(&key, 1, 60));
    CHECK(tally(RSA_PUBLIC).by_outcome[0] <= accelerated + 1);
    verify_with_each(&key, 1, 20);
    EXPECT(RSA_PUBLIC, ACCELERATED, verify_with_each(&key, 1, 1));
    RSA_free(key);
}

TOPIC(public_key_flood)
{
    enum { KEYS = 8000 };
    static RSA *keys[KEYS];
    /* A kernel that is named also takes on the exponent 3, which is quicker. */
    bool is_automatic = getenv("POWM_KERNEL") == NULL;

    for (int i = 0; i < KEYS; i++)
        keys[i] = public_key(4096, i, is_automatic ? RSA_F4 : 3);
    verify_with_each(keys, KEYS, 1);
    load_powm();
    size_t start = heap_in_use();

    EXPECT(RSA_PUBLIC, ACCELERATED, verify_with_each(keys, KEYS, 1));
    CHECK(heap_in_use() < start + LITTLE);
    EXPECT(RSA_PUBLIC, ACCELERATED, verify_with_each(keys, KEYS, 2));
    if (is_automatic)
        join_a_full_cache();
    CHECK(heap_in_use() > start + PUBLIC_BUDGET / 4 && heap_in_use() < start + PUBLIC_BUDGET + LITTLE);
    for (int i = 0; i < KEYS; i++)
        RSA_free(keys[i]);
    CHECK(heap_in_use() < start);
}

static void sign_with_each(RSA **keys, int count)
{
    for (int i = 0; i < count; i++)
        CHECK(RSA_private_encrypt(RSA_size(keys[i]), input, output, keys[i], RSA_NO_PADDING) > 0);
}

/* These are enough keys only for the multiplier that keeps the most. */
TOPIC(private_key_flood)
{
    enum { KEYS = 2600 };
    static RSA *keys[KEYS];
    EVP_PKEY *file = load("rsa.pem");

    for (int i = 0; i < KEYS; i++) {
        CHECK(keys[i] = RSAPrivateKey_dup(EVP_PKEY_get0_RSA(file)));
        RSA_blinding_off(keys[i]);
    }
    verify_with_each(keys, KEYS, 1);
    load_powm();
    size_t start = heap_in_use();

    EXPECT(RSA_PRIVATE, ACCELERATED, sign_with_each(keys, KEYS));
    size_t full = heap_in_use();
    CHECK(full > start + PRIVATE_BUDGET - PRIVATE_BUDGET / 10 && full < start + PRIVATE_BUDGET + LITTLE);

    /* The moduli of those keys have taken nothing from the public ones. */
    verify_with_each(keys, 1000, 2);
    CHECK(heap_in_use() > full + PUBLIC_BUDGET - PUBLIC_BUDGET / 10);
    for (int i = 0; i < KEYS; i++)
        RSA_free(keys[i]);
    CHECK(heap_in_use() < start);
    EVP_PKEY_free(file);
}
