/* DSA's ways to sign, with random and with RFC 6979 nonces. */
#include "client.h"

#if SINCE(3, 2)
static unsigned nonce_types[] = {0, 1};
static const OSSL_PARAM random_nonce[] = {OSSL_PARAM_uint("nonce-type", &nonce_types[0]), OSSL_PARAM_END};
static const OSSL_PARAM rfc6979[] = {OSSL_PARAM_uint("nonce-type", &nonce_types[1]), OSSL_PARAM_END};

static void sign_on(EVP_PKEY_CTX *ctx, const unsigned char input[32], const char *what, unsigned outcomes)
{
    struct blob out = EMPTY_BLOB;

    EXPECT(DSA_SIGN, outcomes, show_result(what, EVP_PKEY_sign(ctx, out.data, &out.size, input, 32), &out));
}

static void nonce_type_set_after_the_data(EVP_PKEY *key, const struct blob *expected)
{
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    EVP_PKEY_CTX *ctx;
    struct blob out = EMPTY_BLOB;

    CHECK(EVP_DigestSignInit_ex(hash, &ctx, "SHA256", libctx, NULL, key, NULL) == 1);
    CHECK(EVP_DigestSignUpdate(hash, message, sizeof message) && EVP_PKEY_CTX_set_params(ctx, rfc6979));
    CHECK(EVP_DigestSignFinal(hash, out.data, &out.size) == 1 && same_bytes(&out, expected));
    EVP_MD_CTX_free(hash);
}

static void nonce_type_changed_on_one_context(EVP_PKEY *key)
{
    EVP_PKEY_CTX *ctx = context_for(key);

    CHECK(EVP_PKEY_sign_init_ex(ctx, rfc6979) == 1);
    sign_on(ctx, message, "RFC 6979 with no digest named", ACCELERATED | UNCOUNTED);
    CHECK(EVP_PKEY_CTX_set_signature_md(ctx, EVP_sha256()) == 1);
    sign_on(ctx, message, "RFC 6979 of a digest", ACCELERATED);
    CHECK(EVP_PKEY_CTX_set_params(ctx, random_nonce));
    sign_on(ctx, message, "a random nonce again", ACCELERATED);
    EVP_PKEY_CTX_free(ctx);
}

static void composite_signature(EVP_PKEY *key, const struct blob *expected)
{
#if SINCE(3, 4)
    EVP_SIGNATURE *algorithm = EVP_SIGNATURE_fetch(libctx, "DSA-SHA256", NULL);
    EVP_PKEY_CTX *ctx = context_for(key);
    struct blob out = EMPTY_BLOB;

    CHECK(EVP_PKEY_sign_message_init(ctx, algorithm, rfc6979) == 1);
    CHECK(EVP_PKEY_sign_message_update(ctx, message, sizeof message) == 1);
    CHECK(EVP_PKEY_sign_message_final(ctx, out.data, &out.size) == 1 && same_bytes(&out, expected));
    CHECK(EVP_PKEY_sign_message_init(ctx, algorithm, rfc6979) == 1);
    sign_on(ctx, message, "DSA-SHA256, RFC 6979", ACCELERATED);
    CHECK(EVP_PKEY_sign_message_init(ctx, algorithm, NULL) == 1);
    sign_on(ctx, message, "DSA-SHA256", ACCELERATED);
    EVP_PKEY_CTX_free(ctx);
    EVP_SIGNATURE_free(algorithm);
#endif
}
#endif

TOPIC(dsa_nonces)
{
    EVP_PKEY *key = load("dsa.pem"), *fresh;
    struct blob signature;

    EXPECT(DSA_SIGN, UNCOUNTED, fresh = generate(context_for(key), NULL, NULL));
    EXPECT(DSA_SIGN, ACCELERATED, CHECK(sign(fresh, NULL, &signature) == 1));
    show_bytes("random nonce", signature.data, signature.size);
    EXPECT(DSA_VERIFY, ACCELERATED, CHECK(verify(fresh, &signature) == 1));
    EXPECT(DSA_VERIFY, ACCELERATED, show_status("another key", verify(key, &signature)));
    show_and_free("generated key", fresh);
#if SINCE(3, 2)
    EXPECT(DSA_SIGN, ACCELERATED, CHECK(sign(key, rfc6979, &signature) == 1));
    EXPECT(DSA_VERIFY, ACCELERATED, CHECK(verify(key, &signature) == 1));
    show_bytes("RFC 6979", signature.data, signature.size);
    nonce_type_set_after_the_data(key, &signature);
    nonce_type_changed_on_one_context(key);
    composite_signature(key, &signature);
#endif
    EVP_PKEY_free(key);
}
