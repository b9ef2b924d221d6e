/* A provider that takes RSA signatures for itself, as an accelerator's or a vendor's does. They are all
 * zeros. */
#include <openssl/core_dispatch.h>
#include <stddef.h>

typedef void (*function)(void);

static int object;

static void *make(void)
{
    return &object;
}

static int succeed(void)
{
    return 1;
}

static const OSSL_PARAM *digest_parameter(void)
{
    static const OSSL_PARAM list[2] = {{"digest", OSSL_PARAM_UTF8_STRING, NULL, 0, 0}};

    return list;
}

static int sign(void *context, unsigned char *signature, size_t *length, size_t room)
{
    for (*length = 0; signature != NULL && *length < room; ++*length)
        signature[*length] = 0;
    return 1;
}

static const OSSL_DISPATCH keys[] = {{OSSL_FUNC_KEYMGMT_NEW, (function)make},
                                     {OSSL_FUNC_KEYMGMT_FREE, (function)succeed},
                                     {OSSL_FUNC_KEYMGMT_HAS, (function)succeed},
                                     {OSSL_FUNC_KEYMGMT_IMPORT, (function)succeed},
                                     {OSSL_FUNC_KEYMGMT_IMPORT_TYPES, (function)digest_parameter},
                                     {0, NULL}};
static const OSSL_DISPATCH signatures[] = {
    {OSSL_FUNC_SIGNATURE_NEWCTX, (function)make},
    {OSSL_FUNC_SIGNATURE_FREECTX, (function)succeed},
    {OSSL_FUNC_SIGNATURE_SIGN_INIT, (function)succeed},
    {OSSL_FUNC_SIGNATURE_SIGN, (function)sign},
    {OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS, (function)succeed},
    {OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS, (function)digest_parameter},
    {0, NULL}};

static const OSSL_ALGORITHM *query(void *context, int operation, int *no_cache)
{
    static const OSSL_ALGORITHM offers[2][2] = {{{"RSA", "provider=rival", keys, NULL}},
                                                {{"RSA", "provider=rival", signatures, NULL}}};

    *no_cache = 0;
    return operation == OSSL_OP_KEYMGMT ? offers[0] : operation == OSSL_OP_SIGNATURE ? offers[1] : NULL;
}

int OSSL_provider_init(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *core, const OSSL_DISPATCH **out,
                       void **context)
{
    static const OSSL_DISPATCH functions[] = {{OSSL_FUNC_PROVIDER_QUERY_OPERATION, (function)query},
                                              {0, NULL}};

    *out = functions;
    *context = &object;
    return 1;
}
