/* Refuses each allocation in turn. An error or a right result will do; a crash will not. */
#include "steps.h"

static enum operation operation;
/* Whether only the module's allocations count, and whether all the later ones fail too. */
static bool only_powm, lasting;
static long left;

static bool refuse(bool by_powm)
{
    if (only_powm && !by_powm)
        return false;
    return --left == -1 || (left < 0 && lasting);
}

/* Each attempt tells whether it met a refusal. */
static void refuse_each(bool (*attempt)(void))
{
    for (left = 0; in_child(attempt); left++)
        continue;
    CHECK(left > 0);
}

static bool attempt_step(void)
{
    bool earns_table = only_powm && operation >= DSA_SIGN && operation <= DH_KEYGEN;

    for (int use = 0; use < (earns_table ? MANY : 1) && left >= 0; use++)
        CHECK(!try_step(operation, refuse) || !only_powm || ERR_peek_error() == 0);
    /* The key is none the worse for it. */
    CHECK(try_step(operation, NULL) || !only_powm);
    return left < 0;
}

TOPIC(starved_operations)
{
    prepare_steps("rsa.pem");
    for (int mode = 0; mode < 3; mode++) {
        only_powm = mode > 0;
        lasting = mode > 1;
        for (operation = 0; operation < (enum operation)STEPS; operation++)
            if (!lasting || operation <= RSA_PUBLIC)
                refuse_each(attempt_step);
    }
    prepare_steps("rsa-e.pem");
    operation = RSA_PRIVATE;
    for (int mode = 0; mode < 2; mode++) {
        lasting = mode > 0;
        refuse_each(attempt_step);
    }
}

/* From loading the module to the known-answer tests. */
static bool attempt_start(void)
{
    struct blob signature;

    before_allocation = refuse;
    EVP_PKEY *key = load("rsa.pem");
    int status = sign(key, NULL, &signature);
    before_allocation = NULL;
    CHECK(status != 1 || verify(key, &signature) == 1);
    EVP_PKEY_free(key);
    return left < 0;
}

BARE_TOPIC(starved_start)
{
    only_powm = true;
    refuse_each(attempt_start);
}
