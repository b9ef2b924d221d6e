/* Damaged and oversized RSA keys get stock's result or stock's errors. */
#include "damage.h"
#include "rsa_parts.h"

static void try_key(const struct rsa_parts *parts, enum route route, unsigned private_outcomes)
{
    EVP_PKEY *key = rsa_key(parts, route);
    struct blob signature;
    int status;

    show_status("key accepted", key != NULL);
    if (key == NULL)
        return;
    EXPECT(RSA_PRIVATE, private_outcomes, status = sign(key, NULL, &signature));
    show_result("sign", status, &signature);
    if (status == 1)
        EXPECT(RSA_PUBLIC, ANY_ORDERLY, show_status("verify", verify(key, &signature)));
    /* A second use meets whatever the first one cached. */
    show_private_power(key, number(2), private_outcomes);
    show_public_power(key, number(2), ANY_ORDERLY);
    EVP_PKEY_free(key);
}

static void try_routes(const struct rsa_parts *parts, unsigned private_outcomes)
{
    for (enum route route = 0; route < ROUTES; route++) {
        printf("route %d\n", route);
        try_key(parts, route, private_outcomes);
    }
}

/* Spoils `field`, which points into `parts`, in each way. */
static void try_damages(struct rsa_parts *parts, const char *name, const BIGNUM **field, unsigned if_slight)
{
    const BIGNUM *sound = *field;

    for (enum damage damage = 0; damage < DAMAGES; damage++) {
        *field = damaged(name, sound, damage);
        try_routes(parts, damage == OFF_BY_TWO ? if_slight : ANY_ORDERLY);
    }
    *field = sound;
}

TOPIC(rsa_damaged)
{
    struct rsa_parts parts = rsa_parts(&rsa_2048, NULL);

    try_damages(&parts, "p", &parts.prime[0], FAULT | UNSUPPORTED);
    try_damages(&parts, "q", &parts.prime[1], FAULT | UNSUPPORTED);
    try_damages(&parts, "dp", &parts.exponent[0], FAULT);
    try_damages(&parts, "dq", &parts.exponent[1], FAULT);
    try_damages(&parts, "qinv", &parts.coefficient[1], FAULT);
    try_damages(&parts, "d", &parts.d, ACCELERATED);
    try_damages(&parts, "e", &parts.e, FAULT);
    try_damages(&parts, "n", &parts.n, FAULT | UNSUPPORTED);
}

TOPIC(rsa_inconsistent)
{
    const struct rsa_parts sound = rsa_parts(&rsa_2048, NULL);
    const BIGNUM *p = sound.prime[0], *q = sound.prime[1];
    struct rsa_parts parts = sound;

    puts("== dp and d are both wrong, so stock's last resort is wrong too");
    parts.exponent[0] = plus(sound.exponent[0], 2);
    parts.d = plus(sound.d, 2);
    try_routes(&parts, FAULT);

    puts("== dp and qinv are right but not reduced");
    parts = sound;
    parts.exponent[0] = sound.d;
    parts.coefficient[1] = sum(sound.coefficient[1], p);
    try_routes(&parts, ANY_ORDERLY);

    puts("== p and q are swapped");
    parts = sound;
    parts.prime[0] = q;
    parts.prime[1] = p;
    try_routes(&parts, FAULT | UNSUPPORTED);

    puts("== p equals q");
    parts.prime[1] = q;
    parts.n = product(q, q);
    try_routes(&parts, FAULT | UNSUPPORTED);

    puts("== factors without CRT exponents");
    parts = sound;
    parts.exponent[0] = parts.exponent[1] = parts.coefficient[1] = NULL;
    try_key(&parts, IMPORTED, ANY_ORDERLY);
    try_key(&parts, LEGACY, ANY_ORDERLY);

    puts("== no private part");
    parts.primes = 0;
    parts.d = NULL;
    try_key(&parts, IMPORTED, UNCOUNTED);

    for (enum damage damage = 0; damage < DAMAGES; damage++) {
        parts.n = sound.n;
        parts.d = damaged("d without CRT values", sound.d, damage);
        try_key(&parts, IMPORTED, ANY_ORDERLY);
        parts.d = sound.d;
        parts.n = damaged("n without CRT values", sound.n, damage);
        try_key(&parts, IMPORTED, ANY_ORDERLY);
    }

    parts = rsa_parts(&rsa_three_primes, NULL);
    try_damages(&parts, "the third prime", &parts.prime[2], FAULT | UNSUPPORTED);
    try_damages(&parts, "the third exponent", &parts.exponent[2], FAULT);
    try_damages(&parts, "the last coefficient", &parts.coefficient[2], FAULT);
}

TOPIC(rsa_limits)
{
    static const struct rsa_shape six_primes = {2400,
                                                {{MIXED, 400, 1496},
                                                 {MIXED, 400, 352},
                                                 {MIXED, 400, 286},
                                                 {MIXED, 400, 592},
                                                 {MIXED, 400, 138},
                                                 {MIXED, 400, 90}}};
    struct rsa_parts parts = rsa_parts(&six_primes, NULL);

    puts("== one prime too many");
    try_routes(&parts, UNSUPPORTED | UNCOUNTED);

    /* The limit binds public operations only. */
    puts("== a 65-bit exponent with a modulus over 3072 bits");
    parts = rsa_parts(&rsa_4096, from_recipe((struct recipe){ABOVE, 65, 13}, 0));
    try_routes(&parts, ACCELERATED);

    for (int bits = 16384; bits <= 16385; bits++) {
        printf("== a modulus of %d bits\n", bits);
        parts = (struct rsa_parts){
            .n = from_recipe((struct recipe){BELOW, bits, 1}, 0), .e = number(3), .d = number(5)};
        try_key(&parts, IMPORTED, bits == 16384 ? ACCELERATED : ANY_ORDERLY);
    }
}
