/* Fixed-base tables, and the DH peer check. */
#include "client.h"

#include <pthread.h>

/* More uses than any table waits for. */
enum { USES = 64, THREADS = 4 };

static void expect_tables(struct tally before, uint64_t built)
{
    CHECK(!powm_expected() || tally(TABLE_BUILD).by_outcome[0] == before.by_outcome[0] + built);
}

static void show_new_key(EVP_PKEY *group, const char *option, const char *value)
{
    EVP_PKEY *key;

    EXPECT(DH_KEYGEN, ACCELERATED, key = generate(context_for(group), option, value));
    show_and_free("key", key);
}

static void check_pair(EVP_PKEY *key)
{
    const BIGNUM *public_value = power(key_number(key, "g"), key_number(key, "priv"), key_number(key, "p"));
    EVP_PKEY_CTX *ctx = context_for(key);

    CHECK(BN_cmp(public_value, key_number(key, "pub")) == 0);
    CHECK(EVP_PKEY_public_check(ctx) == 1 && EVP_PKEY_private_check(ctx) == 1);
    EVP_PKEY_CTX_free(ctx);
}

static void dh_keys(EVP_PKEY *group)
{
    struct tally before = tally(TABLE_BUILD);

    show_new_key(group, NULL, NULL);
    expect_tables(before, 0);
    for (int i = 0; i < USES; i++)
        show_new_key(group, NULL, NULL);
    expect_tables(before, 1);

    EVP_PKEY *key = generate(context_for(group), NULL, NULL);
    struct blob secret;

    check_pair(key);
    /* Another length of exponent, and a peer that comes again and again, use no table. */
    show_new_key(group, "priv_len", "700");
    for (int i = 0; i < USES; i++)
        CHECK(derive(key, key, false, &secret) == 1);
    show_bytes("secret", secret.data, secret.size);
    expect_tables(before, 1);
    EVP_PKEY_free(key);
    EVP_PKEY_free(group);
}

static void dsa_signatures(void)
{
    EVP_PKEY *key = load("dsa.pem"), *stranger = generate(context_for(key), NULL, NULL);
    struct tally before = tally(TABLE_BUILD);
    struct blob signature, digest = {.size = 32};

    for (int i = 0; i < USES; i++) {
        EXPECT(DSA_SIGN, ACCELERATED, show_result("signature", sign(key, NULL, &signature), &signature));
        EXPECT(DSA_VERIFY, ACCELERATED, CHECK(verify(key, &signature) == 1));
    }
    /* One table signs, and two verify. */
    expect_tables(before, 3);

    /* This key has the table of g, and none of its own. */
    show_status("another key", verify(stranger, &signature));
    CHECK(sign_and_verify(stranger) == 1);
    signature.data[signature.size - 1] ^= 1;
    show_status("altered", verify(key, &signature));

    /* A digest of zeros makes the exponent of g zero. */
    EVP_PKEY_CTX *ctx = context_for(key);

    CHECK(apply(key, EVP_PKEY_sign_init_ex, EVP_PKEY_sign, NULL, digest.data, digest.size, &signature) == 1);
    CHECK(EVP_PKEY_verify_init(ctx) == 1);
    EXPECT(DSA_VERIFY, ACCELERATED,
           CHECK(EVP_PKEY_verify(ctx, signature.data, signature.size, digest.data, digest.size) == 1));
    expect_tables(before, 3);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(stranger);
    EVP_PKEY_free(key);
}

struct worker {
    pthread_t thread;
    EVP_PKEY *keys[USES];
};

static void *generate_keys(void *argument)
{
    struct worker *worker = argument;

    rewind_random();
    for (int i = 0; i < USES; i++)
        worker->keys[i] = generate(context_named("DH"), "group", "ffdhe4096");
    return NULL;
}

/* Some threads go on without the table while another builds it. */
static void while_a_table_is_built(void)
{
    struct tally before = tally(TABLE_BUILD);
    struct worker workers[THREADS];

    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&workers[i].thread, NULL, generate_keys, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(workers[i].thread, NULL) == 0);
        for (int j = 0; j < USES; j++)
            show_and_free("key", workers[i].keys[j]);
    }
    expect_tables(before, 1);
}

TOPIC(tables)
{
    dh_keys(generate(context_named("DH"), "group", "ffdhe2048"));
    dh_keys(generate(context_named("DH"), "group", "modp_3072"));
    dh_keys(load("own.params"));
    dsa_signatures();
    while_a_table_is_built();
}

/* Uses each of some 2048-bit groups in turn. Returns how many tables that built. */
static uint64_t use_groups(int first, int count, int uses)
{
    enum { LIMIT = 8 << 20, ALL_ELSE = 1 << 20 };
    static size_t start;
    uint64_t before = tally(TABLE_BUILD).by_outcome[0];

    start = start != 0 ? start : heap_in_use();
    for (int i = first; i < first + count; i++) {
        const struct field fields[] = {{"p", from_recipe((struct recipe){MIXED, 2048, 0}, i)},
                                       {"g", number(2)}};
        EVP_PKEY *group = from_fields("DH", EVP_PKEY_KEY_PARAMETERS, fields, COUNT(fields));

        for (int use = 1; use < uses; use++)
            EVP_PKEY_free(generate(context_for(group), "priv_len", "256"));
        show_new_key(group, "priv_len", "256");
        EVP_PKEY_free(group);
        CHECK(heap_in_use() < start + LIMIT + ALL_ELSE);
    }
    return tally(TABLE_BUILD).by_outcome[0] - before;
}

/* A table takes the time of four powers to build, and a power saves a quarter of its time over stock. */
TOPIC(table_flood)
{
    enum { GROUPS = 130, BRIEF = 8, LONG = 24, USES_THAT_PAY = 16 };
    size_t start = heap_in_use();
    uint64_t unpaid = use_groups(0, GROUPS / 2, BRIEF);

    CHECK(unpaid <= GROUPS / 2 * BRIEF / USES_THAT_PAY * 4 / 3);
    /* Their tables would take twice the 8 MiB that the cache has. Those that push others out are rationed. */
    uint64_t paid = use_groups(GROUPS, GROUPS, LONG);
    CHECK(!powm_expected() || (paid > 10 && paid < GROUPS / 2 && heap_in_use() > start + (7 << 20)));
}

/* A peer that lives beside the key, as one from a TLS handshake does. */
static EVP_PKEY *peer_of(EVP_PKEY *key, const BIGNUM *value)
{
    const struct field fields[] = {{"p", key_number(key, "p")},
                                   {"q", key_number(key, "q")},
                                   {"g", key_number(key, "g")},
                                   {"pub", value}};

    return from_fields(EVP_PKEY_get0_type_name(key), EVP_PKEY_PUBLIC_KEY, fields, COUNT(fields));
}

static bool passes_check(EVP_PKEY *key, const BIGNUM *value)
{
    EVP_PKEY *peer = peer_of(key, value);
    EVP_PKEY_CTX *ctx = context_for(peer);
    int status = EVP_PKEY_public_check(ctx);

    show_status("outside the subgroup", status);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(peer);
    return status == 1;
}

static void show_verdicts(EVP_PKEY *key, const BIGNUM *value, unsigned outcomes)
{
    EVP_PKEY *peer = peer_of(key, value);
    EVP_PKEY_CTX *ctx = context_for(peer);
    struct blob secret;

    EXPECT(DH_CHECK, outcomes, show_status("full", EVP_PKEY_public_check(ctx)));
    show_status("quick", EVP_PKEY_public_check_quick(ctx));
    show_result("secret", derive(key, peer, true, &secret), &secret);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(peer);
}

static void peers_of(EVP_PKEY *key, bool is_safe_prime)
{
    const BIGNUM *p = key_number(key, "p"), *q = key_number(key, "q"), *member = key_number(key, "pub");
    /* Newer versions test only the range in these groups, which leaves nothing to speed up. */
    bool only_range = is_safe_prime && passes_check(key, plus(p, -2));

    show_verdicts(key, member, only_range ? UNCOUNTED : ACCELERATED);
    show_verdicts(key, sum(p, member), only_range ? UNCOUNTED : UNSUPPORTED);
    for (long y = -2; y < 8; y++) {
        const BIGNUM *value = y < 0   ? plus(p, y)
                              : y < 6 ? number(y)
                                      : from_recipe((struct recipe){MIXED, 999, 0}, (int)y);
        bool belongs = y != 1 && BN_is_one(power(value, q, p));

        printf("peer %ld\n", y);
        show_verdicts(key, value, only_range ? UNCOUNTED : belongs ? ACCELERATED : UNSUPPORTED);
    }
    EVP_PKEY_free(key);
}

TOPIC(dh_peer_checks)
{
    EVP_PKEY *x942 = load("dhx.params");

    peers_of(generate(context_named("DH"), "group", "ffdhe2048"), true);
    peers_of(generate(context_named("DH"), "group", "modp_2048"), true);
    peers_of(generate(context_named("DH"), "group", "dh_2048_256"), false);
    peers_of(generate(context_for(x942), NULL, NULL), false);
    EVP_PKEY_free(x942);
}
