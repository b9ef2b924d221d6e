/* Prints the kernel that serves a modulus of 2048 bits. */

#include "check.h"
#include <powm.h>
#include <string.h>

int main(void)
{
    uint8_t n[256];
    powm_modulus *modulus;

    memset(n, 0xab, sizeof n);
    CHECK(powm_modulus_new(&modulus, n, sizeof n) == POWM_OK);
    puts(powm_modulus_kernel(modulus));
    powm_modulus_free(modulus);
    return 0;
}
