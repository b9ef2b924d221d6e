/* A program for the sqr library. Python's pow gave the answers. */

#include <string.h>

#include "check.h"
#include "sqrlib.h"

/* The leading zero counts in the length of a result. */
static const uint8_t n[] = {0x00, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                            0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xcf};
static const char x[] = "374cd38778e61027a78a9a6f98753f272ca8cbc23b909a8ab041f5030b17abfa";
static char out[2 * sizeof n + 2];

static int gives(Sqr_State *state, uint64_t count, const char *hex, const char *expected)
{
    return sqr_calculate(state, count, hex, out, sizeof out - 1) == SQR_ERR_OK && strcmp(out, expected) == 0;
}

int main(void)
{
    const char *bad[] = {"", " ", "0x", "12g4", "-1", "+1", "1 2", "\xc3\xa9", "1\xff", NULL};
    const uint8_t thousand[] = {0x03, 0xe8};
    Sqr_State *state;
    CHECK(SQR_ERR_OK == 0 && SQR_ERR_OUT_OF_MEM == 1 && SQR_ERR_BAD_PARAMS == 2 && SQR_ERR_INTERNAL == 3);
    CHECK(sqr_allocate_state(NULL, 1, &state) == SQR_ERR_BAD_PARAMS && state == NULL);
    CHECK(sqr_allocate_state(n, 0, &state) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_allocate_state(n, 1, &state) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_allocate_state(n, sizeof n, NULL) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_allocate_state(n, sizeof n, &state) == SQR_ERR_OK);

    memset(out, '#', sizeof out);
    CHECK(gives(state, 0, x, "005811c59e83a2c9b8d35113bb67f9e0f2"));
    CHECK(gives(state, 1, x, "004f88b5911277927853e2405eecd005c6"));
    CHECK(gives(state, 999, out, "0062f225ec9c84f656c4dd390a3ba24e71"));
    CHECK(gives(state, 1, " 0XaBc\r\n", "0000000000000000000000000000733a10"));
    CHECK(gives(state, 1, "\xef\xbb\xbf 0xabc\n", "0000000000000000000000000000733a10"));
    CHECK(out[sizeof out - 1] == '#');

    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK(sqr_calculate(state, 1, bad[i], out, sizeof out) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_calculate(state, UINT64_MAX, x, out, 2 * sizeof n) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_calculate(state, 1, x, NULL, sizeof out) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_calculate(NULL, 1, x, out, sizeof out) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_free_state(NULL) == SQR_ERR_BAD_PARAMS && sqr_free(NULL) == SQR_ERR_BAD_PARAMS);
    CHECK(sqr_free_state(state) == SQR_ERR_OK);

    CHECK(sqr_allocate_state(thousand, 2, &state) == SQR_ERR_OK && gives(state, 4, "2", "0218"));
    CHECK(sqr_free(state) == SQR_ERR_OK);
    return 0;
}
