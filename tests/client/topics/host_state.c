/* The host's floating-point mode, its small stacks, its limits and its cancellations. */
#include "rsa_parts.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <openssl/async.h>

static void show_signature(EVP_PKEY *key, enum operation operation)
{
    struct blob signature;

    EXPECT(operation, ACCELERATED, CHECK(sign(key, NULL, &signature) == 1));
    CHECK(verify(key, &signature) == 1);
    show_bytes("signature", signature.data, signature.size);
    EVP_PKEY_free(key);
}

static void show_exchange(const char *group)
{
    EVP_PKEY *key = generate(context_named("DH"), "group", group);
    struct blob secret;

    EXPECT(DH_DERIVE, ACCELERATED, show_result(group, derive(key, key, true, &secret), &secret));
    EVP_PKEY_free(key);
}

static void use_usual_keys(void)
{
    show_signature(load("rsa.pem"), RSA_PRIVATE);
    show_signature(load("dsa.pem"), DSA_SIGN);
    show_exchange("ffdhe2048");
}

/* The rounds that use both keys and groups this often also build their tables. */
enum { ROUNDS = 48 };

TOPIC(floating_point_modes)
{
#ifdef __x86_64__
    /* Exceptions masked, none masked, subnormals taken as zero, and flags already raised. */
    static const unsigned modes[] = {0x1f80, 0, 0x9fc0, 0x1fbf};
    unsigned usual = __builtin_ia32_stmxcsr();

    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned rounding = round % 4, mode = modes[(round / 4 + 1) % COUNT(modes)] | rounding << 13;

        __builtin_ia32_ldmxcsr(mode);
        use_usual_keys();
        CHECK(__builtin_ia32_stmxcsr() == mode);
    }
    __builtin_ia32_ldmxcsr(usual);
#else
    use_usual_keys();
#endif
}

static int use_every_size(void *unused)
{
    static const struct rsa_shape largest = {16384, {{BELOW, 8192, 2439}, {ABOVE, 8192, 1911}}};
    const struct rsa_shape *shapes[] = {&rsa_three_primes, &rsa_4096, &largest};

    for (size_t i = 0; i < COUNT(shapes); i++) {
        struct rsa_parts parts = rsa_parts(shapes[i], NULL);

        show_signature(rsa_key(&parts, IMPORTED), RSA_PRIVATE);
    }
    show_exchange("ffdhe3072");
    show_exchange("ffdhe8192");
    for (int round = 0; round < ROUNDS; round++)
        use_usual_keys();
    return 1;
}

static void *run_thread(void *unused)
{
    use_every_size(NULL);
    return NULL;
}

TOPIC(small_thread_stack)
{
    pthread_attr_t attributes;
    pthread_t thread;

    /* Some platforms allow no stack so small. */
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, 64 << 10) == 0 || PTHREAD_STACK_MIN > 64 << 10);
    CHECK(pthread_create(&thread, &attributes, run_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* Each use has its own thread. The first sets the key up and tests the kernel. */
static void *sign_once(void *key)
{
    static struct blob signature;

    CHECK(apply(key, EVP_PKEY_sign_init_ex, EVP_PKEY_sign, NULL, message, sizeof message, &signature) == 1);
    return &signature;
}

TOPIC(smallest_thread_stack)
{
    static const struct rsa_shape rsa_3072 = {3072, {{MIXED, 1536, 302}, {MIXED, 1536, 1032}}};
    /* Stock blinds for the longer exponent, and does so anew at the 33rd use. */
    const struct rsa_parts keys[] = {rsa_parts(&rsa_2048, NULL), rsa_parts(&rsa_three_primes, NULL),
                                     rsa_parts(&rsa_3072, NULL), rsa_parts(&rsa_4096, NULL),
                                     rsa_parts(&rsa_4096, number((1 << 19) - 1))};
    pthread_attr_t attributes;
    pthread_t thread;

    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    for (size_t i = 0; i < COUNT(keys); i++) {
        EVP_PKEY *key = rsa_key(&keys[i], IMPORTED);
        struct blob *signature;

        for (int use = 0; use < 34; use++)
            EXPECT(RSA_PRIVATE, ACCELERATED,
                   CHECK(pthread_create(&thread, &attributes, sign_once, key) == 0 &&
                         pthread_join(thread, (void **)&signature) == 0));
        show_bytes("signature", signature->data, signature->size);
        EVP_PKEY_free(key);
    }
}

/* A job's stack is on the heap, with no guard page, so this one paints its own and measures. */
static int measure_job(void *unused)
{
    /* The stack has 32 KB, of which OpenSSL's frames above this one take under 1 KB. */
    enum { ROOM = 30 << 10, MARGIN = 4 << 10, PAINT = 0xa5 };
    volatile unsigned char *floor = (unsigned char *)__builtin_frame_address(0) - ROOM;

    for (int i = 0; i < MARGIN; i++)
        floor[i] = PAINT;
    use_every_size(NULL);
    for (int i = 0; i < MARGIN; i++)
        CHECK(floor[i] == PAINT);
    return 1;
}

TOPIC(async_job_stack)
{
    ASYNC_WAIT_CTX *wait = ASYNC_WAIT_CTX_new();
    ASYNC_JOB *job = NULL;
    int status;

    CHECK(ASYNC_start_job(&job, wait, &status, measure_job, NULL, 0) == ASYNC_FINISH && status == 1);
    ASYNC_WAIT_CTX_free(wait);
}

TOPIC(small_file_limit)
{
    struct rlimit limit;

    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = 4096;
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    load_powm();
    EVP_PKEY *key = load("rsa.pem");
    CHECK(sign_and_verify(key) == 1 && access("counts", F_OK) != 0);
    EVP_PKEY_free(key);
}

static void *load_while_cancelled(void *has_loaded)
{
    CHECK(pthread_cancel(pthread_self()) == 0);
    load_powm();
    *(bool *)has_loaded = true;
    pthread_testcancel();
    return NULL;
}

TOPIC(pending_cancellation)
{
    pthread_t thread;
    bool has_loaded = false;
    void *result;

    CHECK(pthread_create(&thread, NULL, load_while_cancelled, &has_loaded) == 0);
    CHECK(pthread_join(thread, &result) == 0 && has_loaded && result == PTHREAD_CANCELED);
    use_usual_keys();
}
