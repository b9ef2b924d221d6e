/* Flips bits in all that the module keeps. Each flip is tried in a child, and every result must be right. */
#include "steps.h"

enum { FAULT_INDEX = 3, FLIPS_IN_A_BLOCK = 24 };

static enum operation operation;
static uint64_t *flipped[2], bit;

static uint64_t faults(void)
{
    return tally(operation).by_outcome[FAULT_INDEX];
}

/* Tells whether powm noticed. If so it must have recovered, and built again any table that it dropped. */
static bool work_with_flips(void)
{
    uint64_t before = faults();
    size_t held = bytes_held();

    for (size_t i = 0; i < COUNT(flipped); i++)
        if (flipped[i] != NULL)
            *flipped[i] ^= bit;
    /* Damage to two things may take two operations to find. */
    for (size_t i = 0; i < COUNT(flipped); i++)
        EXPECT(operation, ACCELERATED | FAULT, CHECK(try_step(operation, NULL) && ERR_peek_error() == 0));
    /* A low bit of a floating-point limb spoils only some results, so it may not have mattered yet. */
    if (faults() == before)
        return false;

    for (int use = 0; use == 0 || bytes_held() < held; use++)
        EXPECT(operation, ACCELERATED, CHECK(use < 2 * MANY && try_step(operation, NULL)));
    return true;
}

/* Returns in how many of the blocks a flip was noticed. */
static size_t flip_throughout(const struct blocks *blocks)
{
    static uint64_t seed = 11;
    size_t noticed = 0;

    for (const struct block *block = blocks->list; block < blocks->list + blocks->count; block++) {
        size_t stride = block->count / FLIPS_IN_A_BLOCK + 1;
        bool was_noticed = false;

        for (size_t i = 0; i + stride <= block->count; i += stride) {
            seed = seed * 6364136223846793005 + 1442695040888963407;
            flipped[0] = &block->words[i + (seed >> 32) % stride];
            bit = 1ULL << (seed >> 58);
            was_noticed |= in_child(work_with_flips);
        }
        noticed += was_noticed;
    }
    return noticed;
}

/* What the module keeps after this many uses, and did not before. */
static struct blocks kept_for(enum operation wanted, int uses)
{
    size_t start = next_serial;

    operation = wanted;
    for (int use = 0; use < uses; use++)
        EXPECT(operation, ACCELERATED, CHECK(try_step(operation, NULL)));
    return numbers_since(start);
}

static void flip_in_rsa_key(const char *file)
{
    static const char *const shares[] = {"rsa-exponent1", "rsa-exponent2", "rsa-coefficient1"};
    EVP_PKEY *key = fresh(file);

    prepare_steps(file);
    struct blocks public = kept_for(RSA_PUBLIC, 2);
    CHECK(flip_throughout(&public) >= 2);
    struct blocks private = kept_for(RSA_PRIVATE, 1);
    /* A private key has its own copy of the modulus, for the check. */
    struct blocks check = alike(&private, &public, true);
    CHECK(check.count >= 2 && flip_throughout(&private) >= 8);

    /* One half alone is wrong, which is the result that would give the primes away. */
    for (size_t i = 0; i < COUNT(shares); i++) {
        uint64_t word = word_of(key, shares[i]);

        flipped[0] = NULL;
        for (const struct block *block = private.list; block < private.list + private.count; block++)
            for (size_t j = 0; j < block->count; j++)
                if (block->words[j] == word) {
                    flipped[0] = &block->words[j];
                    CHECK(in_child(work_with_flips));
                }
        CHECK(flipped[0] != NULL);
    }
    /* No second flip, in the numbers of the check itself, lets a wrong half through. */
    flipped[1] = flipped[0];
    CHECK(flip_throughout(&check) == check.count);
    flipped[1] = NULL;
    EVP_PKEY_free(key);
}

TOPIC(rsa_faults)
{
    flip_in_rsa_key("rsa.pem");
    flip_in_rsa_key("rsa3.pem");
    flip_in_rsa_key("rsa-e.pem");
}

static void flip_in_tables(enum operation wanted, uint64_t tables)
{
    uint64_t before = tally(TABLE_BUILD).by_outcome[0];
    struct blocks all = kept_for(wanted, MANY), large = {0};

    for (size_t i = 0; i < all.count; i++)
        if (all.list[i].count > 4096)
            large.list[large.count++] = all.list[i];
    CHECK(tally(TABLE_BUILD).by_outcome[0] == before + tables && large.count == tables);
    CHECK(flip_throughout(&all) > tables);
    /* A secret exponent's scan reads every entry. A public one reads, and checks, only those that it needs.
     */
    CHECK(wanted == DSA_VERIFY || flip_throughout(&large) == tables);
}

TOPIC(group_faults)
{
    /* A new DH key has its own copy of the modulus, and so finds nothing kept. */
    static const enum operation untabled[] = {DSA_SIGN, DSA_VERIFY, DH_DERIVE};

    prepare_steps("rsa.pem");
    size_t start = next_serial;
    for (size_t i = 0; i < COUNT(untabled); i++) {
        kept_for(untabled[i], 1);
        struct blocks moduli = numbers_since(start);
        CHECK(flip_throughout(&moduli) >= 2);
    }
    flip_in_tables(DSA_VERIFY, 2);
    flip_in_tables(DSA_SIGN, 1);
    flip_in_tables(DH_KEYGEN, 1);
}
