/* Watches the numbers that the module's own blinding gives to the CRT. */
#include "steps.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <openssl/rsa.h>

enum { BYTES = 256, LINE = 64, MOST_SIGNATURES = 8 };

static RSA *key;
static const unsigned char input[BYTES] = {0, 1, 2, 3};
static size_t first_serial;
/* Forked children share it. */
static struct seen {
    size_t count;
    unsigned char inputs[MOST_SIGNATURES][BYTES];
} * seen;

static void use_new_key(void)
{
    EVP_PKEY *file = load("rsa.pem");

    CHECK(key = RSAPrivateKey_dup(EVP_PKEY_get0_RSA(file)));
    EVP_PKEY_free(file);
}

static void sign_input(void)
{
    unsigned char out[BYTES];

    CHECK(RSA_private_encrypt(BYTES, input, out, key, RSA_NO_PADDING) == BYTES);
}

/* The block's number, if it may be one modulo n. */
static const unsigned char *number_in(const struct block *block)
{
    const unsigned char *start = (unsigned char *)block->words + -(uintptr_t)block->words % LINE;

    return start + BYTES <= (unsigned char *)(block->words + block->count) ? start : NULL;
}

/* The CRT takes y to z = y^(d-1), so its input is the number beside which there is a z with (y z)^e = y. */
static bool is_crt_pair(const unsigned char *input, const unsigned char *output)
{
    BIGNUM *y = BN_native2bn(input, BYTES, NULL), *z = BN_native2bn(output, BYTES, NULL);
    BN_CTX *ctx = BN_CTX_new();

    CHECK(BN_mod_mul(z, y, z, RSA_get0_n(key), ctx));
    CHECK(BN_mod_exp(z, z, RSA_get0_e(key), RSA_get0_n(key), ctx));
    bool is_pair = BN_num_bytes(y) > BYTES / 2 && BN_cmp(y, z) == 0;
    BN_CTX_free(ctx);
    BN_free(y);
    BN_free(z);
    return is_pair;
}

static bool look_for_crt_input(bool by_powm)
{
    if (!by_powm)
        return false;
    struct blocks blocks = numbers_since(first_serial);
    for (size_t i = 0; i < blocks.count * blocks.count && before_allocation != NULL; i++) {
        const unsigned char *y = number_in(&blocks.list[i / blocks.count]);
        const unsigned char *z = number_in(&blocks.list[i % blocks.count]);

        if (y != NULL && z != NULL && is_crt_pair(y, z)) {
            memcpy(seen->inputs[seen->count++], y, BYTES);
            before_allocation = NULL;
        }
    }
    return false;
}

static bool watch_signature(void)
{
    first_serial = next_serial;
    before_allocation = look_for_crt_input;
    EXPECT(RSA_PRIVATE, ACCELERATED, sign_input());
    CHECK(before_allocation == NULL);
    return true;
}

static bool watch_child_and_grandchild(void)
{
    return in_child(watch_signature) && watch_signature();
}

/* One message is signed each time. The two children and their children are all forked from the same count. */
TOPIC(crt_inputs_differ)
{
    seen = mmap(NULL, sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(seen != MAP_FAILED);
    CHECK(BN_bn2nativepad(BN_bin2bn(input, BYTES, NULL), seen->inputs[seen->count++], BYTES) == BYTES);
    use_new_key();
    sign_input();

    CHECK(watch_signature() && in_child(watch_child_and_grandchild) && in_child(watch_child_and_grandchild));
    CHECK(watch_signature() && watch_signature() && seen->count == MOST_SIGNATURES);
    for (size_t i = 0; i < seen->count; i++)
        for (size_t j = 0; j < i; j++)
            CHECK(memcmp(seen->inputs[i], seen->inputs[j], BYTES) != 0);
    RSA_free(key);
}

/* From now on, the listed system calls of this process get one answer, and all others another. */
static void filter_calls(const int *calls, size_t count, unsigned if_listed, unsigned otherwise)
{
    struct sock_filter steps[16] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_fprog program = {count + 3, steps};

    for (size_t i = 0; i < count; i++)
        steps[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], count - i, 0);
    steps[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, otherwise);
    steps[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, if_listed);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static bool sign_in_a_sandbox(void)
{
    /* The allocator's, the counters' where the C library cannot tell the CPU without it, and the last. */
    static const int allowed[] = {SYS_brk, SYS_mmap, SYS_munmap, SYS_getcpu, SYS_exit_group};

    filter_calls(allowed, COUNT(allowed), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    for (int use = 0; use < MANY; use++)
        sign_input();
    return true;
}

TOPIC(signing_needs_no_system_call)
{
    use_new_key();
    EXPECT(RSA_PRIVATE, ACCELERATED, CHECK(in_child(sign_in_a_sandbox)));
    RSA_free(key);
}

BARE_TOPIC(stock_blinds_without_a_key)
{
    static const int refused[] = {SYS_getrandom};

    filter_calls(refused, COUNT(refused), SECCOMP_RET_ERRNO | ENOSYS, SECCOMP_RET_ALLOW);
    CHECK(OSSL_PROVIDER_load(NULL, "default") != NULL && load_mock() != NULL);
    use_new_key();
    random_draws = 0;
    EXPECT(RSA_PRIVATE, ACCELERATED, sign_input());
    CHECK(random_draws > 0);
    RSA_free(key);
}
