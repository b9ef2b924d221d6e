/* Stops a thread at each of the module's allocations, and so in the middle of each operation and each
 * table's construction. A child that is forked just then must be able to use the same key. */
#include "steps.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>

static enum operation operation;
static int forks;

/* Stock holds a lock of the key's while it makes a blinding factor, with or without powm. */
static bool is_blinding(void)
{
    void *frames[64];
    Dl_info info;

    for (int i = backtrace(frames, COUNT(frames)) - 1; i >= 0; i--)
        if (dladdr(frames[i], &info) && info.dli_sname != NULL && strstr(info.dli_sname, "BN_BLINDING"))
            return true;
    return false;
}

static bool use_key(void)
{
    EXPECT(operation, ACCELERATED, CHECK(try_step(operation, NULL)));
    return true;
}

static void *fork_and_use_key(void *unused)
{
    CHECK(in_child(use_key));
    return NULL;
}

static bool wait_for_fork(bool by_powm)
{
    pthread_t other;

    if (by_powm && !is_blinding()) {
        CHECK(pthread_create(&other, NULL, fork_and_use_key, NULL) == 0 && pthread_join(other, NULL) == 0);
        forks++;
    }
    return false;
}

TOPIC(forks)
{
    prepare_steps("rsa.pem");
    for (operation = 0; operation < (enum operation)STEPS; operation++) {
        forks = 0;
        for (int use = 0; use < (operation <= RSA_PUBLIC || operation == DH_DERIVE ? 2 : MANY); use++)
            CHECK(try_step(operation, wait_for_fork));
        CHECK(forks > 0);
    }
}
