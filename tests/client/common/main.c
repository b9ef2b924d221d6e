#include "client.h"

#include <dlfcn.h>

OSSL_LIB_CTX *libctx;

OSSL_PROVIDER *load_powm(void)
{
    if (!powm_expected())
        return NULL;
    CHECK(OSSL_PROVIDER_set_default_search_path(libctx, "."));
    OSSL_PROVIDER *powm = OSSL_PROVIDER_load(libctx, "powm");
    CHECK(powm != NULL);
    return powm;
}

typedef void topic_fn(void);

static topic_fn *find(const char *prefix, const char *name)
{
    char symbol[64];

    snprintf(symbol, sizeof symbol, "%s%s", prefix, name);
    return (topic_fn *)dlsym(RTLD_DEFAULT, symbol);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    /* After a crash, the last line shows where it happened. */
    setvbuf(stdout, NULL, _IOLBF, 0);

    topic_fn *topic = find("topic_", argv[1]), *bare_topic = find("bare_topic_", argv[1]);
    if (topic != NULL) {
        OSSL_PROVIDER *stock = OSSL_PROVIDER_load(NULL, "default"), *mock = load_mock();
        topic();
        OSSL_PROVIDER_unload(mock);
        OSSL_PROVIDER_unload(stock);
    } else {
        CHECK(bare_topic != NULL);
        bare_topic();
    }
    show_status("end", 1);
    return 0;
}
