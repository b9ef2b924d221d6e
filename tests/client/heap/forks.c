/* Stops a thread at each of the module's allocations, and so in the middle of each operation and each
 * table's construction. A child that is forked just then must be able to use the same key. */
#include "steps.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>

#include <openssl/rsa.h>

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

static bool (*childs_work)(void);

static void *run_child(void *unused)
{
    CHECK(in_child(childs_work));
    return NULL;
}

static bool wait_for_fork(bool by_powm)
{
    pthread_t other;

    if (by_powm && !is_blinding()) {
        CHECK(pthread_create(&other, NULL, run_child, NULL) == 0 && pthread_join(other, NULL) == 0);
        forks++;
    }
    return false;
}

TOPIC(forks)
{
    childs_work = use_key;
    prepare_steps("rsa.pem");
    for (operation = 0; operation < (enum operation)STEPS; operation++) {
        forks = 0;
        for (int use = 0; use < (operation <= RSA_PUBLIC || operation == DH_DERIVE ? 2 : MANY); use++)
            CHECK(try_step(operation, wait_for_fork));
        CHECK(forks > 0);
    }
    prepare_steps("rsa-e.pem");
    operation = RSA_PRIVATE;
    forks = 0;
    CHECK(try_step(operation, wait_for_fork) && try_step(operation, wait_for_fork) && forks > 0);
}

static RSA *rsa;
/* The serials of what is kept of that key. */
static size_t first_kept, past_kept;

static size_t kept_blocks(void)
{
    return numbers_since(first_kept).count - numbers_since(past_kept).count;
}

static bool free_key(void)
{
    CHECK(kept_blocks() > 0);
    RSA_free(rsa);
    return kept_blocks() == 0;
}

/* The thread that was using the key is not in the child, so the key's memory must not wait for it. */
TOPIC(freeing_after_a_fork)
{
    EVP_PKEY *file = load("rsa.pem");
    struct blob out;

    CHECK(rsa = RSAPrivateKey_dup(EVP_PKEY_get0_RSA(file)));
    first_kept = next_serial;
    CHECK(RSA_private_encrypt(sizeof message, message, out.data, rsa, RSA_PKCS1_PADDING) > 0);
    past_kept = next_serial;
    childs_work = free_key;
    before_allocation = wait_for_fork;
    CHECK(RSA_private_encrypt(sizeof message, message, out.data, rsa, RSA_PKCS1_PADDING) > 0);
    before_allocation = NULL;
    CHECK(forks > 0);
    RSA_free(rsa);
    EVP_PKEY_free(file);
}
