/* Programs that were written for OpenSSL 1.1, and what they keep in their keys. */
#include "rsa_parts.h"

#include <openssl/conf.h>
#include <openssl/dh.h>
#include <openssl/dsa.h>
#include <openssl/rsa.h>

TOPIC(low_level)
{
    EVP_PKEY *keys[] = {load("rsa.pem"), load("dsa.pem"), load("dh.pem")};
    RSA *rsa = EVP_PKEY_get1_RSA(keys[0]);
    DSA *dsa = EVP_PKEY_get1_DSA(keys[1]);
    DH *dh = EVP_PKEY_get1_DH(keys[2]);
    unsigned char out[256];
    unsigned size;

    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(RSA_sign(NID_sha256, message, sizeof message, out, &size, rsa)));
    EXPECT(RSA_PUBLIC, ACCELERATED, CHECK(RSA_verify(NID_sha256, message, sizeof message, out, size, rsa)));
    show_bytes("RSA_sign", out, size);
    rewind_random();
    EXPECT(DSA_SIGN, ACCELERATED, CHECK(DSA_sign(0, message, sizeof message, out, &size, dsa)));
    EXPECT(DSA_VERIFY, ACCELERATED, CHECK(DSA_verify(0, message, sizeof message, out, (int)size, dsa) == 1));
    show_bytes("DSA_sign", out, size);
    EXPECT(DH_DERIVE, ACCELERATED, CHECK((int)(size = DH_compute_key(out, DH_get0_pub_key(dh), dh)) > 0));
    show_bytes("DH_compute_key", out, size);

    CHECK(RSA_get_method(rsa) == RSA_PKCS1_OpenSSL() && DSA_get_method(dsa) == DSA_OpenSSL());
    printf("flags %x %x %x\n", RSA_test_flags(rsa, ~0), DSA_test_flags(dsa, ~0), DH_test_flags(dh, ~0));
    RSA_free(rsa);
    DSA_free(dsa);
    DH_free(dh);
    for (size_t i = 0; i < COUNT(keys); i++)
        EVP_PKEY_free(keys[i]);
}

/* A copy has just the parts that its original has. */
static void show_copy(const char *what, EVP_PKEY *key)
{
    EVP_PKEY *copy = key != NULL ? EVP_PKEY_dup(key) : NULL;
    OSSL_PARAM *parts = NULL;

    show_status(what, copy != NULL && EVP_PKEY_todata(copy, EVP_PKEY_KEYPAIR, &parts));
    for (const OSSL_PARAM *part = parts; part != NULL && part->key != NULL; part++)
        show_bytes(part->key, part->data, part->data_size);
    OSSL_PARAM_free(parts);
    EVP_PKEY_free(copy);
    EVP_PKEY_free(key);
}

TOPIC(partial_keys)
{
    struct rsa_parts parts = rsa_parts(&rsa_2048, NULL);
    const struct field rsa[] = {{"n", parts.n},
                                {"e", parts.e},
                                {"d", parts.d},
                                {"rsa-factor1", parts.prime[0]},
                                {"rsa-factor2", parts.prime[1]}};
    const struct field group[] = {
        {"priv", number(5)}, {"p", parts.prime[0]}, {"g", number(2)}, {"pub", number(32)}};
    struct blob signature;

    show_copy("factors alone", from_fields("RSA", EVP_PKEY_KEYPAIR, rsa, COUNT(rsa)));
    show_copy("parameters of RSA", from_fields("RSA", EVP_PKEY_KEY_PARAMETERS, rsa, 2));
    show_copy("no public value", from_fields("DH", EVP_PKEY_KEYPAIR, group, 3));
    show_copy("no DH group", from_fields("DH", EVP_PKEY_KEYPAIR, group + 3, 1));
    show_copy("no DSA group", from_fields("DSA", EVP_PKEY_KEYPAIR, group + 3, 1));

    parts.d = NULL;
    EVP_PKEY *without_d = rsa_key(&parts, LEGACY);
    EXPECT(RSA_PRIVATE, ACCELERATED | UNCOUNTED,
           show_result("CRT values without d", sign(without_d, NULL, &signature), &signature));
    RSA *object = EVP_PKEY_get1_RSA(without_d);
    EXPECT(RSA_PRIVATE, ACCELERATED,
           CHECK(RSA_private_encrypt(sizeof message, message, signature.data, object, RSA_PKCS1_PADDING) ==
                 256));
    show_bytes("the same, at the low level", signature.data, 256);
    RSA_free(object);
    show_copy("no d", without_d);
}

static void show_freed_data(void *key, void *value, CRYPTO_EX_DATA *data, int index, long number,
                            void *pointer)
{
    printf("index %d holds %s\n", index, value != NULL ? "something" : "nothing");
}

/* The indexes of a key's ex_data belong to whichever library context is the thread's default. */
BARE_TOPIC(application_data)
{
    CHECK(OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL));
    OSSL_LIB_CTX *own = OSSL_LIB_CTX_new();

    CHECK(OSSL_LIB_CTX_set0_default(own) != NULL);
    printf("index %d\n", RSA_get_ex_new_index(0, NULL, NULL, NULL, show_freed_data));
    CHECK(CONF_modules_load_file_ex(own, NULL, NULL, 0) == 1);
    EVP_PKEY *key = load("rsa.pem");
    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(key) == 1));
    EVP_PKEY_free(key);
}

BARE_TOPIC(secure_heap)
{
    CHECK(CRYPTO_secure_malloc_init(1 << 20, 16) > 0);
    /* The first key also puts the random generator there. */
    EVP_PKEY_free(generate(context_named("RSA"), "bits", "1024"));
    size_t before = CRYPTO_secure_used();
    EVP_PKEY *key = generate(context_named("RSA"), "bits", "1024");

    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(key) == 1));
    CHECK(CRYPTO_secure_used() >= before + 128);
    show_status("secure bytes", (int)(CRYPTO_secure_used() - before));
    EVP_PKEY_free(key);
    CHECK(CRYPTO_secure_used() == before);
}
