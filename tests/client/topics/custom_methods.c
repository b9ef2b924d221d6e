/* A program's own RSA_METHOD or DH_METHOD is still called. */
#include "client.h"

#include <openssl/dh.h>
#include <openssl/rsa.h>
#if !SINCE(4, 0)
#include <openssl/engine.h>
#endif

static RSA *token;
static int calls;

static int sign_in_token(int size, const unsigned char *from, unsigned char *to, RSA *rsa, int padding)
{
    calls++;
    return RSA_meth_get_priv_enc(RSA_PKCS1_OpenSSL())(size, from, to, token, padding);
}

static int own_power(BIGNUM *out, const BIGNUM *base, const BIGNUM *exponent, const BIGNUM *modulus,
                     BN_CTX *ctx, BN_MONT_CTX *montgomery)
{
    calls++;
    return BN_mod_exp_mont(out, base, exponent, modulus, ctx, montgomery);
}

static void use_and_free(const char *what, EVP_PKEY *key, unsigned outcomes)
{
    calls = 0;
    EXPECT(RSA_PRIVATE, outcomes, show_status(what, sign_and_verify(key)));
    show_status("calls", calls);
    EVP_PKEY_free(key);
}

static EVP_PKEY *with_method(RSA *rsa, const RSA_METHOD *method)
{
    EVP_PKEY *key = EVP_PKEY_new();

    CHECK(RSA_set_method(rsa, method) && EVP_PKEY_assign_RSA(key, rsa));
    return key;
}

static int own_dh_power(const DH *dh, BIGNUM *out, const BIGNUM *base, const BIGNUM *exponent,
                        const BIGNUM *p, BN_CTX *ctx, BN_MONT_CTX *montgomery)
{
    show_status("it is given a Montgomery context", montgomery != NULL);
    return BN_mod_exp_mont(out, base, exponent, p, ctx, montgomery);
}

/* powm spares a key with stock's method its Montgomery context, and leaves the flags as they were. */
static void generate_dh_keys(void)
{
    DH_METHOD *method = DH_meth_dup(DH_OpenSSL());
    DH *usual = DH_new_by_nid(NID_ffdhe2048), *own = DH_new_by_nid(NID_ffdhe2048);

    CHECK(DH_meth_set_bn_mod_exp(method, own_dh_power) && DH_set_method(own, method));
    EXPECT(DH_KEYGEN, ACCELERATED, CHECK(DH_generate_key(usual)));
    EXPECT(DH_KEYGEN, UNCOUNTED, CHECK(DH_generate_key(own)));
    printf("flags %x %x\n", DH_test_flags(usual, ~0), DH_test_flags(own, ~0));
    DH_free(usual);
    DH_free(own);
    DH_meth_free(method);
}

TOPIC(custom_methods)
{
    generate_dh_keys();

    EVP_PKEY *rsa = load("rsa.pem");
    RSA_METHOD *method = RSA_meth_dup(RSA_PKCS1_OpenSSL()), *calculator = RSA_meth_dup(RSA_PKCS1_OpenSSL());

    token = EVP_PKEY_get1_RSA(rsa);
    CHECK(RSA_meth_set_priv_enc(method, sign_in_token) && RSA_meth_set_bn_mod_exp(calculator, own_power));
    use_and_free("its own powers", with_method(RSAPrivateKey_dup(token), calculator), UNCOUNTED);
    CHECK(calls > 2);
    /* The token's own key has stock's method, and so powm's powers. */
    use_and_free("a smart card, with no private part", with_method(RSAPublicKey_dup(token), method),
                 ACCELERATED);
    CHECK(calls == 1);
    use_and_free("an audit hook, on a whole key", with_method(RSAPrivateKey_dup(token), method), ACCELERATED);
    CHECK(calls == 1);

    RSA_set_default_method(method);
    use_and_free("the default method", load("rsa.pem"), ACCELERATED);
    RSA_set_default_method(RSA_PKCS1_OpenSSL());
#if !SINCE(4, 0)
    ENGINE *engine = ENGINE_new();

    CHECK(ENGINE_set_id(engine, "token") && ENGINE_set_name(engine, "token"));
    CHECK(ENGINE_set_RSA(engine, method) && ENGINE_set_default_RSA(engine));
    use_and_free("the default engine", load("rsa.pem"), ACCELERATED);
#endif
    EVP_PKEY_free(rsa);
}
