#include "heap.h"

#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>

/* glibc's own allocator. */
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *old) __asm__("__libc_free");

_Thread_local bool (*before_allocation)(bool by_powm);
void (*before_free)(struct block block, bool by_powm);
size_t next_serial, bytes_allocated;

static struct blocks live;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int module_holds(struct dl_phdr_info *object, size_t size, void *address)
{
    for (int i = 0; i < object->dlpi_phnum && strstr(object->dlpi_name, "powm.so") != NULL; i++)
        if ((uintptr_t)address - object->dlpi_addr - object->dlpi_phdr[i].p_vaddr <
            object->dlpi_phdr[i].p_memsz)
            return 1;
    return 0;
}

static void forget(void *old)
{
    struct block block = {old, malloc_usable_size(old) / 8, 0};
    bool by_powm = false;

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < live.count; i++)
        if (live.list[i].words == old) {
            block = live.list[i];
            by_powm = true;
            live.list[i] = live.list[--live.count];
        }
    pthread_mutex_unlock(&lock);
    if (before_free != NULL)
        before_free(block, by_powm);
}

/* New blocks are zeroed, so whatever one holds later was put there by its owner. */
static void *allocate(void *old, size_t alignment, size_t size, void *caller)
{
    bool by_powm = dl_iterate_phdr(module_holds, caller);

    if (before_allocation != NULL && before_allocation(by_powm)) {
        errno = ENOMEM;
        return NULL;
    }
    if (old != NULL)
        forget(old);
    void *words = old != NULL ? libc_realloc(old, size) : libc_memalign(alignment, size);
    if (old == NULL && words != NULL)
        memset(words, 0, malloc_usable_size(words));
    if (by_powm && words != NULL) {
        pthread_mutex_lock(&lock);
        CHECK(live.count < MOST_BLOCKS);
        live.list[live.count++] = (struct block){words, size / 8, next_serial++};
        bytes_allocated += size;
        pthread_mutex_unlock(&lock);
    }
    return words;
}

void *malloc(size_t size)
{
    return allocate(NULL, 1, size, __builtin_return_address(0));
}

void *calloc(size_t count, size_t size)
{
    return allocate(NULL, 1, count * size, __builtin_return_address(0));
}

void *realloc(void *old, size_t size)
{
    return allocate(old, 1, size, __builtin_return_address(0));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate(NULL, alignment, size, __builtin_return_address(0));
}

void *memalign(size_t alignment, size_t size)
{
    return allocate(NULL, alignment, size, __builtin_return_address(0));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = allocate(NULL, alignment, size, __builtin_return_address(0));
    return *block != NULL ? 0 : ENOMEM;
}

void free(void *old)
{
    forget(old);
    libc_free(old);
}

size_t bytes_held(void)
{
    size_t bytes = 0;

    for (size_t i = 0; i < live.count; i++)
        bytes += 8 * live.list[i].count;
    return bytes;
}

bool holds(const uint64_t *words, size_t count, uint64_t word)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] == word)
            return true;
    return false;
}

struct blocks numbers_since(size_t serial)
{
    struct blocks found = {0};

    for (size_t i = 0; i < live.count; i++) {
        struct block block = live.list[i];
        bool wanted = block.serial >= serial;

        for (size_t j = 0; j < live.count && wanted; j++)
            wanted = !holds(block.words, block.count, (uintptr_t)live.list[j].words);
        if (wanted)
            found.list[found.count++] = block;
    }
    return found;
}

struct blocks alike(const struct blocks *blocks, const struct blocks *others, bool wanted)
{
    struct blocks found = {0};

    for (const struct block *block = blocks->list; block < blocks->list + blocks->count; block++) {
        bool is_alike = false;

        /* Numbers start on a cache line, and so at different places in their blocks. */
        for (const struct block *other = others->list; other < others->list + others->count; other++) {
            size_t shared = 0;

            while (shared < block->count &&
                   (block->words[shared] == 0 || holds(other->words, other->count, block->words[shared])))
                shared++;
            is_alike |= shared == block->count && other->count == block->count;
        }
        if (is_alike == wanted)
            found.list[found.count++] = *block;
    }
    return found;
}

uint64_t word_of(const EVP_PKEY *key, const char *name)
{
    uint64_t words[64];

    CHECK(BN_bn2nativepad(key_number(key, name), (unsigned char *)words, sizeof words) > 0);
    return words[1];
}

EVP_PKEY *fresh(const char *file)
{
    EVP_PKEY *decoded = load(file), *key = imported(decoded, EVP_PKEY_KEYPAIR);

    EVP_PKEY_free(decoded);
    return key;
}
