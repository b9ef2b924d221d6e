/* Keys that change after they have been used. */
#include "rsa_parts.h"

#include <openssl/dh.h>
#include <openssl/dsa.h>
#include <openssl/rsa.h>

static void become(EVP_PKEY *peer, EVP_PKEY *other)
{
    unsigned char *encoded;
    size_t size = EVP_PKEY_get1_encoded_public_key(other, &encoded);

    CHECK(size > 0 && EVP_PKEY_set1_encoded_public_key(peer, encoded, size) == 1);
    OPENSSL_free(encoded);
}

TOPIC(changed_peer)
{
    EVP_PKEY *key = load("dh.pem"), *other = generate(context_for(key), NULL, NULL);
    EVP_PKEY *peers[] = {load("dh.pem"), imported(key, EVP_PKEY_PUBLIC_KEY),
                         generate(context_for(key), "priv_len", "300")};
    struct blob first, second, right;

    CHECK(derive(key, other, true, &right) == 1);
    for (size_t i = 0; i < COUNT(peers); i++) {
        EXPECT(DH_DERIVE, ACCELERATED, CHECK(derive(key, peers[i], true, &first) == 1));
        become(peers[i], other);
        EXPECT(DH_DERIVE, ACCELERATED, CHECK(derive(key, peers[i], true, &second) == 1));
        CHECK(same_bytes(&second, &right) && !same_bytes(&second, &first));
        EVP_PKEY_free(peers[i]);
    }
    EVP_PKEY_free(other);
    EVP_PKEY_free(key);
}

enum { PLACES = 3, VALUES = 3, MOVES = 1500 };
enum move { LOAD, COPY, REPLACE_NUMBERS, OVERWRITE_NUMBERS, SPOIL, USE, MOVE_KINDS = USE + 5 };

static unsigned pick(unsigned count)
{
    static uint64_t state = 20;

    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % count;
}

/* Keeps the number's address, which is what powm finds its caches by. */
static void overwrite(const BIGNUM *number, const BIGNUM *value)
{
    CHECK(BN_copy((BIGNUM *)number, value) != NULL);
}

static void show_low_level(const char *what, int size, struct blob *out)
{
    out->size = size;
    show_result(what, size > 0 ? 1 : size, out);
}

/* Stock never renews a key's Montgomery contexts or blinding, so a key whose modulus changes must do without.
 */
static RSA *changeable_rsa(RSA *rsa)
{
    RSA_clear_flags(rsa, RSA_FLAG_CACHE_PUBLIC | RSA_FLAG_CACHE_PRIVATE);
    RSA_blinding_off(rsa);
    return rsa;
}

static RSA *move_rsa(RSA *rsa, const RSA *other, const struct rsa_parts *to, enum move move)
{
    const BIGNUM *wanted[] = {to->n,        to->e,           to->d,           to->prime[0],
                              to->prime[1], to->exponent[0], to->exponent[1], to->coefficient[1]};
    struct blob signature, out;

    if (move <= COPY) {
        RSA *old = rsa;

        rsa = changeable_rsa(move == COPY ? RSAPrivateKey_dup(other) : RSA_new());
        RSA_free(old);
    }
    if (move == LOAD || move == REPLACE_NUMBERS) {
        CHECK(RSA_set0_key(rsa, BN_dup(wanted[0]), BN_dup(wanted[1]), BN_dup(wanted[2])));
        CHECK(RSA_set0_factors(rsa, BN_dup(wanted[3]), BN_dup(wanted[4])));
        CHECK(RSA_set0_crt_params(rsa, BN_dup(wanted[5]), BN_dup(wanted[6]), BN_dup(wanted[7])));
    }
    const BIGNUM *own[] = {RSA_get0_n(rsa), RSA_get0_e(rsa),    RSA_get0_d(rsa),    RSA_get0_p(rsa),
                           RSA_get0_q(rsa), RSA_get0_dmp1(rsa), RSA_get0_dmq1(rsa), RSA_get0_iqmp(rsa)};
    for (size_t i = 0, spoilt = pick(COUNT(own)); i < COUNT(own); i++)
        if (move == OVERWRITE_NUMBERS || (move == SPOIL && i == spoilt))
            overwrite(own[i], wanted[i]);
    if (move >= USE) {
        int size = RSA_private_encrypt(sizeof message, message, signature.data, rsa, RSA_PKCS1_PADDING);

        show_low_level("RSA signature", size, &signature);
        show_low_level("RSA recovery",
                       RSA_public_decrypt(RSA_size(rsa), signature.data, out.data, rsa, RSA_NO_PADDING),
                       &out);
    }
    return rsa;
}

/* A group of order q, and a key in it. */
struct group_key {
    const BIGNUM *p, *q, *g, *y, *x;
};

static struct group_key group_key(const char *group, int generator_power)
{
    EVP_PKEY *key = generate(context_named("DH"), "group", group);
    struct group_key numbers = {.p = key_number(key, "p"), .q = key_number(key, "q")};

    numbers.g = power(key_number(key, "g"), number(generator_power), numbers.p);
    numbers.x = plus(key_number(key, "priv"), generator_power);
    numbers.y = power(numbers.g, numbers.x, numbers.p);
    EVP_PKEY_free(key);
    return numbers;
}

static void change_group_key(struct group_key own, const struct group_key *to, enum move move)
{
    if (move == OVERWRITE_NUMBERS) {
        overwrite(own.p, to->p);
        overwrite(own.q, to->q);
        overwrite(own.x, to->x);
        overwrite(own.y, to->y);
    }
    if (move == OVERWRITE_NUMBERS || move == SPOIL)
        overwrite(own.g, to->g);
}

static struct group_key dsa_numbers(const DSA *dsa)
{
    return (struct group_key){DSA_get0_p(dsa), DSA_get0_q(dsa), DSA_get0_g(dsa), DSA_get0_pub_key(dsa),
                              DSA_get0_priv_key(dsa)};
}

static DSA *move_dsa(DSA *dsa, const DSA *other, const struct group_key *values, enum move move)
{
    const struct group_key to = move == COPY ? dsa_numbers(other) : *values;
    DSA *old = move <= COPY ? dsa : NULL;
    struct blob out;
    unsigned size;

    if (move <= COPY)
        DSA_clear_flags(dsa = DSA_new(), DSA_FLAG_CACHE_MONT_P);
    if (move <= REPLACE_NUMBERS)
        CHECK(DSA_set0_pqg(dsa, BN_dup(to.p), BN_dup(to.q), BN_dup(to.g)) &&
              DSA_set0_key(dsa, BN_dup(to.y), BN_dup(to.x)));
    DSA_free(old);
    change_group_key(dsa_numbers(dsa), &to, move);
    if (move >= USE) {
        CHECK(DSA_sign(0, message, 20, out.data, &size, dsa) == 1);
        show_bytes("DSA signature", out.data, size);
        show_status("DSA verdict", DSA_verify(0, message, 20, out.data, (int)size, dsa));
    }
    return dsa;
}

static struct group_key dh_numbers(const DH *dh)
{
    return (struct group_key){DH_get0_p(dh), DH_get0_q(dh), DH_get0_g(dh), DH_get0_pub_key(dh),
                              DH_get0_priv_key(dh)};
}

static DH *move_dh(DH *dh, const DH *other, const struct group_key *values, enum move move)
{
    const struct group_key to = move == COPY ? dh_numbers(other) : *values;
    DH *old = move <= COPY ? dh : NULL;
    struct blob out;

    if (move <= COPY)
        DH_clear_flags(dh = DH_new(), DH_FLAG_CACHE_MONT_P);
    if (move <= REPLACE_NUMBERS)
        CHECK(DH_set0_pqg(dh, BN_dup(to.p), BN_dup(to.q), BN_dup(to.g)) &&
              DH_set0_key(dh, BN_dup(to.y), BN_dup(to.x)));
    DH_free(old);
    change_group_key(dh_numbers(dh), &to, move);
    if (move >= USE) {
        show_status("DH public value", DH_generate_key(dh));
        show_low_level("DH public value", BN_bn2bin(DH_get0_pub_key(dh), out.data), &out);
        show_low_level("DH secret", DH_compute_key(out.data, to.y, dh), &out);
    }
    return dh;
}

/* Loads, copies, changes and uses keys in a seeded order. */
TOPIC(random_order)
{
    static const struct rsa_shape shapes[VALUES] = {{1024, {{MIXED, 512, 136}, {MIXED, 512, 436}}},
                                                    {2048, {{BELOW, 1024, 105}, {BELOW, 1024, 179}}},
                                                    {2048, {{MIXED, 1024, 2298}, {MIXED, 1024, 1072}}}};
    const struct group_key groups[VALUES] = {group_key("dh_1024_160", 1), group_key("dh_2048_256", 1),
                                             group_key("dh_2048_256", 2)};
    struct rsa_parts parts[VALUES];
    RSA *rsa[PLACES];
    DSA *dsa[PLACES];
    DH *dh[PLACES];

    for (int i = 0; i < VALUES; i++)
        parts[i] = rsa_parts(&shapes[i], NULL);
    for (int i = 0; i < PLACES; i++) {
        rsa[i] = move_rsa(NULL, NULL, parts, LOAD);
        dsa[i] = move_dsa(NULL, NULL, groups, LOAD);
        dh[i] = move_dh(NULL, NULL, groups, LOAD);
    }
    for (int i = 0; i < MOVES; i++) {
        unsigned family = pick(3), place = pick(PLACES), other = pick(PLACES), value = pick(VALUES);
        enum move move = pick(MOVE_KINDS);

        printf("family %u, place %u, move %d, other %u, value %u\n", family, place, move, other, value);
        if (family == 0)
            rsa[place] = move_rsa(rsa[place], rsa[other], &parts[value], move);
        else if (family == 1)
            dsa[place] = move_dsa(dsa[place], dsa[other], &groups[value], move);
        else
            dh[place] = move_dh(dh[place], dh[other], &groups[value], move);
    }
    for (int i = 0; i < PLACES; i++) {
        RSA_free(rsa[i]);
        DSA_free(dsa[i]);
        DH_free(dh[i]);
    }
}
