/* A long run for wrong results, growing memory and contention. tests/soak starts it. */
#include "rsa_parts.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SIGNATURES = 1000000, IMPORTS = 100000, MESSAGES = 1000, HELD = 200, SLICE = 500, SLICES = 10 };

/* What stock signs for each message. */
static unsigned char answers[MESSAGES][256];
static EVP_PKEY *original, *shared;

static EVP_PKEY_CTX *signer(EVP_PKEY *key)
{
    EVP_PKEY_CTX *ctx = context_for(key);

    CHECK(EVP_PKEY_sign_init(ctx) == 1);
    return ctx;
}

static void sign_index(EVP_PKEY_CTX *ctx, int index, unsigned char *out)
{
    size_t size = EVP_PKEY_get_size(EVP_PKEY_CTX_get0_pkey(ctx));

    CHECK(EVP_PKEY_sign(ctx, out, &size, (unsigned char *)&index, sizeof index) == 1);
}

static void sign_many(EVP_PKEY *key, int first, int count)
{
    EVP_PKEY_CTX *ctx = signer(key);
    unsigned char out[sizeof *answers];

    for (int i = first; i < first + count; i++) {
        sign_index(ctx, i % MESSAGES, out);
        CHECK(memcmp(out, answers[i % MESSAGES], sizeof out) == 0);
    }
    EVP_PKEY_CTX_free(ctx);
}

static long heap(void)
{
    struct mallinfo2 info = mallinfo2();

    return (long)(info.uordblks + info.hblkhd);
}

static void sign_once(int i)
{
    sign_many(shared, i, 1);
}

static void import_once(int i)
{
    EVP_PKEY *key = imported(original, EVP_PKEY_KEYPAIR);

    sign_many(key, i, 1);
    EVP_PKEY_free(key);
}

static void soak(const char *what, int count, void (*once)(int))
{
    uint64_t before = tally(RSA_PRIVATE).by_outcome[0];
    long settled = 0;

    for (int i = 0; i < count; i++) {
        if (i == count / 10)
            settled = heap();
        once(i);
    }
    long growth = heap() - settled;
    printf("%d %s, all right; after the first tenth the heap grew by %ld bytes\n", count, what, growth);
    /* Less than a byte for each, which leaves room for the allocator's own caches. */
    CHECK(growth < 32768 && tally(RSA_PRIVATE).by_outcome[0] - before == (uint64_t)count);
}

static long bytes_per_key(const struct rsa_parts *parts)
{
    EVP_PKEY *keys[HELD];
    unsigned char out[512];
    long before = heap();

    for (int i = 0; i < HELD; i++) {
        keys[i] = rsa_key(parts, DECODED);
        EVP_PKEY_CTX *ctx = signer(keys[i]);
        sign_index(ctx, i, out);
        EVP_PKEY_CTX_free(ctx);
    }
    long each = (heap() - before) / HELD;
    for (int i = 0; i < HELD; i++)
        EVP_PKEY_free(keys[i]);
    return each;
}

static void *sign_slice(void *unused)
{
    sign_many(shared, 0, SLICE);
    return NULL;
}

/* Seconds for one worker on each CPU to sign a slice. */
static double race(bool threads)
{
    long workers = sysconf(_SC_NPROCESSORS_ONLN);
    pthread_t ids[workers];
    struct timespec start, end;
    int status = 0;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < workers; i++)
        if (threads)
            CHECK(pthread_create(&ids[i], NULL, sign_slice, NULL) == 0);
        else if (fork() == 0)
            _Exit(sign_slice(NULL) != NULL);
    for (int i = 0; i < workers; i++)
        CHECK(threads ? pthread_join(ids[i], NULL) == 0 : wait(&status) > 0 && status == 0);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static void prepare(void)
{
    struct rsa_parts parts = rsa_parts(&rsa_2048, NULL);

    original = rsa_key(&parts, DECODED);
    EVP_PKEY_CTX *ctx = signer(original);
    for (int i = 0; i < MESSAGES; i++)
        EXPECT(RSA_PRIVATE, UNCOUNTED, sign_index(ctx, i, answers[i]));
    EVP_PKEY_CTX_free(ctx);
    load_powm();
    shared = imported(original, EVP_PKEY_KEYPAIR);
}

BARE_TOPIC(memory)
{
    CHECK(OSSL_PROVIDER_load(NULL, "default") != NULL);
    const struct rsa_shape *shapes[] = {&rsa_2048, &rsa_4096};

    for (size_t i = 0; i < COUNT(shapes); i++) {
        struct rsa_parts parts = rsa_parts(shapes[i], NULL);
        long stock, ours;

        /* The first round fills OpenSSL's caches. */
        bytes_per_key(&parts);
        EXPECT(RSA_PRIVATE, UNCOUNTED, stock = bytes_per_key(&parts));
        OSSL_PROVIDER *powm = load_powm();
        EXPECT(RSA_PRIVATE, ACCELERATED, ours = bytes_per_key(&parts));
        OSSL_PROVIDER_unload(powm);
        printf("a decoded RSA-%d key that has signed holds %ld bytes, and %ld with stock\n", shapes[i]->bits,
               ours, stock);
    }
}

BARE_TOPIC(scaling)
{
    double best[2] = {1e9, 1e9};

    prepare();
    for (int i = 0; i < 2 * SLICES; i++) {
        double time;

        EXPECT(RSA_PRIVATE, ACCELERATED, time = race(i % 2));
        best[i % 2] = time < best[i % 2] ? time : best[i % 2];
    }
    printf("threads on one key sign %.2f times as fast as processes, on %ld CPUs\n", best[0] / best[1],
           sysconf(_SC_NPROCESSORS_ONLN));
}

BARE_TOPIC(signatures)
{
    prepare();
    soak("signatures with one key", SIGNATURES, sign_once);
}

BARE_TOPIC(imports)
{
    prepare();
    soak("imported keys that each sign once", IMPORTS, import_once);
}
