/* Keys shared by threads, used after a fork, and used on the 32 KB stack of an async job. */
#include "client.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <openssl/async.h>

enum { RSA_KEY, MULTI_PRIME_KEY, STOCK_BLINDED_KEY, DSA_KEY, DH_KEY, KEYS };
enum { THREADS = 8, ROUNDS = 4 };

static EVP_PKEY *shared[KEYS];
static pthread_barrier_t start;

static int use_keys(void *unused)
{
    EVP_PKEY *peer = generate(context_for(shared[DH_KEY]), NULL, NULL);
    struct blob ours, theirs;

    for (int i = 0; i < DH_KEY; i++) {
        EVP_PKEY *copy = EVP_PKEY_dup(shared[i]);

        CHECK(sign_and_verify(shared[i]) == 1 && sign_and_verify(copy) == 1);
        EVP_PKEY_free(copy);
    }
    CHECK(derive(shared[DH_KEY], peer, false, &ours) == 1 &&
          derive(peer, shared[DH_KEY], false, &theirs) == 1);
    CHECK(same_bytes(&ours, &theirs));
    EVP_PKEY_free(peer);
    return 1;
}

static void *run_thread(void *unused)
{
    pthread_barrier_wait(&start);
    use_keys(NULL);
    return NULL;
}

static void in_threads(void)
{
    pthread_t threads[THREADS];

    CHECK(pthread_barrier_init(&start, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run_thread, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    pthread_barrier_destroy(&start);
}

static void in_child(void)
{
    pid_t child = fork();
    int status;

    if (child == 0)
        _Exit(!use_keys(NULL));
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void in_async_job(void)
{
    ASYNC_WAIT_CTX *wait = ASYNC_WAIT_CTX_new();
    ASYNC_JOB *job = NULL;
    int status;

    CHECK(ASYNC_start_job(&job, wait, &status, use_keys, NULL, 0) == ASYNC_FINISH && status == 1);
    ASYNC_WAIT_CTX_free(wait);
}

/* The keys are unused, so that their caches fill in the place under test. */
static void with_fresh_keys(bool import, void (*first)(void), void (*second)(void))
{
    static const char *const files[KEYS] = {"rsa.pem", "rsa3.pem", "rsa-e.pem", "dsa.pem", "dh.pem"};

    for (int i = 0; i < KEYS; i++) {
        EVP_PKEY *file = load(files[i]);

        shared[i] = import ? imported(file, EVP_PKEY_KEYPAIR) : EVP_PKEY_dup(file);
        EVP_PKEY_free(file);
    }
    EXPECT(RSA_PRIVATE, ACCELERATED, first());
    EXPECT(RSA_PRIVATE, ACCELERATED, second());
    for (int i = 0; i < KEYS; i++)
        EVP_PKEY_free(shared[i]);
}

TOPIC(concurrency)
{
    for (int round = 0; round < ROUNDS; round++) {
        with_fresh_keys(round % 2, in_threads, in_child);
        with_fresh_keys(round % 2, in_async_job, in_async_job);
    }
}
