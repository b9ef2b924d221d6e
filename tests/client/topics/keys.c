/* Every type of key, in every place where a key can live. */
#include "client.h"

enum copy { FROM_FILE, IMPORTED, DUPLICATED, LEGACY, PUBLIC_ONLY, COPIES };

static void use(EVP_PKEY *key, EVP_PKEY *public_key)
{
    bool dsa = EVP_PKEY_is_a(key, "DSA");
    struct blob out;

    if (EVP_PKEY_is_a(key, "DH") || EVP_PKEY_is_a(key, "DHX")) {
        EXPECT(DH_DERIVE, ACCELERATED, CHECK(derive(key, public_key, true, &out) == 1));
    } else {
        EXPECT(dsa ? DSA_SIGN : RSA_PRIVATE, ACCELERATED, CHECK(sign(key, NULL, &out) == 1));
        EXPECT(dsa ? DSA_VERIFY : RSA_PUBLIC, ACCELERATED, show_status("verify", verify(public_key, &out)));
    }
    show_bytes("result", out.data, out.size);
}

static void inspect(EVP_PKEY *const copies[COPIES], enum copy copy)
{
    EVP_PKEY *key = copies[copy], *duplicate = EVP_PKEY_dup(key), *parameters = EVP_PKEY_new();
    EVP_PKEY_CTX *ctx = context_for(key);

    CHECK(duplicate != NULL);
    show_status("equals the file", EVP_PKEY_eq(key, copies[FROM_FILE]));
    show_status("duplicate equals the import", EVP_PKEY_eq(copies[IMPORTED], duplicate));
    show_status("bits", EVP_PKEY_get_bits(duplicate));
    show_status("copy parameters", EVP_PKEY_copy_parameters(parameters, key));
    show_status("private check", EVP_PKEY_private_check(ctx));
    /* These two test for primes, which is slow. */
    if (copy == IMPORTED || copy == PUBLIC_ONLY)
        show_status("public check", EVP_PKEY_public_check(ctx));
    if (copy == IMPORTED)
        show_status("full check", EVP_PKEY_check(ctx));
    show_encodings(duplicate, copy == PUBLIC_ONLY ? EVP_PKEY_PUBLIC_KEY : EVP_PKEY_KEYPAIR);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(duplicate);
    EVP_PKEY_free(parameters);
}

TOPIC(keys)
{
    static const char *const files[] = {"rsa.pem", "rsa3.pem", "pss.pem", "dsa.pem",
                                        "dh.pem",  "own.pem",  "dhx.pem"};

    for (size_t i = 0; i < COUNT(files); i++) {
        EVP_PKEY *file = load(files[i]), *import = imported(file, EVP_PKEY_KEYPAIR);
        EVP_PKEY *copies[COPIES] = {file, import, EVP_PKEY_dup(import), legacy(import),
                                    imported(file, EVP_PKEY_PUBLIC_KEY)};

        for (enum copy copy = 0; copy < COPIES; copy++) {
            printf("== %s, copy %d\n", files[i], copy);
            if (copy != PUBLIC_ONLY)
                use(copies[copy], copies[PUBLIC_ONLY]);
            inspect(copies, copy);
        }
        for (enum copy copy = 0; copy < COPIES; copy++)
            EVP_PKEY_free(copies[copy]);
    }
}
