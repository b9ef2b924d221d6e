/* RSA_private_encrypt and RSA_public_decrypt, whose usual calls powm serves without stock's functions. */
#include "rsa_parts.h"

#include <openssl/rsa.h>

typedef int call_fn(int size, const unsigned char *from, unsigned char *to, RSA *key, int padding);

static RSA *object(const struct rsa_parts *parts)
{
    EVP_PKEY *key = rsa_key(parts, LEGACY);
    RSA *rsa = EVP_PKEY_get1_RSA(key);

    EVP_PKEY_free(key);
    return rsa;
}

/* Shows the status, the errors and the whole buffer, after a call in place and after one that is not. */
static struct blob show_call(call_fn *call, RSA *key, const struct blob *in, int padding, unsigned outcomes)
{
    enum operation operation = call == RSA_private_encrypt ? RSA_PRIVATE : RSA_PUBLIC;
    struct blob out = *in;
    int status;

    for (int is_apart = 0; is_apart < 2; is_apart++) {
        uint64_t before = times_counted(operation);

        if (is_apart)
            memset(out.data, 0xa5, sizeof out.data);
        /* An earlier error must stay. */
        ERR_raise(ERR_LIB_USER, 1);
        rewind_random();
        EXPECT(operation, outcomes | UNCOUNTED,
               status = call((int)in->size, is_apart ? in->data : out.data, out.data, key, padding));
        uint64_t times = times_counted(operation) - before;
        CHECK(!powm_expected() || times == 1 || (times == 0 && status < 0));
        show_status(operation == RSA_PRIVATE ? "sign" : "recover", status);
        show_bytes("buffer", out.data, sizeof out.data);
    }
    out.size = status > 0 ? status : 0;
    return out;
}

static struct blob bytes_of(const BIGNUM *value, int size)
{
    struct blob blob = {.size = size};

    CHECK(BN_bn2binpad(value, blob.data, size) == size);
    return blob;
}

static const int paddings[] = {RSA_PKCS1_PADDING, RSA_NO_PADDING, RSA_X931_PADDING, RSA_PKCS1_OAEP_PADDING};

static void show_calls(const struct rsa_parts *parts, unsigned outcomes)
{
    RSA *key = object(parts);
    int size = RSA_size(key), flags = RSA_test_flags(key, ~0);
    const BIGNUM *n = parts->n, *p = parts->prime[0];
    const struct blob inputs[] = {
        bytes_of(number(0), 0),        bytes_of(number(7), 1),    bytes_of(number(7), 32),
        bytes_of(p, size - 11),        bytes_of(p, size - 10),    bytes_of(p, size - 1),
        bytes_of(number(0), size),     bytes_of(number(1), size), bytes_of(p, size),
        bytes_of(plus(n, -1), size),   bytes_of(n, size),         bytes_of(plus(n, 1), size),
        bytes_of(number(7), size + 1),
    };
    unsigned public = ACCELERATED | NOT_FASTER | (outcomes & UNSUPPORTED);

    for (size_t i = 0; i < COUNT(inputs); i++)
        for (size_t j = 0; j < COUNT(paddings); j++) {
            printf("input %zu, padding %d\n", i, paddings[j]);
            show_call(RSA_public_decrypt, key, &inputs[i], paddings[j], public);
            struct blob signature = show_call(RSA_private_encrypt, key, &inputs[i], paddings[j], outcomes);
            for (size_t k = 0; k < COUNT(paddings) && signature.size > 0; k++)
                show_call(RSA_public_decrypt, key, &signature, paddings[k], public);
        }
    CHECK(RSA_test_flags(key, ~0) == flags);
    RSA_free(key);
}

TOPIC(rsa_calls)
{
    static const struct rsa_shape rsa_1031 = {1031, {{MIXED, 516, 326}, {MIXED, 515, 58}}};
    struct rsa_parts parts[] = {rsa_parts(&rsa_2048, NULL), rsa_parts(&rsa_2048, number(3)),
                                rsa_parts(&rsa_three_primes, number(65543)), rsa_parts(&rsa_1031, NULL)};

    for (size_t i = 0; i < COUNT(parts); i++)
        show_calls(&parts[i], ACCELERATED);
    puts("== a damaged key");
    parts[3].exponent[0] = plus(parts[3].exponent[0], 2);
    show_calls(&parts[3], ACCELERATED | FAULT);
}

static void show_recovery(int bits, const BIGNUM *e, unsigned outcomes)
{
    const struct rsa_parts parts = {.n = from_recipe((struct recipe){BELOW, bits, 1}, 0), .e = e};
    struct blob signature = bytes_of(number(7), (bits + 7) / 8);
    RSA *key = object(&parts);

    printf("== %d bits, and an exponent of %d\n", bits, BN_num_bits(e));
    show_call(RSA_public_decrypt, key, &signature, RSA_NO_PADDING, outcomes);
    RSA_free(key);
}

TOPIC(rsa_verification_limits)
{
    const BIGNUM *n = from_recipe((struct recipe){BELOW, 2048, 1}, 0);
    const BIGNUM *longest = from_recipe((struct recipe){BELOW, 64, 1}, 0);

    show_recovery(16384, number(RSA_F4), ACCELERATED);
    show_recovery(16385, number(RSA_F4), UNCOUNTED);
    show_recovery(3073, longest, ACCELERATED);
    show_recovery(3073, plus(longest, 2), UNCOUNTED);
    show_recovery(3072, plus(longest, 2), ACCELERATED);
    show_recovery(2048, plus(n, -1), ACCELERATED);
    show_recovery(2048, n, UNCOUNTED);
    for (long e = 0; e < 3; e++)
        show_recovery(2048, number(e), ACCELERATED);
}

static bool powm_blinds(void)
{
    return powm_expected() && !SINCE(4, 2);
}

/* Stock draws from the host's generator at a key's first signature, and powm never does. */
static void expect_blinding(bool is_powms, RSA *key, int padding)
{
    struct blob in = bytes_of(number(7), padding == RSA_NO_PADDING ? RSA_size(key) : 32), out;

    random_draws = 0;
    EXPECT(RSA_PRIVATE, ACCELERATED,
           CHECK(RSA_private_encrypt((int)in.size, in.data, out.data, key, padding) == RSA_size(key)));
    CHECK((random_draws == 0) == (is_powms && powm_blinds()));
    show_bytes("signature", out.data, RSA_size(key));
    RSA_free(key);
}

TOPIC(who_blinds)
{
    static const struct rsa_shape short_prime = {2048, {{BELOW, 64, 59}, {MIXED, 1984, 3650}}};
    static const OSSL_PARAM unsalted_pss[] = {OSSL_PARAM_utf8_string("pad-mode", "pss", 3),
                                              OSSL_PARAM_utf8_string("saltlen", "0", 1), OSSL_PARAM_END};
    struct rsa_parts usual = rsa_parts(&rsa_2048, NULL), unusual = rsa_parts(&rsa_2048, number(65543));
    struct rsa_parts too_long = rsa_parts(&rsa_2048, number(3L * 65537));
    struct rsa_parts too_dense = rsa_parts(&rsa_2048, number(131071));
    struct rsa_parts lopsided = rsa_parts(&short_prime, NULL);

    expect_blinding(true, object(&usual), RSA_PKCS1_PADDING);
    expect_blinding(true, object(&usual), RSA_NO_PADDING);
    expect_blinding(true, object(&unusual), RSA_PKCS1_PADDING);
    expect_blinding(false, object(&usual), RSA_X931_PADDING);
    expect_blinding(false, object(&too_long), RSA_PKCS1_PADDING);
    expect_blinding(false, object(&too_dense), RSA_PKCS1_PADDING);
    expect_blinding(false, object(&lopsided), RSA_PKCS1_PADDING);
    RSA *flagged = object(&usual);
    RSA_set_flags(flagged, RSA_FLAG_EXT_PKEY);
    expect_blinding(false, flagged, RSA_PKCS1_PADDING);

    /* As `openssl speed` and a TLS server sign. */
    for (enum route route = 0; route < ROUTES; route++) {
        EVP_PKEY *keys[] = {rsa_key(&usual, route), rsa_key(&usual, route)};
        struct blob signature;

        for (size_t i = 0; i < COUNT(keys); i++) {
            random_draws = 0;
            CHECK(sign(keys[i], i == 0 ? NULL : unsalted_pss, &signature) == 1);
            CHECK((random_draws == 0) == powm_blinds());
            EVP_PKEY_free(keys[i]);
        }
    }
}
