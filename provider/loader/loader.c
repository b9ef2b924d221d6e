/*
 * A config module that does what no config line can: activate powm, and leave the default provider
 * to load by itself, or not, as it would on stock. A providers entry without `activate` has already
 * given OpenSSL powm's module and settings. If that module is missing or broken, nothing happens.
 *
 * This is C because OpenSSL treats a config module that cannot load as an error. So it is tiny, needs
 * only the C library, and stays as it is while powm.so changes.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* OpenSSL's OSSL_PARAM. */
struct param {
    const char *key;
    unsigned type;
    void *data;
    size_t size, returned;
};
enum { UNSIGNED_INTEGER = 2, KEEP_FALLBACK = 1 };

/* Whether powm has been loaded into a library context. */
typedef int is_in_fn(void *context);

struct search {
    uintptr_t address;
    const char *object;
};

static int find_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct search *search = argument;

    (void)size;
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum;
         header++)
        if (header->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - header->p_vaddr < header->p_memsz)
            search->object = object->dlpi_name;
    return search->object != NULL;
}

static void activate(void *libcrypto, const void *config)
{
    static _Atomic(is_in_fn *) is_in;
    static atomic_bool has_failed;
    void *(*context_of)(const void *config) = dlsym(libcrypto, "NCONF_get0_libctx");
    void *(*swap_default)(void *context) = dlsym(libcrypto, "OSSL_LIB_CTX_set0_default");
    void *(*try_load)(void *context, const char *name, int) = dlsym(libcrypto, "OSSL_PROVIDER_try_load");
    int (*get_params)(void *provider, struct param *) = dlsym(libcrypto, "OSSL_PROVIDER_get_params");
    int (*set_mark)(void) = dlsym(libcrypto, "ERR_set_mark");
    int (*pop_to_mark)(void) = dlsym(libcrypto, "ERR_pop_to_mark");

    if (!context_of || !swap_default || !try_load || !get_params || !set_mark || !pop_to_mark)
        return;
    /* Each load sorts the providers, and by a second reading of the config the program has its own. */
    void *context = context_of(config) != NULL ? context_of(config) : swap_default(NULL);
    if (has_failed || (is_in != NULL && is_in(context)))
        return;

    /*
     * Nobody will unload powm, so our reference would leak. Only the core's own function drops one
     * and leaves the provider active, and only a provider is given that function.
     */
    int (*release)(void *provider, int deactivate) = NULL;
    is_in_fn *answer = NULL;
    struct param request[] = {{"powm-release", UNSIGNED_INTEGER, &release, sizeof release, SIZE_MAX},
                              {"powm-is-in", UNSIGNED_INTEGER, &answer, sizeof answer, SIZE_MAX},
                              {0}};

    set_mark();
    void *provider = try_load(context, "powm", KEEP_FALLBACK);
    if (provider != NULL && get_params(provider, request) && release != NULL) {
        release(provider, 0);
        is_in = answer;
    } else {
        has_failed = 1;
    }
    pop_to_mark();
}

int OPENSSL_init(const void *module, const void *config)
{
    /* The caller is the libcrypto to serve, wherever that lies. The executable's name is empty. */
    struct search caller = {(uintptr_t)__builtin_return_address(0), NULL};
    void *libcrypto =
        dl_iterate_phdr(find_object, &caller) ? dlopen(caller.object, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    (void)module;
    if (libcrypto != NULL) {
        activate(libcrypto, config);
        dlclose(libcrypto);
    }
    dlerror();
    return 1;
}
