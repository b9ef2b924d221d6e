/* Diffie-Hellman. With repeatable random numbers, generated keys equal stock's bit for bit. */
#include "damage.h"

#include <openssl/dh.h>

static EVP_PKEY *peer_with(EVP_PKEY *key, const BIGNUM *public_value)
{
    EVP_PKEY *peer = EVP_PKEY_new();
    DH *dh = DHparams_dup(EVP_PKEY_get0_DH(key));

    CHECK(dh != NULL && DH_set0_key(dh, BN_dup(public_value), NULL) &&
          EVP_PKEY_assign(peer, EVP_PKEY_DH, dh));
    return peer;
}

static void show_secret(EVP_PKEY *key, const BIGNUM *public_value, bool check_peer, unsigned outcomes)
{
    EVP_PKEY *peer = peer_with(key, public_value);
    struct blob secret;

    EXPECT(DH_DERIVE, outcomes, show_result("secret", derive(key, peer, check_peer, &secret), &secret));
    EVP_PKEY_free(peer);
}

TOPIC(dh_groups)
{
    static const char *const groups[] = {"ffdhe2048", "ffdhe3072", "modp_2048", "dh_2048_256", "modp_1536",
                                         "ffdhe4096", "ffdhe6144", "ffdhe8192", "dh_1024_160"};
    enum { WITH_EDGE_PEERS = 4 };

    for (size_t i = 0; i < COUNT(groups); i++) {
        EVP_PKEY *key;

        printf("== %s\n", groups[i]);
        EXPECT(DH_KEYGEN, ACCELERATED, key = generate(context_named("DH"), "group", groups[i]));
        show_secret(key, key_number(key, "pub"), false, ACCELERATED);
        /* Small values, in and out of the subgroup, and those around p. */
        for (long y = -3; y < 12 && i < WITH_EDGE_PEERS; y++) {
            const BIGNUM *value = y < 0 ? plus(key_number(key, "p"), y + 2) : number(y);

            printf("peer %ld\n", y);
            show_secret(key, value, true, ACCELERATED | UNCOUNTED);
            show_secret(key, value, false, y > 1 ? ACCELERATED : ANY_ORDERLY);
        }
        show_and_free("key", key);
    }
    show_and_free("unknown group", try_generate(context_named("DH"), "group", "ffdhe1"));
    show_and_free("no group", try_generate(context_named("DH"), NULL, NULL));
}

TOPIC(dh_parameter_files)
{
    static const char *const files[] = {"dh.params", "own.params", "short.params", "dhx.params"};
    static const char *const bad_lengths[] = {"1", "100", "2047", "2048", "5000", "-1"};

    for (size_t i = 0; i < COUNT(files); i++) {
        EVP_PKEY *parameters = load(files[i]), *old_style = legacy(parameters), *key;
        bool x942 = EVP_PKEY_is_a(parameters, "DHX");
        struct blob secret;

        printf("== %s\n", files[i]);
        EXPECT(DH_KEYGEN, ACCELERATED, key = generate(context_for(parameters), NULL, NULL));
        EXPECT(DH_DERIVE, ACCELERATED, CHECK(derive(key, key, true, &secret) == 1));
        show_bytes("secret", secret.data, secret.size);
        show_and_free("key", key);
        if (!x942) {
            EXPECT(DH_KEYGEN, ACCELERATED,
                   show_and_free("legacy", generate(context_for(old_style), NULL, NULL)));
            EXPECT(DH_KEYGEN, ACCELERATED,
                   show_and_free("300", generate(context_for(parameters), "priv_len", "300")));
            for (size_t j = 0; j < COUNT(bad_lengths); j++)
                show_and_free(bad_lengths[j],
                              try_generate(context_for(parameters), "priv_len", bad_lengths[j]));
        }
        show_encodings(parameters, EVP_PKEY_KEY_PARAMETERS);
        EVP_PKEY_free(old_style);
        EVP_PKEY_free(parameters);
    }
}

/* Neither generation nor derivation needs a prime when the group has no q. */
static void try_group(const BIGNUM *p, const BIGNUM *g, const BIGNUM *x, unsigned outcomes)
{
    const struct field fields[] = {{"p", p}, {"g", g}, {"priv", x}};
    EVP_PKEY *parameters = from_fields("DH", EVP_PKEY_KEY_PARAMETERS, fields, 2);
    EVP_PKEY *key = from_fields("DH", EVP_PKEY_KEYPAIR, fields, 3);
    const char *shorten = BN_num_bits(p) > 2100 ? "priv_len" : NULL;

    show_status("accepted", parameters != NULL && key != NULL);
    if (parameters != NULL && key != NULL) {
        EXPECT(DH_KEYGEN, outcomes,
               show_and_free("key", try_generate(context_for(parameters), shorten, "256")));
        show_secret(key, from_recipe((struct recipe){MIXED, 500, 0}, 0), false, outcomes);
        if (BN_num_bits(p) > 2)
            show_secret(key, plus(p, -2), false, outcomes);
    }
    EVP_PKEY_free(parameters);
    EVP_PKEY_free(key);
}

TOPIC(dh_sizes)
{
    static const int sizes[] = {512, 1023, 1024, 1025, 2047, 2049, 2080, 3071, 3073, 4097, 4160, 8191, 10000};

    for (size_t i = 0; i < COUNT(sizes); i++)
        for (enum form form = BELOW; form <= MIXED; form++) {
            const BIGNUM *p = from_recipe((struct recipe){form, sizes[i], form == MIXED ? 0 : 1}, 0);
            const BIGNUM *generators[] = {number(5), plus(p, -3), number(2)};

            printf("== %d bits, form %d\n", sizes[i], form);
            try_group(p, generators[form], from_recipe((struct recipe){form, 256 + (int)i, 1}, 0),
                      outcome_at(sizes[i]));
        }
}

TOPIC(dh_damaged)
{
    static const int past_limits[] = {511, 10001, 16385};
    const BIGNUM *p = from_recipe((struct recipe){MIXED, 2048, 0}, 0), *g = number(2);
    const BIGNUM *x = from_recipe((struct recipe){MIXED, 256, 0}, 0);

    try_group(p, g, x, ACCELERATED);
    for (enum damage damage = 0; damage < DAMAGES; damage++) {
        try_group(damaged("p", p, damage), g, x, ANY_ORDERLY);
        try_group(p, damaged("g", g, damage), x, ANY_ORDERLY);
        try_group(p, g, damaged("the private value", x, damage), ANY_ORDERLY);
    }
    for (size_t i = 0; i < COUNT(past_limits); i++) {
        printf("== a modulus of %d bits\n", past_limits[i]);
        try_group(from_recipe((struct recipe){MIXED, past_limits[i], 0}, 0), g, x, UNCOUNTED | UNSUPPORTED);
    }
}
