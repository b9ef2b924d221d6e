#include "client.h"

#include <inttypes.h>

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    ERR_print_errors_fp(stderr);
    _Exit(1);
}

static void end_line(void)
{
    const char *function;
    int line;

    for (unsigned long error; (error = ERR_get_error_all(NULL, &line, &function, NULL, NULL)) != 0;) {
        const char *reason = ERR_reason_error_string(error);
        printf(", error %08lx (%s) in %s:%d", error, reason != NULL ? reason : "no text", function, line);
    }
    putchar('\n');
}

void show_status(const char *what, int status)
{
    printf("%s: status %d", what, status);
    end_line();
}

/* FNV-1a keeps lines short without a call into OpenSSL. */
void show_bytes(const char *what, const void *data, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    printf("%s: %zu bytes, hash %016" PRIx64, what, size, hash);
    end_line();
}

void show_result(const char *what, int status, const struct blob *result)
{
    if (status == 1)
        show_bytes(what, result->data, result->size);
    else
        show_status(what, status);
}

bool same_bytes(const struct blob *a, const struct blob *b)
{
    return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}
