/* The edit of OpenSSL's method tables: when it is made, when it is undone, and when it is not made at all. */
#include "client.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <openssl/dh.h>
#include <openssl/dsa.h>
#include <openssl/rsa.h>

/* How many more calls succeed. A negative number stands for all. */
static int calls_allowed = -1;
static int open_pages;
/* Once this is set, any call ends the run. */
static bool is_sandboxed;

/* The module's calls come here. The C library's own do not. */
int mprotect(void *address, size_t size, int protection)
{
    bool opens = (protection & PROT_WRITE) != 0;

    CHECK(!is_sandboxed);
    CHECK(size == (size_t)sysconf(_SC_PAGESIZE) || !powm_expected() || calls_allowed < 0);
    if (opens && calls_allowed >= 0 && calls_allowed-- == 0) {
        calls_allowed = 0;
        errno = EACCES;
        return -1;
    }
    open_pages += opens ? 1 : -1;
    return (int)syscall(SYS_mprotect, address, size, protection);
}

struct callbacks {
    void *all[8];
};

static struct callbacks callbacks(void)
{
    const RSA_METHOD *rsa = RSA_PKCS1_OpenSSL();

    return (struct callbacks){{RSA_meth_get_mod_exp(rsa), RSA_meth_get_bn_mod_exp(rsa),
                               RSA_meth_get_priv_enc(rsa), RSA_meth_get_pub_dec(rsa),
                               RSA_meth_get_finish(rsa), DSA_meth_get_mod_exp(DSA_OpenSSL()),
                               DSA_meth_get_bn_mod_exp(DSA_OpenSSL()), DH_meth_get_bn_mod_exp(DH_OpenSSL())}};
}

static bool are_still(struct callbacks before)
{
    struct callbacks now = callbacks();

    return memcmp(&before, &now, sizeof now) == 0;
}

static void expect_state(OSSL_PROVIDER *powm, const char *wanted)
{
    const char *state = "";
    OSSL_PARAM request[] = {OSSL_PARAM_utf8_ptr("buildinfo", &state, 0), OSSL_PARAM_END};

    CHECK(!powm_expected() || (OSSL_PROVIDER_get_params(powm, request) && strstr(state, wanted) != NULL));
}

static void use_keys(unsigned outcomes)
{
    EVP_PKEY *rsa = load("rsa.pem"), *dsa = load("dsa.pem"), *dh = load("dh.pem");
    struct blob secret;

    EXPECT(RSA_PRIVATE, outcomes, CHECK(sign_and_verify(rsa) == 1));
    EXPECT(DSA_SIGN, outcomes, CHECK(sign_and_verify(dsa) == 1));
    EXPECT(DH_DERIVE, outcomes, show_result("secret", derive(dh, dh, true, &secret), &secret));
    EVP_PKEY_free(rsa);
    EVP_PKEY_free(dsa);
    EVP_PKEY_free(dh);
}

TOPIC(unloading)
{
    struct callbacks stocks = callbacks();
    EVP_PKEY *older = load("rsa.pem");

    CHECK(sign_and_verify(older) == 1);
    calls_allowed = 100;
    OSSL_PROVIDER *powm = load_powm();
    CHECK(open_pages == 0 && are_still(stocks) != powm_expected());
    use_keys(ACCELERATED);
    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(older) == 1));

    /* Both keep the hooks: one in the blinding object that X9.31 makes, and the other in its method. */
    static const OSSL_PARAM x931[] = {OSSL_PARAM_utf8_string("pad-mode", "x931", 4), OSSL_PARAM_END};
    struct blob signature;
    EVP_PKEY *blinded = load("rsa.pem"), *wrapped = EVP_PKEY_new();
    RSA *object = RSAPrivateKey_dup(EVP_PKEY_get0_RSA(older));
    RSA_METHOD *copy = RSA_meth_dup(RSA_PKCS1_OpenSSL());
    CHECK(RSA_set_method(object, copy) && EVP_PKEY_assign_RSA(wrapped, object));
    EXPECT(RSA_PRIVATE, ACCELERATED,
           CHECK(sign(blinded, x931, &signature) == 1 && sign_and_verify(wrapped) == 1));

    CHECK(powm == NULL || OSSL_PROVIDER_unload(powm));
    CHECK(open_pages == 0 && are_still(stocks));
    use_keys(UNCOUNTED);
    /* Stock renews a blinding factor after 32 uses. */
    for (int i = 0; i < 40; i++)
        EXPECT(RSA_PRIVATE, UNCOUNTED, CHECK(sign_and_verify(blinded) == 1 && sign_and_verify(wrapped) == 1));
    calls_allowed = -1;
    EVP_PKEY_free(wrapped);
    EVP_PKEY_free(blinded);
    EVP_PKEY_free(older);
    RSA_meth_free(copy);
}

/* The page of the DH peer check is read-only in every version, and those of the methods from 4.0. */
TOPIC(refused_edit)
{
    struct callbacks stocks = callbacks();
    bool is_inert = SINCE(4, 0);

    calls_allowed = 0;
    expect_state(load_powm(), is_inert ? "inert: the system refuses" : "kernel ");
    calls_allowed = -1;
    CHECK(open_pages == 0 && are_still(stocks) == (is_inert || !powm_expected()));
    EXPECT(DH_CHECK, UNCOUNTED, use_keys(is_inert ? UNCOUNTED : ACCELERATED));
}

BARE_TOPIC(sandboxed_exit)
{
    use_keys(ACCELERATED);
    show_status("end", 1);
    is_sandboxed = true;
    /* From 4.0, this only asks for the clean-up to be done at the exit. */
    OPENSSL_cleanup();
    exit(0);
}

static int own_calls;

static int own_power(DSA *dsa, BIGNUM *out, const BIGNUM *base, const BIGNUM *exponent, const BIGNUM *p,
                     BN_CTX *ctx, BN_MONT_CTX *montgomery)
{
    own_calls++;
    return BN_mod_exp_mont(out, base, exponent, p, ctx, montgomery);
}

TOPIC(someone_elses_callback)
{
    uintptr_t table = (uintptr_t)DSA_OpenSSL(), page = sysconf(_SC_PAGESIZE);

    /* No method is longer than 256 bytes. */
    CHECK(mprotect((char *)DSA_OpenSSL() - table % page, table % page + 256, PROT_READ | PROT_WRITE) == 0);
    CHECK(DSA_meth_set_bn_mod_exp((DSA_METHOD *)DSA_OpenSSL(), own_power));
    struct callbacks theirs = callbacks();

    expect_state(load_powm(), "inert: something else has changed a callback");
    use_keys(UNCOUNTED);
    CHECK(own_calls == 1 && are_still(theirs));
}

TOPIC(fips_asked_for_later)
{
    OSSL_PROVIDER *powm = load_powm();

    CHECK(EVP_default_properties_enable_fips(libctx, 1));
    expect_state(powm, "inert: the default properties ask for FIPS");
    CHECK(EVP_default_properties_enable_fips(libctx, 0));
    expect_state(powm, "kernel ");
    use_keys(ACCELERATED);
}

static void disagree(const char *variable, const char *value, const char *reason)
{
    struct callbacks stocks = callbacks();
    OSSL_PROVIDER *powm = load_powm();
    OSSL_LIB_CTX *first = libctx, *second = OSSL_LIB_CTX_new();

    libctx = second;
    CHECK(OSSL_PROVIDER_load(second, "default") != NULL);
    use_keys(ACCELERATED);
    setenv(variable, value, 1);
    expect_state(load_powm(), "inert: ");
    use_keys(UNCOUNTED);
    libctx = first;
    expect_state(powm, reason);
    use_keys(UNCOUNTED);
    CHECK(are_still(stocks));
}

TOPIC(a_context_asks_for_off)
{
    disagree("POWM_KERNEL", "off", "ask for different kernels");
}

TOPIC(a_context_asks_for_another_kernel)
{
    disagree("POWM_KERNEL", "portable", "ask for different kernels");
}

TOPIC(a_context_has_a_bad_setting)
{
    disagree("POWM_TABLE_CACHE", "plenty",
             "another library context of this process could not use its settings");
}
