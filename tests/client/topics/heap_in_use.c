/* It stands apart from the common code, which is also built for musl. Only glibc has this count. */
#include "client.h"

#include <malloc.h>

size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}
