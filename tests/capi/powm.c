/* Every function of powm.h, with OpenSSL's BIGNUM as the reference. */

#include <openssl/bn.h>
#include <powm.h>
#include <string.h>

#include "check.h"

enum { MOST = 520 };

typedef struct {
    uint8_t bytes[MOST];
    size_t len;
    BIGNUM *bn;
} Value;

#define BYTES(value) (value).bytes, (value).len

static BN_CTX *ctx;
static uint8_t out[MOST];

static Value from_bn(BIGNUM *bn)
{
    Value value = {.bn = bn};
    value.len = BN_bn2bin(bn, value.bytes);
    return value;
}

/* The same in every run. The lowest bit is `odd`. */
static Value seeded(size_t len, int odd)
{
    static uint64_t state = 1;
    Value value = {.len = len};
    for (size_t i = 0; i < len; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        value.bytes[i] = state >> 56 | (i == 0) << 7;
    }
    if (len > 0)
        value.bytes[len - 1] = (value.bytes[len - 1] & ~1) | odd;
    value.bn = BN_bin2bn(value.bytes, len, NULL);
    return value;
}

static Value prime(size_t len)
{
    BIGNUM *p = seeded(len, 1).bn;
    while (!BN_check_prime(p, ctx, NULL))
        BN_add_word(p, 2);
    return from_bn(p);
}

static int is_power(const uint8_t *found, size_t len, const BIGNUM *base, const BIGNUM *exponent,
                    const BIGNUM *n)
{
    uint8_t expected[MOST];
    BIGNUM *power = BN_new();
    CHECK(BN_mod_exp(power, base, exponent, n, ctx) && BN_bn2binpad(power, expected, len) == (int)len);
    BN_free(power);
    return memcmp(found, expected, len) == 0;
}

static powm_modulus *modulus_of(const Value *n)
{
    powm_modulus *modulus;
    CHECK(powm_modulus_new(&modulus, BYTES(*n)) == POWM_OK);
    return modulus;
}

static void powers(const char *kernel, size_t len, int odd, size_t exponent_len)
{
    Value n = seeded(len, odd), x = seeded(len + 3, 1), e = seeded(exponent_len, 0);
    BIGNUM *two_to_70 = BN_new();
    powm_modulus *modulus;
    CHECK(BN_set_bit(two_to_70, 70) && powm_modulus_with_kernel(&modulus, BYTES(n), kernel) == POWM_OK);

    CHECK(powm_pow_vartime(modulus, out, len, BYTES(x), BYTES(e)) == POWM_OK);
    CHECK(is_power(out, len, x.bn, e.bn, n.bn));
    memset(out, 0xee, len + 1);
    CHECK(powm_mod_pow_vartime(out, len + 1, BYTES(x), BYTES(e), BYTES(n)) == POWM_OK);
    CHECK(is_power(out, len + 1, x.bn, e.bn, n.bn));
    CHECK(powm_square_repeatedly_vartime(modulus, out, len + 1, BYTES(x), 70) == POWM_OK);
    CHECK(is_power(out, len + 1, x.bn, two_to_70, n.bn));

    powm_status expected = odd ? POWM_OK : POWM_ERR_EVEN_MODULUS;
    CHECK(powm_square_repeatedly(modulus, out, len, BYTES(x), 70) == expected);
    CHECK(!odd || is_power(out, len, x.bn, two_to_70, n.bn));
    CHECK(powm_pow(modulus, BYTES(x), BYTES(x), BYTES(e)) == expected);
    CHECK(!odd || is_power(BYTES(x), x.bn, e.bn, n.bn));
    powm_modulus_free(modulus);
    CHECK(powm_mod_pow_vartime(BYTES(n), BYTES(e), BYTES(e), BYTES(n)) == POWM_OK);
    CHECK(is_power(BYTES(n), e.bn, e.bn, n.bn));
}

static void one_call(void)
{
    static uint8_t n[9000] = {[8998] = 1, [8999] = 1}, long_out[9000];
    const uint8_t three[] = {3};
    out[0] = out[1] = 0xee;
    CHECK(powm_mod_pow_vartime(out, 1, three, 1, three, 1, n, 9000) == POWM_ERR_OUTPUT_TOO_SHORT);
    CHECK(powm_mod_pow_vartime(out, 2, three, 1, three, 1, n, 8998) == POWM_ERR_ZERO_MODULUS);
    CHECK(powm_mod_pow_vartime(out, 2, three, 1, three, 1, NULL, 0) == POWM_ERR_ZERO_MODULUS);
    CHECK(powm_mod_pow_vartime(out, 2, NULL, 1, three, 1, three, 1) == POWM_ERR_NULL_POINTER);
    CHECK(powm_mod_pow_vartime(NULL, 2, three, 1, three, 1, three, 1) == POWM_ERR_NULL_POINTER);
    CHECK(out[0] == 0xee && out[1] == 0xee);
    CHECK(powm_mod_pow_vartime(out, 2, three, 1, three, 1, n, 9000) == POWM_OK && out[0] == 0 &&
          out[1] == 27);
    CHECK(powm_mod_pow_vartime(long_out, 9000, NULL, 0, NULL, 0, n, 9000) == POWM_OK && long_out[8999] == 1);
    n[807] = 1;
    CHECK(powm_mod_pow_vartime(long_out, 9000, three, 1, three, 1, n, 9000) == POWM_ERR_MODULUS_TOO_LARGE);
}

static void inverses(size_t len, int odd)
{
    Value n = seeded(len, odd);
    powm_modulus *modulus = modulus_of(&n);
    for (int i = 0; i < 8; i++) {
        Value x = seeded(len + i, i > 0);
        BIGNUM *inverse = BN_mod_inverse(NULL, x.bn, n.bn, ctx);
        powm_status expected = inverse ? POWM_OK : POWM_ERR_NOT_INVERTIBLE;
        CHECK(powm_invert_vartime(modulus, out, len, BYTES(x)) == expected);
        CHECK(!inverse || is_power(out, len, inverse, BN_value_one(), n.bn));
        CHECK(powm_invert(modulus, BYTES(x), BYTES(x)) == (odd ? expected : POWM_ERR_EVEN_MODULUS));
        CHECK(!inverse || !odd || is_power(BYTES(x), inverse, BN_value_one(), n.bn));
    }
    CHECK(powm_invert_vartime(modulus, out, len, NULL, 0) == POWM_ERR_NOT_INVERTIBLE);
    powm_modulus_free(modulus);
}

static void kernel_names(int odd)
{
    Value n = seeded(256, odd);
    powm_modulus *chosen = modulus_of(&n), *named, *portable;
    CHECK(powm_modulus_with_kernel(&named, BYTES(n), powm_modulus_kernel(chosen)) == POWM_OK);
    CHECK(strcmp(powm_modulus_kernel(named), powm_modulus_kernel(chosen)) == 0);
    CHECK(powm_modulus_with_kernel(&portable, BYTES(n), "PORTABLE") == POWM_OK);
    CHECK(strcmp(powm_modulus_kernel(portable), "portable") == 0 && !powm_modulus_kernel(NULL));
}

static void batch(void)
{
    enum { COUNT = 7 };
    static Value n[COUNT], x[COUNT], e[COUNT];
    powm_power list[COUNT];
    for (int i = 0; i < COUNT; i++) {
        n[i] = seeded(i < 5 ? 128 : 40, 1), x[i] = seeded(n[i].len, 0), e[i] = seeded(10 + i, 1);
        list[i] = (powm_power){modulus_of(&n[i]), BYTES(x[i]), BYTES(x[i]), BYTES(e[i])};
    }
    /* A write before this error would spoil the bases. */
    list[COUNT - 1].out_len--;
    CHECK(powm_pow_batch(list, COUNT) == POWM_ERR_OUTPUT_TOO_SHORT);
    list[COUNT - 1].out_len++;
    CHECK(powm_pow_batch(list, COUNT) == POWM_OK && powm_pow_batch(NULL, 0) == POWM_OK);
    for (int i = 0; i < COUNT; i++)
        CHECK(is_power(BYTES(x[i]), x[i].bn, e[i].bn, n[i].bn));
}

static void products(size_t count, int odd)
{
    static Value x[40], e[40];
    static powm_number bases[40], exponents[40];
    Value n = seeded(128, odd);
    powm_modulus *modulus = modulus_of(&n);
    BIGNUM *product = BN_new(), *power = BN_new();
    CHECK(BN_one(product));
    for (size_t i = 0; i < count; i++) {
        x[i] = seeded(130, 1), e[i] = seeded((i + 9) % 11, 0);
        bases[i] = (powm_number){BYTES(x[i])}, exponents[i] = (powm_number){BYTES(e[i])};
        CHECK(BN_mod_exp(power, x[i].bn, e[i].bn, n.bn, ctx) &&
              BN_mod_mul(product, product, power, n.bn, ctx));
    }
    CHECK(powm_multi_pow_vartime(modulus, out, 128, bases, exponents, count) == POWM_OK);
    CHECK(is_power(out, 128, product, BN_value_one(), n.bn));
    CHECK(powm_multi_pow(modulus, out, 129, bases, exponents, count) ==
          (odd ? POWM_OK : POWM_ERR_EVEN_MODULUS));
    CHECK(!odd || is_power(out, 129, product, BN_value_one(), n.bn));
    CHECK(powm_multi_pow_vartime(modulus, out, 127, bases, exponents, count) == POWM_ERR_OUTPUT_TOO_SHORT);
    CHECK(powm_multi_pow_vartime(modulus, out, 128, bases, NULL, 1) == POWM_ERR_NULL_POINTER);
    powm_modulus_free(modulus);
}

static void crt_modulus(void)
{
    Value p = prime(64), q = prime(40), x = seeded(110, 0), e = seeded(20, 1), f = seeded(9, 0);
    const powm_modulus *factors[] = {modulus_of(&p), modulus_of(&q), modulus_of(&p)};
    const powm_number exponents[] = {{BYTES(e)}, {BYTES(f)}};
    BIGNUM *n = BN_new();
    powm_crt_modulus *modulus;
    CHECK(powm_crt_modulus_new(&modulus, factors, 0) == POWM_ERR_FACTOR_COUNT && !modulus);
    CHECK(powm_crt_modulus_new(&modulus, factors, 3) == POWM_ERR_NOT_COPRIME);
    CHECK(powm_crt_modulus_new(&modulus, factors, 2) == POWM_OK && BN_mul(n, p.bn, q.bn, ctx));
    CHECK(powm_crt_modulus_pow(modulus, out, 104, BYTES(x), BYTES(e)) == POWM_OK);
    CHECK(is_power(out, 104, x.bn, e.bn, n));
    CHECK(powm_crt_modulus_pow(modulus, out, 103, BYTES(x), BYTES(e)) == POWM_ERR_OUTPUT_TOO_SHORT);

    CHECK(powm_crt_modulus_pow_each(modulus, out, 104, BYTES(x), exponents, 1) == POWM_ERR_FACTOR_COUNT);
    CHECK(powm_crt_modulus_pow_each(modulus, out, 104, BYTES(x), exponents, 2) == POWM_OK);
    CHECK(powm_pow(factors[0], out + 104, 64, out, 104, (uint8_t[]){1}, 1) == POWM_OK);
    CHECK(powm_pow(factors[1], out, 40, out, 104, (uint8_t[]){1}, 1) == POWM_OK);
    CHECK(is_power(out + 104, 64, x.bn, e.bn, p.bn) && is_power(out, 40, x.bn, f.bn, q.bn));
    CHECK(strstr(powm_strerror(POWM_ERR_FACTOR_COUNT), "one exponent"));
    powm_crt_modulus_free(modulus);
    powm_crt_modulus_free(NULL);
}

static void fixed_base(void)
{
    Value n = seeded(256, 1), g = seeded(256, 0);
    powm_modulus *modulus = modulus_of(&n);
    powm_fixed_base *table;
    CHECK(powm_fixed_base_new(&table, modulus, BYTES(g), 256, 1) == POWM_ERR_BUDGET_TOO_SMALL && !table);
    CHECK(powm_fixed_base_new(&table, modulus, BYTES(g), SIZE_MAX, 1 << 17) == POWM_ERR_EXPONENT_TOO_LONG);
    CHECK(powm_fixed_base_new(&table, modulus, BYTES(g), 256, 1 << 17) == POWM_OK);
    powm_modulus_free(modulus);
    for (size_t len = 0; len <= 48; len += 16) {
        Value e = seeded(len, 1);
        CHECK(powm_fixed_base_pow(table, out, 256, BYTES(e)) == POWM_OK &&
              is_power(out, 256, g.bn, e.bn, n.bn));
    }
    CHECK(powm_fixed_base_pow(table, out, 255, BYTES(g)) == POWM_ERR_OUTPUT_TOO_SHORT);
    powm_fixed_base_free(table);
}

static void crt_key(size_t count)
{
    const uint8_t e[] = {1, 0, 1};
    const powm_modulus *primes[3];
    BIGNUM *n = BN_new(), *order = BN_new();
    CHECK(BN_one(n) && BN_one(order));
    for (size_t i = 0; i < count; i++) {
        Value p = prime(64);
        primes[i] = modulus_of(&p);
        CHECK(BN_mul(n, n, p.bn, ctx) && BN_sub_word(p.bn, 1) && BN_mul(order, order, p.bn, ctx));
    }
    Value d = from_bn(BN_mod_inverse(NULL, BN_bin2bn(e, 3, NULL), order, ctx)), x = seeded(100, 0);
    size_t len = BN_num_bytes(n);
    powm_crt_key *key, *wrong;
    CHECK(powm_crt_key_new(&key, primes, 1, BYTES(d), e, 3) == POWM_ERR_INVALID_KEY && !key);
    CHECK(powm_crt_key_new(&key, primes, count, BYTES(d), e, 3) == POWM_OK);
    CHECK(powm_crt_key_new(&wrong, primes, count, BYTES(x), e, 3) == POWM_OK);
    CHECK(powm_crt_key_pow(key, out, len, BYTES(x)) == POWM_OK);
    CHECK(powm_crt_key_pow(wrong, out, len, BYTES(x)) == POWM_ERR_FAULT);
    CHECK(powm_crt_key_pow(key, out, len - 1, BYTES(x)) == POWM_ERR_OUTPUT_TOO_SHORT);
    Value whole = from_bn(n);
    CHECK(powm_crt_key_pow(key, out, len, BYTES(whole)) == POWM_ERR_INPUT_TOO_LARGE);
    CHECK(is_power(out, len, x.bn, d.bn, n));
    powm_crt_key_free(key);
    powm_crt_key_free(wrong);
    primes[count - 1] = primes[0];
    CHECK(powm_crt_key_new(&key, primes, count, BYTES(d), e, 3) == POWM_ERR_NOT_COPRIME && !key);
}

static void edges(void)
{
    static uint8_t large[8193] = {1, [8192] = 1};
    const uint8_t one[] = {0, 0, 1};
    powm_modulus *modulus;
    CHECK(powm_modulus_new(&modulus, one, 2) == POWM_ERR_ZERO_MODULUS && !modulus);
    CHECK(powm_modulus_new(&modulus, NULL, 0) == POWM_ERR_ZERO_MODULUS);
    CHECK(powm_modulus_new(&modulus, large, sizeof large) == POWM_ERR_MODULUS_TOO_LARGE);
    CHECK(powm_modulus_new(&modulus, one, (size_t)-1) == POWM_ERR_OUT_OF_MEMORY);
    CHECK(powm_modulus_with_kernel(&modulus, one, 3, "avx") == POWM_ERR_UNKNOWN_KERNEL);
    CHECK(powm_modulus_with_kernel(&modulus, one, 3, NULL) == POWM_ERR_NULL_POINTER);
    CHECK(powm_modulus_new(&modulus, NULL, 1) == POWM_ERR_NULL_POINTER);
    CHECK(powm_modulus_new(NULL, one, 3) == POWM_ERR_NULL_POINTER);

    CHECK(powm_modulus_new(&modulus, one, 3) == POWM_OK);
    out[0] = 9;
    CHECK(powm_pow(modulus, out, 1, NULL, 0, NULL, 0) == POWM_OK && out[0] == 0);
    CHECK(powm_pow(NULL, out, 1, one, 3, one, 3) == POWM_ERR_NULL_POINTER);
    CHECK(powm_pow(modulus, NULL, 1, one, 3, one, 3) == POWM_ERR_NULL_POINTER);
    CHECK(powm_pow(modulus, out, 1, NULL, 3, one, 3) == POWM_ERR_NULL_POINTER);
    CHECK(powm_pow_vartime(modulus, out, 1, one, 3, NULL, 3) == POWM_ERR_NULL_POINTER);
    CHECK(powm_pow_batch(NULL, 1) == POWM_ERR_NULL_POINTER);
    CHECK(powm_crt_key_pow(NULL, out, 1, one, 3) == POWM_ERR_NULL_POINTER);
    CHECK(powm_fixed_base_pow(NULL, out, 1, one, 3) == POWM_ERR_NULL_POINTER);
    /* This would not end if the squaring came first. */
    CHECK(powm_square_repeatedly(modulus, out, 0, one, 3, UINT64_MAX) == POWM_ERR_OUTPUT_TOO_SHORT);
    powm_modulus_free(modulus);
    powm_modulus_free(NULL);
    powm_crt_key_free(NULL);
    powm_fixed_base_free(NULL);

    CHECK(strstr(powm_strerror(POWM_ERR_EVEN_MODULUS), "odd") &&
          strstr(powm_strerror(POWM_ERR_FAULT), "check"));
    CHECK(strstr(powm_strerror(POWM_ERR_NOT_INVERTIBLE), "inverse"));
    CHECK(strstr(powm_strerror(-1), "unknown") && strstr(powm_strerror(1000), "unknown"));
}

int main(void)
{
    const char *kernels[] = {"auto", "ifma", "fma", "ADX", "portable"};
    const size_t lengths[] = {1, 9, 128, 256, 512};
    ctx = BN_CTX_new();
    for (int k = 0; k < 5; k++)
        for (int i = 0; i < 5; i++)
            for (int odd = 0; odd < 2; odd++)
                powers(kernels[k], lengths[i], odd, (size_t)k * 11);
    for (int odd = 0; odd < 2; odd++) {
        kernel_names(odd);
        products(0, odd);
        products(2, odd);
        products(40, odd);
        for (int i = 0; i < 5; i++)
            inverses(lengths[i], odd);
    }
    one_call();
    batch();
    fixed_base();
    crt_modulus();
    crt_key(2);
    crt_key(3);
    edges();
    return 0;
}
