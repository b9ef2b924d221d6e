/* powm beside other providers, and under property queries. */
#include "client.h"

#include <openssl/conf.h>

/* Frees the context. */
static void show_signature(const char *what, EVP_PKEY_CTX *ctx, const EVP_MD *digest, unsigned outcomes)
{
    struct blob out = EMPTY_BLOB;
    size_t size = digest != NULL ? (size_t)EVP_MD_get_size(digest) : sizeof message;

    CHECK(EVP_PKEY_sign_init(ctx) == 1 &&
          (digest == NULL || EVP_PKEY_CTX_set_signature_md(ctx, digest) == 1));
    EXPECT(RSA_PRIVATE, outcomes, CHECK(EVP_PKEY_sign(ctx, out.data, &out.size, message, size) == 1));
    show_bytes(what, out.data, out.size);
    EVP_PKEY_CTX_free(ctx);
}

TOPIC(other_providers)
{
    OSSL_PROVIDER *legacy_provider = OSSL_PROVIDER_load(libctx, "legacy");
    EVP_MD *md4 = EVP_MD_fetch(libctx, "MD4", NULL);
    EVP_PKEY *token = generate(EVP_PKEY_CTX_new_from_name(libctx, "RSA", "provider=mock"), NULL, NULL);
    EVP_PKEY *key = load("rsa.pem");

    CHECK(md4 != NULL);
    show_signature("a key that cannot leave its provider", context_for(token), NULL, UNCOUNTED);
    show_signature("a digest from the legacy provider", context_for(key), md4, ACCELERATED);
    show_signature("a query for stock", EVP_PKEY_CTX_new_from_pkey(libctx, key, "provider=default"), NULL,
                   ACCELERATED);
    show_signature("stunnel's query", EVP_PKEY_CTX_new_from_pkey(libctx, key, "provider!=fips"), NULL,
                   ACCELERATED);
    show_signature("no query", context_for(key), NULL, ACCELERATED);
    EVP_PKEY_free(token);
    EVP_PKEY_free(key);
    EVP_MD_free(md4);
    OSSL_PROVIDER_unload(legacy_provider);
}

/* The caller sets the default query. */
TOPIC(default_query)
{
    EVP_MD *digest = EVP_MD_fetch(libctx, "MOCK-HASH", NULL);
    EVP_PKEY *key = load("rsa.pem");

    CHECK(digest != NULL);
    printf("digest: %s\n", EVP_MD_get0_description(digest));
    show_signature("signature", context_for(key), NULL, ACCELERATED);
    EVP_PKEY_free(key);
    EVP_MD_free(digest);
}

static int show_provider(OSSL_PROVIDER *provider, void *unused)
{
    if (strcmp(OSSL_PROVIDER_get0_name(provider), "powm") != 0)
        printf("active: %s\n", OSSL_PROVIDER_get0_name(provider));
    return 1;
}

/* Loads those that $PROVIDERS names. The mock stands for a token, since it offers RSA keys too. */
BARE_TOPIC(own_providers)
{
    const char *wanted = getenv("PROVIDERS");
    CHECK(wanted != NULL);
    char *names = strdup(wanted);

    offer_mock();
    for (char *name = strtok(names, " "); name != NULL; name = strtok(NULL, " "))
        CHECK(OSSL_PROVIDER_load(NULL, name) != NULL);
    free(names);
    /* As `openssl req -config` does, after its -provider options. */
    CHECK(CONF_modules_load_file(NULL, NULL, 0) == 1);

    EVP_KEYMGMT *rsa = EVP_KEYMGMT_fetch(NULL, "RSA", NULL);
    EVP_MD *md5 = EVP_MD_fetch(NULL, "MD5", NULL);
    show_status(rsa != NULL ? OSSL_PROVIDER_get0_name(EVP_KEYMGMT_get0_provider(rsa)) : "no RSA", 1);
    show_status(md5 != NULL ? OSSL_PROVIDER_get0_name(EVP_MD_get0_provider(md5)) : "no MD5", 1);
    CHECK(OSSL_PROVIDER_do_all(NULL, show_provider, NULL));
    CHECK(OSSL_PROVIDER_available(NULL, "powm") == powm_expected());
    EVP_KEYMGMT_free(rsa);
    EVP_MD_free(md5);
}

BARE_TOPIC(config_read_twice)
{
    /* The second context is likely to have the address of the first. */
    for (int round = 0; round < 2; round++) {
        OSSL_LIB_CTX *own = OSSL_LIB_CTX_new();

        CHECK(CONF_modules_load_file_ex(own, NULL, NULL, 0) == 1);
        CHECK(OSSL_PROVIDER_load(own, "legacy") != NULL && OSSL_PROVIDER_load(own, "base") != NULL);
        CHECK(CONF_modules_load_file_ex(own, NULL, NULL, 0) == 1);
        CHECK(OSSL_PROVIDER_do_all(own, show_provider, NULL));
        /* As an engine, the loader reaches only the default context. From there powm serves them all. */
        CHECK((OSSL_PROVIDER_available(own, "powm") || OSSL_PROVIDER_available(NULL, "powm")) ==
              powm_expected());
        OSSL_LIB_CTX_free(own);
    }
}
