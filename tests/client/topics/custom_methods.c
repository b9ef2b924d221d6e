/* A program's own RSA_METHOD is still called. */
#include "client.h"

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

TOPIC(custom_methods)
{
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
