/* Checks single steps against powm's counters. provider/counts describes the file. */
#include "client.h"

struct block {
    uint64_t header[8];
    struct tally shards[32][8];
};

bool powm_expected(void)
{
    return getenv("EXPECT_POWM") != NULL;
}

unsigned outcome_at(int modulus_bits)
{
    bool may_decline = modulus_bits < 1024 && getenv("POWM_KERNEL") == NULL;

    return may_decline ? ACCELERATED | NOT_FASTER : ACCELERATED;
}

unsigned public_outcome_at(int modulus_bits, int exponent_bits)
{
    return outcome_at(exponent_bits > 16 && modulus_bits >= 2000 ? modulus_bits : 0);
}

struct tally tally(enum operation operation)
{
    struct tally total = {0};
    struct block block;
    /* The file does not exist until powm loads. */
    FILE *file = powm_expected() ? fopen(getenv("POWM_COUNTS"), "rb") : NULL;

    if (file == NULL)
        return total;
    CHECK(fread(&block, sizeof block, 1, file) == 1 && block.header[1] == 1);
    fclose(file);
    for (size_t shard = 0; shard < COUNT(block.shards); shard++)
        for (int outcome = 0; outcome < OUTCOMES; outcome++)
            total.by_outcome[outcome] += block.shards[shard][operation].by_outcome[outcome];
    return total;
}

uint64_t times_counted(enum operation operation)
{
    struct tally all = tally(operation);
    uint64_t times = 0;

    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        times += all.by_outcome[outcome];
    return times;
}

void check_outcomes(const char *file, int line, enum operation operation, unsigned allowed,
                    const struct tally *before)
{
    struct tally after = tally(operation);
    unsigned seen = 0;

    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        if (after.by_outcome[outcome] != before->by_outcome[outcome])
            seen |= 1U << outcome;
    if (seen == 0)
        seen = UNCOUNTED;
    if (powm_expected() && (seen & ~allowed) != 0) {
        fprintf(stderr, "outcomes %#x were counted, but only %#x are allowed\n", seen, allowed);
        fail(file, line, "EXPECT");
    }
}
