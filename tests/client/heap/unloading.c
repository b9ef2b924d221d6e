/* Loads and unloads the provider again and again, while other threads use the same keys. */
#include "steps.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 4, LOADS = 40 };

static atomic_bool is_over;
static atomic_int steps_done;

static void *work(void *unused)
{
    static const enum operation operations[] = {RSA_PRIVATE, RSA_PUBLIC, DSA_SIGN, DSA_VERIFY, DH_DERIVE};

    while (!is_over)
        CHECK(try_step(operations[steps_done++ % COUNT(operations)], NULL));
    return NULL;
}

static void wait_for_steps(int count)
{
    for (int goal = steps_done + count; steps_done < goal;)
        sched_yield();
}

TOPIC(threads_at_unload)
{
    /* The threads fetch nothing from this context, so only powm's own state is raced. */
    OSSL_LIB_CTX *context = OSSL_LIB_CTX_new();
    pthread_t threads[THREADS];
    size_t start = 0;

    CHECK(OSSL_PROVIDER_set_default_search_path(context, "."));
    prepare_steps("rsa.pem");
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int load = 0; load < LOADS; load++) {
        OSSL_PROVIDER *powm = OSSL_PROVIDER_load(context, "powm");

        wait_for_steps(load % 10 == 0 ? 4 * MANY : 2 * THREADS + load % 7);
        /* Some of what the first load makes is kept for good. */
        start = load == 0 ? next_serial : start;
        CHECK(powm != NULL && OSSL_PROVIDER_unload(powm));
        wait_for_steps(load % 3);
    }
    is_over = true;
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(next_serial > start && numbers_since(start).count == 0);
    OSSL_LIB_CTX_free(context);
}
