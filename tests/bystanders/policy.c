/*
 * A program that reads its config in the way that its argument names, and then prints what that gave it:
 * its first cipher suite, its providers and its errors.
 */
#include <openssl/conf.h>
#include <openssl/err.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

static int show_provider(OSSL_PROVIDER *provider, void *unused)
{
    if (strcmp(OSSL_PROVIDER_get0_name(provider), "powm") != 0)
        puts(OSSL_PROVIDER_get0_name(provider));
    return 1;
}

static int read_config(const char *way)
{
    if (strcmp(way, "no-dso") == 0)
        return OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL) &&
               CONF_modules_load_file(NULL, NULL, CONF_MFLAGS_NO_DSO) > 0;
    if (strcmp(way, "own-context") == 0) {
        /* The config is for that context alone, and the default one gets no algorithms. */
        OSSL_LIB_CTX *own = OSSL_LIB_CTX_new();

        return OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL) &&
               OSSL_LIB_CTX_load_config(own, getenv("OPENSSL_CONF")) &&
               OSSL_PROVIDER_do_all(own, show_provider, NULL) && OSSL_PROVIDER_load(NULL, "null") &&
               !OSSL_PROVIDER_available(NULL, "powm");
    }
    if (strcmp(way, "after-an-error") == 0)
        ERR_raise(ERR_LIB_USER, 1);
    return OPENSSL_init_ssl(OPENSSL_INIT_LOAD_CONFIG, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2 || !read_config(argv[1])) {
        ERR_print_errors_fp(stderr);
        return 1;
    }
    if (strcmp(argv[1], "own-context") != 0) {
        SSL_CTX *tls = SSL_CTX_new(TLS_method());

        if (tls == NULL)
            return 1;
        puts(SSL_CIPHER_get_name(sk_SSL_CIPHER_value(SSL_CTX_get_ciphers(tls), 0)));
    }
    OSSL_PROVIDER_do_all(NULL, show_provider, NULL);
    printf("error %lx\n", ERR_get_error());
    return 0;
}
