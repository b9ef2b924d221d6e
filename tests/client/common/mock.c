/* A third provider: a repeatable random generator, digests, and RSA keys that cannot be exported. */
#include "client.h"

#include <openssl/core_dispatch.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

/* OpenSSL passes some of these functions more arguments than they read. */
#define ENTRY(id, function)                                                                                  \
    {                                                                                                        \
        OSSL_FUNC_##id, (void (*)(void))(function)                                                           \
    }

bool random_is_one;
int mock_hashes;
_Thread_local int random_draws;
static _Thread_local uint64_t random_state;

static int yes(void)
{
    return 1;
}

static void *nothing(void)
{
    return NULL;
}

static int no(void)
{
    return 0;
}

/* One kind of object serves as every context and key. */
static void *new_object(void)
{
    return calloc(1, sizeof(SHA256_CTX));
}

static void *copy_object(const void *object)
{
    return memcpy(new_object(), object, sizeof(SHA256_CTX));
}

static int get_params(OSSL_PARAM *params)
{
    static const struct {
        const char *name;
        int value;
    } answers[] = {{"size", 32},      {"blocksize", 32},     {"state", EVP_RAND_STATE_READY},
                   {"strength", 256}, {"max_request", 4096}, {"bits", 2048},
                   {"max-size", 256}};

    for (size_t i = 0; i < COUNT(answers); i++) {
        OSSL_PARAM *param = OSSL_PARAM_locate(params, answers[i].name);
        if (param != NULL)
            OSSL_PARAM_set_int(param, answers[i].value);
    }
    return 1;
}

static int get_object_params(void *object, OSSL_PARAM *params)
{
    return get_params(params);
}

void rewind_random(void)
{
    random_state = 0;
}

static int random_bytes(void *ctx, unsigned char *out, size_t size)
{
    random_draws++;
    for (size_t i = 0; i < size; i++) {
        random_state = random_state * 6364136223846793005 + 1442695040888963407;
        out[i] = random_is_one ? i == size - 1 : random_state >> 56;
    }
    return 1;
}

static int finish_hash(void *ctx, unsigned char *out, size_t *size)
{
    mock_hashes++;
    *size = SHA256_DIGEST_LENGTH;
    return SHA256_Final(out, ctx);
}

static int sign_in_token(void *ctx, unsigned char *signature, size_t *size)
{
    *size = sizeof "mock";
    if (signature != NULL)
        memcpy(signature, "mock", *size);
    return 1;
}

static const OSSL_DISPATCH generator[] = {
    ENTRY(RAND_NEWCTX, new_object),
    ENTRY(RAND_FREECTX, free),
    ENTRY(RAND_INSTANTIATE, yes),
    ENTRY(RAND_UNINSTANTIATE, yes),
    ENTRY(RAND_GENERATE, random_bytes),
    ENTRY(RAND_ENABLE_LOCKING, yes),
    ENTRY(RAND_GET_CTX_PARAMS, get_object_params),
    {0},
};

static const OSSL_DISPATCH digest[] = {
    ENTRY(DIGEST_NEWCTX, new_object),     ENTRY(DIGEST_FREECTX, free),
    ENTRY(DIGEST_DUPCTX, copy_object),    ENTRY(DIGEST_INIT, SHA256_Init),
    ENTRY(DIGEST_UPDATE, SHA256_Update),  ENTRY(DIGEST_FINAL, finish_hash),
    ENTRY(DIGEST_GET_PARAMS, get_params), {0},
};

static const OSSL_DISPATCH token_keys[] = {
    ENTRY(KEYMGMT_NEW, new_object),
    ENTRY(KEYMGMT_FREE, free),
    ENTRY(KEYMGMT_HAS, yes),
    ENTRY(KEYMGMT_GEN_INIT, new_object),
    ENTRY(KEYMGMT_GEN, new_object),
    ENTRY(KEYMGMT_GEN_CLEANUP, free),
    ENTRY(KEYMGMT_GET_PARAMS, get_object_params),
    ENTRY(KEYMGMT_GETTABLE_PARAMS, nothing),
    ENTRY(KEYMGMT_EXPORT, no),
    ENTRY(KEYMGMT_EXPORT_TYPES, nothing),
    {0},
};

static const OSSL_DISPATCH token_signature[] = {
    ENTRY(SIGNATURE_NEWCTX, new_object),
    ENTRY(SIGNATURE_FREECTX, free),
    ENTRY(SIGNATURE_SIGN_INIT, yes),
    ENTRY(SIGNATURE_SIGN, sign_in_token),
    {0},
};

static const OSSL_ALGORITHM *query(void *provctx, int operation, int *no_cache)
{
    static const OSSL_ALGORITHM algorithms[OSSL_OP__HIGHEST + 1][3] = {
        [OSSL_OP_RAND] = {{"MOCK-RNG", "provider=mock", generator, NULL}},
        /* Which of the two a fetch finds shows whether `?fips=no` is in the default query. */
        [OSSL_OP_DIGEST] = {{"MOCK-HASH", "provider=mock,fips=yes", digest, "first listed"},
                            {"MOCK-HASH", "provider=mock,fips=no", digest, "chosen by the query"}},
        [OSSL_OP_KEYMGMT] = {{"RSA:rsaEncryption", "provider=mock", token_keys, NULL}},
        [OSSL_OP_SIGNATURE] = {{"RSA:rsaEncryption", "provider=mock", token_signature, NULL}},
    };

    *no_cache = 0;
    return operation <= OSSL_OP__HIGHEST ? algorithms[operation] : NULL;
}

static int init(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *in, const OSSL_DISPATCH **out,
                void **provctx)
{
    static const OSSL_DISPATCH functions[] = {ENTRY(PROVIDER_QUERY_OPERATION, query), {0}};

    *out = functions;
    return 1;
}

void offer_mock(void)
{
    CHECK(OSSL_PROVIDER_add_builtin(libctx, "mock", init));
}

OSSL_PROVIDER *load_mock(void)
{
    offer_mock();
    OSSL_PROVIDER *mock = OSSL_PROVIDER_load(libctx, "mock");
    CHECK(mock != NULL && RAND_set_DRBG_type(libctx, "MOCK-RNG", NULL, NULL, NULL));
    return mock;
}
