#include "steps.h"

#include <sys/wait.h>
#include <unistd.h>

enum { RSA_KEY, DSA_KEY, DH_KEY, KEYS };

/* The spare copies check results. */
static EVP_PKEY *keys[KEYS], *spares[KEYS];
static struct blob answers[KEYS];

static int sign_digest(EVP_PKEY *key, struct blob *signature)
{
    return apply(key, EVP_PKEY_sign_init_ex, EVP_PKEY_sign, NULL, message, sizeof message, signature);
}

static int verify_digest(EVP_PKEY *key, const struct blob *signature)
{
    EVP_PKEY_CTX *ctx = context_for(key);
    int status = EVP_PKEY_verify_init(ctx);

    if (status == 1)
        status = EVP_PKEY_verify(ctx, signature->data, signature->size, message, sizeof message);
    EVP_PKEY_CTX_free(ctx);
    return status;
}

void prepare_steps(const char *rsa_file)
{
    const char *const files[KEYS] = {rsa_file, "dsa.pem", "dh.pem"};

    for (int i = 0; i < KEYS; i++) {
        keys[i] = fresh(files[i]);
        spares[i] = fresh(files[i]);
    }
    for (int i = 0; i < DH_KEY; i++)
        CHECK(sign_digest(spares[i], &answers[i]) == 1 && verify_digest(spares[i], &answers[i]) == 1);
    CHECK(derive(spares[DH_KEY], spares[DH_KEY], true, &answers[DH_KEY]) == 1);
}

bool try_step(enum operation operation, bool (*hook)(bool by_powm))
{
    size_t i = operation / 2;
    EVP_PKEY *made = NULL;
    struct blob out = answers[i];
    int status;

    before_allocation = hook;
    if (operation == RSA_PRIVATE || operation == DSA_SIGN)
        status = sign_digest(keys[i], &out);
    else if (operation == DH_KEYGEN)
        status = (made = try_generate(context_for(keys[i]), NULL, NULL)) != NULL;
    else if (operation == DH_DERIVE)
        status = derive(keys[i], keys[i], true, &out);
    else
        status = verify_digest(keys[i], &answers[i]);
    before_allocation = NULL;
    /* Stock 3.0 reports success, with a size of -1, if it has no memory to encode a DSA signature. */
    if (out.size > sizeof out.data)
        return false;

    if (status == 1 && made != NULL)
        CHECK(BN_cmp(key_number(made, "pub"),
                     power(key_number(made, "g"), key_number(made, "priv"), key_number(made, "p"))) == 0);
    else if (status == 1)
        CHECK(operation == DSA_SIGN ? verify_digest(spares[i], &out) == 1 : same_bytes(&out, &answers[i]));
    EVP_PKEY_free(made);
    return status == 1;
}

bool in_child(bool (*work)(void))
{
    enum { YES = 10, NO };
    pid_t child = fork();
    int status;

    if (child == 0) {
        /* Ends a child that waits for a lock forever. */
        alarm(120);
        _Exit(work() ? YES : NO);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && (WEXITSTATUS(status) == YES || WEXITSTATUS(status) == NO));
    return WEXITSTATUS(status) == YES;
}
