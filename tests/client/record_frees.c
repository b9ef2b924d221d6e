/* For LD_PRELOAD in a program with one thread: writes each block that it frees to $FREED_FILE. */
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void libc_free(void *block) __asm__("__libc_free");

void free(void *block)
{
    static int file;
    const char *path = getenv("FREED_FILE"), *bytes = block;
    size_t size = malloc_usable_size(block);

    if (file == 0 && path != NULL)
        file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    /* Most blocks are wiped, so this leaves out the zeros at the start. */
    for (; size > 0 && *bytes == 0; size--)
        bytes++;
    if (size > 0 && write(file, bytes, size) != (ssize_t)size)
        abort();
    libc_free(block);
}

/* Any block may move, and leave its content behind. */
void *realloc(void *old, size_t size)
{
    size_t old_size = malloc_usable_size(old);
    void *block = malloc(size);

    if (block != NULL && old != NULL) {
        memcpy(block, old, old_size < size ? old_size : size);
        free(old);
    }
    return block;
}
