/* Sound RSA keys of unusual shapes. A recipe that gave no prime would fail the round trip. */
#include "rsa_parts.h"

static unsigned public_outcome(const EVP_PKEY *key)
{
    return public_outcome_at(EVP_PKEY_get_bits(key), BN_num_bits(key_number(key, "e")));
}

static void show_round_trip(EVP_PKEY *key, unsigned outcomes)
{
    struct blob signature;

    CHECK(key != NULL);
    EXPECT(RSA_PRIVATE, outcomes, CHECK(sign(key, NULL, &signature) == 1));
    EXPECT(RSA_PUBLIC, public_outcome(key), CHECK(verify(key, &signature) == 1));
    show_bytes("signature", signature.data, signature.size);
    EVP_PKEY_free(key);
}

static void show_edge_inputs(const struct rsa_parts *parts, unsigned outcomes)
{
    const BIGNUM *n = parts->n, *p = parts->prime[0], *q = parts->prime[1];
    const BIGNUM *inputs[] = {number(0), number(1), number(2),   plus(n, -1),
                              p,         q,         plus(p, -1), product(p, plus(q, -1))};
    EVP_PKEY *key = rsa_key(parts, IMPORTED);

    /* A blinding factor of 1 lets each input reach the arithmetic as it is. */
    random_is_one = true;
    for (size_t i = 0; i < COUNT(inputs); i++) {
        printf("input %zu\n", i);
        show_private_power(key, inputs[i], outcomes);
        show_public_power(key, inputs[i], public_outcome(key));
    }
    random_is_one = false;
    puts("input n");
    show_private_power(key, n, UNCOUNTED);
    show_public_power(key, n, UNCOUNTED);
    EVP_PKEY_free(key);
}

static void show_shapes(const struct rsa_shape *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct rsa_parts parts = rsa_parts(&shapes[i], NULL);
        unsigned outcomes = outcome_at(shapes[i].bits);

        /* From 3.4, an import reverses the primes after the second, which spoils the CRT values. */
        if (SINCE(3, 4) && parts.primes > 3)
            outcomes |= FAULT | UNSUPPORTED;
        printf("== shape %zu, %d bits\n", i, shapes[i].bits);
        show_round_trip(rsa_key(&parts, i % ROUTES), outcomes);
        if (shapes[i].bits < 5000)
            show_edge_inputs(&parts, outcomes);
    }
}

/* Both sides of the common sizes, and of whole numbers of 64-bit and 52-bit limbs. */
TOPIC(rsa_sizes)
{
    static const struct rsa_shape shapes[] = {
        {512, {{MIXED, 256, 286}, {MIXED, 256, 38}}},
        {767, {{MIXED, 384, 46}, {MIXED, 383, 618}}},
        {1023, {{MIXED, 512, 136}, {MIXED, 511, 472}}},
        {1024, {{MIXED, 512, 136}, {MIXED, 512, 436}}},
        {1025, {{MIXED, 513, 842}, {MIXED, 512, 436}}},
        {1031, {{MIXED, 516, 326}, {MIXED, 515, 58}}},
        {1536, {{MIXED, 768, 346}, {MIXED, 768, 1206}}},
        {2047, {{MIXED, 1024, 2298}, {MIXED, 1023, 550}}},
        {2048, {{MIXED, 1024, 2298}, {MIXED, 1024, 1072}}},
        {2049, {{MIXED, 1025, 762}, {MIXED, 1024, 1072}}},
        {2056, {{MIXED, 1028, 1006}, {MIXED, 1028, 82}}},
        {2076, {{MIXED, 1038, 160}, {MIXED, 1038, 48}}},
        {2080, {{MIXED, 1040, 238}, {MIXED, 1040, 1774}}},
        {2082, {{MIXED, 1041, 828}, {MIXED, 1041, 752}}},
        {2112, {{MIXED, 1056, 922}, {MIXED, 1056, 518}}},
        {2560, {{MIXED, 1280, 1894}, {MIXED, 1280, 642}}},
        {3071, {{MIXED, 1536, 302}, {MIXED, 1535, 760}}},
        {3072, {{MIXED, 1536, 302}, {MIXED, 1536, 1032}}},
        {3073, {{MIXED, 1537, 2108}, {MIXED, 1536, 1032}}},
        {4095, {{MIXED, 2048, 1300}, {MIXED, 2047, 2990}}},
        {4096, {{MIXED, 2048, 1300}, {MIXED, 2048, 4528}}},
        {4097, {{MIXED, 2049, 1270}, {MIXED, 2048, 4528}}},
        {4162, {{MIXED, 2081, 2404}, {MIXED, 2081, 1468}}},
    };
    show_shapes(shapes, COUNT(shapes));
}

/* Primes next to a power of two, and of unequal length, each in both orders. */
TOPIC(rsa_extreme_primes)
{
    static const struct rsa_shape shapes[] = {
        {2048, {{BELOW, 1024, 105}, {BELOW, 1024, 179}}},
        {2048, {{BELOW, 1024, 179}, {BELOW, 1024, 105}}},
        {2049, {{ABOVE, 1025, 643}, {ABOVE, 1025, 1081}}},
        {2048, {{BELOW, 1024, 105}, {ABOVE, 1024, 1155}}},
        {2048, {{ABOVE, 1024, 1155}, {BELOW, 1024, 105}}},
        {2049, {{ABOVE, 1025, 643}, {BELOW, 1024, 105}}},
        {2080, {{BELOW, 1040, 395}, {BELOW, 1040, 539}}},
        {3072, {{BELOW, 1536, 3453}, {BELOW, 1536, 4977}}},
        {4096, {{BELOW, 2048, 1557}, {BELOW, 2048, 2543}}},
        {4096, {{ABOVE, 2048, 1919}, {BELOW, 2048, 1557}}},
        {2048, {{MIXED, 1088, 272}, {MIXED, 960, 1426}}},
        {2048, {{MIXED, 960, 638}, {MIXED, 1088, 22}}},
        {2048, {{MIXED, 1536, 302}, {MIXED, 512, 436}}},
        {2048, {{MIXED, 512, 136}, {MIXED, 1536, 1032}}},
        {2048, {{BELOW, 64, 59}, {MIXED, 1984, 3650}}},
        {2048, {{MIXED, 1984, 2102}, {ABOVE, 65, 13}}},
        {2048, {{BELOW, 2, 1}, {MIXED, 2046, 4222}}},
        {2048, {{MIXED, 2046, 860}, {BELOW, 2, 1}}},
    };
    show_shapes(shapes, COUNT(shapes));
}

TOPIC(rsa_multi_prime)
{
    static const struct rsa_shape shapes[] = {
        {2048, {{MIXED, 683, 238}, {MIXED, 683, 1366}, {MIXED, 682, 408}}},
        {3072, {{MIXED, 1024, 2298}, {MIXED, 1024, 1072}, {MIXED, 1024, 566}}},
        {4096, {{MIXED, 1024, 2298}, {MIXED, 1024, 1072}, {MIXED, 1024, 566}, {MIXED, 1024, 882}}},
        {2048,
         {{MIXED, 410, 358}, {MIXED, 410, 446}, {MIXED, 410, 196}, {MIXED, 409, 108}, {MIXED, 409, 460}}},
        {2377, {{BELOW, 64, 59}, {MIXED, 1100, 2294}, {ABOVE, 513, 75}, {BELOW, 2, 1}, {MIXED, 700, 296}}},
    };
    show_shapes(shapes, COUNT(shapes));
}

TOPIC(rsa_large)
{
    static const struct rsa_shape shapes[] = {
        {6144, {{BELOW, 4096, 2549}, {MIXED, 2048, 4528}}},
        {8192, {{MIXED, 2048, 1300}, {MIXED, 2048, 4528}, {MIXED, 2048, 4452}, {MIXED, 2048, 1580}}},
        {16384, {{BELOW, 8192, 2439}, {ABOVE, 8192, 1911}}},
    };
    show_shapes(shapes, COUNT(shapes));
}

TOPIC(rsa_without_crt)
{
    const struct rsa_shape *shapes[] = {&rsa_2048, &rsa_three_primes};

    for (size_t i = 0; i < COUNT(shapes); i++) {
        struct rsa_parts parts = rsa_parts(shapes[i], NULL);

        parts.primes = 0;
        show_round_trip(rsa_key(&parts, IMPORTED), ACCELERATED);
        show_round_trip(rsa_key(&parts, LEGACY), ACCELERATED);
        show_edge_inputs(&parts, ACCELERATED);
    }
}

TOPIC(rsa_exponents)
{
    const BIGNUM *longest_for_large_keys = from_recipe((struct recipe){BELOW, 64, 59}, 0);
    const BIGNUM *exponents[] = {
        number(3),
        number(3L * 3 * 3 * 65537),
        longest_for_large_keys,
        from_recipe((struct recipe){ABOVE, 65, 13}, 0),
        from_recipe((struct recipe){BELOW, 256, 189}, 0),
        rsa_parts(&rsa_2048, NULL).d,
    };

    for (size_t i = 0; i < COUNT(exponents); i++) {
        struct rsa_parts parts = rsa_parts(&rsa_2048, exponents[i]);

        printf("== exponent of %d bits\n", BN_num_bits(parts.e));
        show_round_trip(rsa_key(&parts, DECODED), ACCELERATED);
        show_edge_inputs(&parts, ACCELERATED);
    }
    struct rsa_parts parts = rsa_parts(&rsa_4096, longest_for_large_keys);
    show_round_trip(rsa_key(&parts, DECODED), ACCELERATED);
}
