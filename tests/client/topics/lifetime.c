/* Private library contexts, unloading, and keys that outlive their provider. */
#include "client.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <openssl/rsa.h>

static void unload(OSSL_PROVIDER *provider)
{
    CHECK(provider == NULL || OSSL_PROVIDER_unload(provider));
}

/* A PSS salt and a DSA nonce show whose random generator is used. */
static void show_signature(const char *file, enum operation operation)
{
    EVP_PKEY *key = load(file);
    struct blob signature;

    EXPECT(operation, ACCELERATED, CHECK(sign(key, NULL, &signature) == 1));
    show_bytes(file, signature.data, signature.size);
    EVP_PKEY_free(key);
}

static void use_both(EVP_PKEY *a, EVP_PKEY *b, unsigned outcomes)
{
    EXPECT(RSA_PRIVATE, outcomes, CHECK(sign_and_verify(a) == 1 && sign_and_verify(b) == 1));
}

static void use_private_context(bool powm_first, bool key_outlives_context)
{
    libctx = OSSL_LIB_CTX_new();
    OSSL_PROVIDER *powm = powm_first ? load_powm() : NULL, *stock = OSSL_PROVIDER_load(libctx, "default");
    if (!powm_first)
        powm = load_powm();
    OSSL_PROVIDER *mock = load_mock();

    EVP_PKEY *file = load("rsa.pem"), *key = imported(file, EVP_PKEY_KEYPAIR);
    use_both(file, key, ACCELERATED);
    show_signature("pss.pem", RSA_PRIVATE);
    show_signature("dsa.pem", DSA_SIGN);

    RSA *escaped = EVP_PKEY_get1_RSA(key);
    struct blob out;

    unload(powm);
    use_both(file, key, UNCOUNTED);
    powm = load_powm();
    use_both(file, key, ACCELERATED);
    unload(powm);

    CHECK(RSA_private_encrypt(sizeof message, message, out.data, escaped, RSA_PKCS1_PADDING) == 256);
    EVP_PKEY_free(file);
    if (!key_outlives_context)
        EVP_PKEY_free(key);
    unload(mock);
    unload(stock);
    OSSL_LIB_CTX_free(libctx);
    if (key_outlives_context)
        EVP_PKEY_free(key);
    RSA_free(escaped);
}

BARE_TOPIC(private_contexts)
{
    use_private_context(true, false);
    use_private_context(false, false);
    /* Stock 4.1 crashes on a key that outlives its context. */
    use_private_context(true, !SINCE(4, 1));
    use_private_context(false, !SINCE(4, 1));
}

/* Tells the test to look at this process, and waits until it has. */
static void pause_for_status(void)
{
    CHECK(puts("paused") >= 0 && getchar() == '\n');
}

TOPIC(pauses)
{
    OSSL_PROVIDER *powm = load_powm();
    pid_t child = fork();

    if (child == 0) {
        CHECK(EVP_default_properties_enable_fips(libctx, 1));
        pause_for_status();
        _Exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
    unload(powm);
    pause_for_status();
    load_powm();
    pause_for_status();
}

static EVP_PKEY *last_key;

static void free_last_key(void)
{
    EVP_PKEY_free(last_key);
}

BARE_TOPIC(free_after_cleanup)
{
    /* Registered before OpenSSL's own handler, so it runs after it. */
    CHECK(atexit(free_last_key) == 0);
    last_key = load("rsa.pem");
    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(last_key) == 1));
}

/* A second libcrypto reads the same config, and so loads the same module. powm serves only the first. */
BARE_TOPIC(second_libcrypto)
{
#define OTHER(function) ((__typeof__(function) *)dlsym(library, #function))
    EVP_PKEY *key = load("rsa.pem");
    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(key) == 1));

    void *library = dlopen("./other-libcrypto.so", RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    CHECK(library != NULL);
    EVP_PKEY *other_key = OTHER(EVP_PKEY_Q_keygen)(NULL, NULL, "RSA", (size_t)1024);
    EVP_PKEY_CTX *ctx = OTHER(EVP_PKEY_CTX_new_from_pkey)(NULL, other_key, NULL);
    struct blob out = EMPTY_BLOB;

    CHECK(OTHER(OSSL_PROVIDER_available)(NULL, "powm") == powm_expected());
    CHECK(OTHER(EVP_PKEY_sign_init)(ctx) == 1);
    EXPECT(RSA_PRIVATE, UNCOUNTED,
           CHECK(OTHER(EVP_PKEY_sign)(ctx, out.data, &out.size, message, sizeof message) == 1));
    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(sign_and_verify(key) == 1));

    /* Though it is inert there, powm must not leave a context without algorithms. */
    OSSL_LIB_CTX *context = OTHER(OSSL_LIB_CTX_new)();
    CHECK(OTHER(OSSL_PROVIDER_set_default_search_path)(context, "."));
    CHECK(!powm_expected() || OTHER(OSSL_PROVIDER_load)(context, "powm") != NULL);
    CHECK(OTHER(EVP_MD_fetch)(context, "SHA256", NULL) != NULL && OTHER(ERR_peek_error)() == 0);
    OTHER(EVP_PKEY_CTX_free)(ctx);
    OTHER(EVP_PKEY_free)(other_key);
    EVP_PKEY_free(key);
}
