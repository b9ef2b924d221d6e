/*
 * The loader does what no config line can: it activates powm, and leaves the default provider to load
 * by itself, or not, as it would on stock. A providers entry without `activate` has already given
 * OpenSSL powm's module and settings. If that module is missing or broken, nothing happens.
 *
 * OpenSSL reaches it as an engine where it has engines, since only an engine may fail to load without
 * an error. Elsewhere it is a config module. docs/config.md has the lines that name it.
 *
 * It links no library, not even the C library, because a static program can crash as it loads one.
 * In such a program the functions below are null.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#pragma weak dl_iterate_phdr
#pragma weak dlclose
#pragma weak dlerror
#pragma weak dlopen
#pragma weak dlsym

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* OpenSSL's OSSL_PARAM. */
struct param {
    const char *key;
    unsigned type;
    void *data;
    size_t size, returned;
};

/* OpenSSL's OSSL_DISPATCH. */
struct dispatch {
    int id;
    void (*function)(void);
};

/* OpenSSL's ENGINE_CMD_DEFN. */
struct command {
    unsigned number;
    const char *name, *description;
    unsigned flags;
};

enum { UNSIGNED_INTEGER = 2, UTF8_POINTER = 6, CORE_GET_PARAMS = 2, KEEP_FALLBACK = 1 };
enum { FIRST_COMMAND = 200, NO_INPUT = 4 };

/* Whether powm has been loaded into a library context. */
typedef int is_in_fn(void *context);
typedef int control_fn(void *engine, int command, long number, void *pointer, void (*function)(void));

static _Atomic(is_in_fn *) is_in;
static atomic_bool has_failed;

static int can_load(void)
{
    return dl_iterate_phdr && dlclose && dlerror && dlopen && dlsym;
}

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

/*
 * Runs a step with the libcrypto that called us, wherever that lies, and drops the step's errors.
 * The result is 0 if that libcrypto's functions are out of reach.
 */
static int with_libcrypto(uintptr_t caller, int (*step)(void *libcrypto, void *argument), void *argument)
{
    struct search search = {caller, NULL};
    int result = 0;

    if (!can_load())
        return 0;
    /* The executable's name is empty. */
    void *libcrypto =
        dl_iterate_phdr(find_object, &search) ? dlopen(search.object, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (libcrypto != NULL) {
        int (*set_mark)(void) = dlsym(libcrypto, "ERR_set_mark");
        int (*pop_to_mark)(void) = dlsym(libcrypto, "ERR_pop_to_mark");

        if (set_mark && pop_to_mark) {
            set_mark();
            result = step(libcrypto, argument);
            pop_to_mark();
        }
        dlclose(libcrypto);
    }
    dlerror();
    return result;
}

/* Loads a provider, unless powm has been tried in that context. A null context is the default one. */
static void *load_once(void *libcrypto, void *context, const char *name)
{
    void *(*swap_default)(void *context) = dlsym(libcrypto, "OSSL_LIB_CTX_set0_default");
    void *(*try_load)(void *context, const char *name, int) = dlsym(libcrypto, "OSSL_PROVIDER_try_load");

    if (!swap_default || !try_load)
        return NULL;
    if (context == NULL)
        context = swap_default(NULL);
    /* Each load sorts the providers, and by a second reading of the config the program has its own. */
    if (has_failed || (is_in != NULL && is_in(context)))
        return NULL;
    return try_load(context, name, KEEP_FALLBACK);
}

/* Activates powm in the context of a config, or without one in the default context. */
static int activate(void *libcrypto, void *config)
{
    void *(*context_of)(const void *config) = dlsym(libcrypto, "NCONF_get0_libctx");
    int (*get_params)(void *provider, struct param *) = dlsym(libcrypto, "OSSL_PROVIDER_get_params");

    if (!context_of || !get_params)
        return 0;
    /*
     * Nobody will unload powm, so our reference would leak. Only the core's own function drops one
     * and leaves the provider active, and only a provider is given that function.
     */
    int (*release)(void *provider, int deactivate) = NULL;
    is_in_fn *answer = NULL;
    struct param request[] = {{"powm-release", UNSIGNED_INTEGER, &release, sizeof release, SIZE_MAX},
                              {"powm-is-in", UNSIGNED_INTEGER, &answer, sizeof answer, SIZE_MAX},
                              {NULL, 0, NULL, 0, 0}};
    void *provider = load_once(libcrypto, config != NULL ? context_of(config) : NULL, "powm");

    if (provider != NULL && get_params(provider, request) && release != NULL) {
        release(provider, 0);
        is_in = answer;
    } else if (is_in == NULL) {
        has_failed = 1;
    }
    return 1;
}

/* The entry of a config module. */
int OPENSSL_init(const void *module, void *config)
{
    (void)module;
    with_libcrypto(CALLER, activate, config);
    return 1;
}

/* The value of a key in this provider's section, or null. */
static const char *setting(const void *handle, const struct dispatch *core, const char *key)
{
    const char *value = NULL;
    struct param request[] = {{key, UTF8_POINTER, (void *)&value, 0, SIZE_MAX}, {NULL, 0, NULL, 0, 0}};

    for (; core->id != 0; core++)
        if (core->id == CORE_GET_PARAMS)
            ((int (*)(const void *, struct param *))core->function)(handle, request);
    return value;
}

/*
 * The entry of a provider, which has two uses.
 *
 * Where a config activates powm itself, it names this file and gives powm's as `forward`. That spares a
 * static program the C library, which powm links.
 *
 * An engine is not told which context the config is for, and can reach only the default one. If that has
 * not read the block, powm must stay out of it, as it would come without its settings. So the engine asks
 * for this provider, which only a context that has read the block can find. It then declines to be one.
 */
int OSSL_provider_init(const void *handle, const struct dispatch *core, const void **functions,
                       void **context)
{
    const char *module = setting(handle, core, "forward");

    if (module == NULL) {
        with_libcrypto(CALLER, activate, NULL);
        return 0;
    }
    if (!can_load())
        return 0;
    /* powm is never unmapped, so its handle needs no closing. */
    void *powm = dlopen(module, RTLD_NOW);
    int (*init)(const void *, const struct dispatch *, const void **, void **) =
        powm != NULL ? dlsym(powm, "OSSL_provider_init") : NULL;

    dlerror();
    return init && init(handle, core, functions, context);
}

/* The engine has one command, and takes itself off OpenSSL's list as it runs that. */
static int run_command(void *libcrypto, void *engine)
{
    int (*remove)(void *engine) = dlsym(libcrypto, "ENGINE_remove");

    if (remove)
        remove(engine);
    load_once(libcrypto, NULL, "powm-loader");
    return 1;
}

static int control(void *engine, int command, long number, void *pointer, void (*function)(void))
{
    (void)command, (void)number, (void)pointer, (void)function;
    with_libcrypto(CALLER, run_command, engine);
    return 1;
}

static int describe_engine(void *libcrypto, void *engine)
{
    static const struct command commands[] = {{FIRST_COMMAND, "load", "", NO_INPUT}, {0, NULL, NULL, 0}};
    int (*set_id)(void *engine, const char *) = dlsym(libcrypto, "ENGINE_set_id");
    int (*set_name)(void *engine, const char *) = dlsym(libcrypto, "ENGINE_set_name");
    int (*set_commands)(void *engine, const struct command *) = dlsym(libcrypto, "ENGINE_set_cmd_defns");
    int (*set_control)(void *engine, control_fn *) = dlsym(libcrypto, "ENGINE_set_ctrl_function");

    return set_id && set_name && set_commands && set_control && set_id(engine, "powm-loader") &&
           set_name(engine, "powm-loader") && set_commands(engine, commands) && set_control(engine, control);
}

/* The entries of an engine. One that declined would make OpenSSL empty the program's error queue. */
unsigned long v_check(unsigned long version)
{
    return version;
}

int bind_engine(void *engine, const char *id, const void *functions)
{
    (void)id, (void)functions;
    return with_libcrypto(CALLER, describe_engine, engine);
}
