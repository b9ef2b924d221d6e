/* RSA's schemes on ordinary keys. Equal transcripts also show that the host's random generator is used. */
#include "client.h"

#include <openssl/rsa.h>

#define TEXT(name, value) OSSL_PARAM_utf8_string(name, value, sizeof(value) - 1)

static void encryption(EVP_PKEY *key)
{
    const OSSL_PARAM oaep[] = {TEXT("pad-mode", "oaep"), TEXT("digest", "MOCK-HASH"), OSSL_PARAM_END};
    const OSSL_PARAM *const paddings[] = {oaep, NULL};

    for (size_t i = 0; i < COUNT(paddings); i++) {
        const OSSL_PARAM *right = paddings[i], *wrong = paddings[1 - i];
        struct blob sealed, opened;
        int status;

        EXPECT(RSA_PUBLIC, ACCELERATED,
               status = apply(key, EVP_PKEY_encrypt_init_ex, EVP_PKEY_encrypt, right, message, sizeof message,
                              &sealed));
        show_result("encrypt", status, &sealed);
        EXPECT(RSA_PRIVATE, ACCELERATED,
               status = apply(key, EVP_PKEY_decrypt_init_ex, EVP_PKEY_decrypt, right, sealed.data,
                              sealed.size, &opened));
        CHECK(status == 1 && opened.size == sizeof message && memcmp(opened.data, message, opened.size) == 0);
        /* From 3.2, bad PKCS #1 padding gives a made-up message derived from the key. */
        EXPECT(RSA_PRIVATE, ACCELERATED,
               status = apply(key, EVP_PKEY_decrypt_init_ex, EVP_PKEY_decrypt, wrong, sealed.data,
                              sealed.size, &opened));
        show_result("wrong padding", status, &opened);
    }
    CHECK(mock_hashes > 0);
}

static void signatures(EVP_PKEY *key)
{
    static const OSSL_PARAM paddings[][2] = {
        {TEXT("pad-mode", "pkcs1")}, {TEXT("pad-mode", "x931")}, {TEXT("pad-mode", "pss")}};

    for (size_t i = 0; i < COUNT(paddings); i++) {
        struct blob signature, recovered;

        EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign(key, paddings[i], &signature) == 1));
        show_bytes(paddings[i]->data, signature.data, signature.size);
        EXPECT(RSA_PUBLIC, ACCELERATED, show_status("verify as PKCS #1", verify(key, &signature)));
        int status = apply(key, EVP_PKEY_verify_recover_init_ex, EVP_PKEY_verify_recover, paddings[i],
                           signature.data, signature.size, &recovered);
        show_result("recover", status, &recovered);
        signature.size--;
        show_status("short signature", verify(key, &signature));
    }
}

static void encapsulation(EVP_PKEY *key)
{
    const OSSL_PARAM rsasve[] = {TEXT("operation", "RSASVE"), OSSL_PARAM_END};
    struct blob sealed = EMPTY_BLOB, secret = EMPTY_BLOB, opened;
    EVP_PKEY_CTX *ctx = context_for(key);

    CHECK(EVP_PKEY_encapsulate_init(ctx, rsasve) == 1);
    EXPECT(RSA_PUBLIC, ACCELERATED,
           CHECK(EVP_PKEY_encapsulate(ctx, sealed.data, &sealed.size, secret.data, &secret.size) == 1));
    EXPECT(RSA_PRIVATE, ACCELERATED,
           CHECK(apply(key, EVP_PKEY_decapsulate_init, EVP_PKEY_decapsulate, rsasve, sealed.data, sealed.size,
                       &opened) == 1));
    CHECK(same_bytes(&secret, &opened));
    show_bytes("encapsulate", sealed.data, sealed.size);
    EVP_PKEY_CTX_free(ctx);
}

static void composite_signature(EVP_PKEY *key)
{
#if SINCE(3, 4)
    EVP_SIGNATURE *algorithm = EVP_SIGNATURE_fetch(libctx, "RSA-SHA256", NULL);
    EVP_PKEY_CTX *ctx = context_for(key);
    struct blob out = EMPTY_BLOB;

    CHECK(EVP_PKEY_sign_message_init(ctx, algorithm, NULL) == 1);
    EXPECT(RSA_PRIVATE, ACCELERATED,
           CHECK(EVP_PKEY_sign(ctx, out.data, &out.size, message, sizeof message) == 1));
    CHECK(EVP_PKEY_verify_message_init(ctx, algorithm, NULL) == 1);
    EXPECT(RSA_PUBLIC, ACCELERATED,
           CHECK(EVP_PKEY_verify(ctx, out.data, out.size, message, sizeof message) == 1));
    show_bytes("RSA-SHA256", out.data, out.size);
    EVP_PKEY_CTX_free(ctx);
    EVP_SIGNATURE_free(algorithm);
#endif
}

TOPIC(rsa_schemes)
{
    EVP_PKEY *key = load("rsa.pem");

    encryption(key);
    signatures(key);
    encapsulation(key);
    composite_signature(key);
    /* OpenSSL renews its blinding factor every 32 decryptions. */
    for (int i = 0; i < 20; i++)
        encryption(key);
    EVP_PKEY_free(key);
}

/* Some versions reorder the last primes on import. powm's own copies of a key must not. */
static void four_primes(void)
{
    EVP_PKEY_CTX *ctx = context_named("RSA");
    EVP_PKEY *key = NULL;

    rewind_random();
    CHECK(EVP_PKEY_keygen_init(ctx) == 1 && EVP_PKEY_CTX_set_rsa_keygen_bits(ctx, 4096) == 1);
    CHECK(EVP_PKEY_CTX_set_rsa_keygen_primes(ctx, 4) == 1 && EVP_PKEY_generate(ctx, &key) == 1);
    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(key) == 1));
    show_and_free("four primes, duplicated", EVP_PKEY_dup(key));
    show_and_free("four primes", key);
    EVP_PKEY_CTX_free(ctx);
}

/* OpenSSL finds the primes, so the keys equal stock's. powm serves them afterwards. */
TOPIC(rsa_generated)
{
    static const char *const requests[][3] = {
        {"RSA", NULL, NULL},
        {"RSA", "rsa_keygen_bits", "1024"},
        {"RSA", "rsa_keygen_primes", "3"},
        {"RSA-PSS", "rsa_pss_keygen_md", "SHA256"},
    };

    for (size_t i = 0; i < COUNT(requests); i++) {
        EVP_PKEY *key = generate(context_named(requests[i][0]), requests[i][1], requests[i][2]);

        EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(key) == 1));
        if (EVP_PKEY_is_a(key, "RSA-PSS")) {
            EVP_MD_CTX *ctx = EVP_MD_CTX_new();
            show_status("forbidden digest",
                        EVP_DigestSignInit_ex(ctx, NULL, "SHA384", libctx, NULL, key, NULL));
            EVP_MD_CTX_free(ctx);
        }
        show_and_free(requests[i][0], key);
    }
    four_primes();
    show_and_free("too small", try_generate(context_named("RSA"), "rsa_keygen_bits", "256"));
    show_and_free("even exponent", try_generate(context_named("RSA"), "rsa_keygen_pubexp", "65538"));
}
