# shellcheck shell=bash disable=SC2154,SC2016
# The system's config.

refuses 'powm is not active' "$POWM" status
serve
says "  openssl (pid $server)" "$POWM" enable
refuses 'restart it' "$POWM" status --pid "$server"
says "module     $(realpath "$module")" "$POWM" status
has_policy

kill "$server"
serve
signature_number 1
says "  openssl (pid $server)" "$POWM" disable
cmp policy.cnf "$config"
signature_number 2

kill "$server"
wait || true
says 'No running program needs a restart' "$POWM" enable

# foreign_libcrypto DIRECTORY WORD: the header of a 32-bit library, and the strings that tell of its OpenSSL.
foreign_libcrypto() {
    mkdir -p /usr/lib/i386-linux-gnu
    {
        printf '\177ELF\1\1\1' && head -c 9 /dev/zero && printf '\3\0\3\0\1' && head -c 43 /dev/zero
        printf '%s\0' OPENSSL_CONF alg_section "OPENSSLDIR: \"$1\"" "$2"
    } > /usr/lib/i386-linux-gnu/libcrypto.so.4
}

# A library of another architecture cannot load the loader, which is an error only if it has no engines.
foreign_libcrypto "$(dirname "$config")" none
says 'libcrypto.so.4 is for another architecture' "$POWM" status
"$POWM" disable
refuses 'libcrypto.so.4 is for another architecture' "$POWM" enable
refuses '--service' "$POWM" enable --dry-run
cmp policy.cnf "$config"
foreign_libcrypto "$(dirname "$config")" dynamic_path
says +powm_block "$POWM" enable --dry-run
foreign_libcrypto /opt/ssl none
says +powm_block "$POWM" enable --dry-run
foreign_libcrypto "$(dirname "$config")" none
printf 'providers = list\n[list]\ndefault = on\n[on]\nactivate = 1\n' >> "$config"
says 'now enabled' "$POWM" enable
rm /usr/lib/i386-linux-gnu/libcrypto.so.4

# A host whose kernel is in FIPS mode.
cp policy.cnf "$config"
mount -n -t tmpfs tmpfs /proc/sys
mkdir /proc/sys/crypto
echo 1 > /proc/sys/crypto/fips_enabled
for call in enable 'enable --service web' status 'run --strict -- true'; do
    # shellcheck disable=SC2086
    refuses 'kernel is in FIPS mode' "$POWM" $call
done
[ -z "$("$POWM" run -- sh -c 'echo "${OPENSSL_CONF:-}"')" ] || fail "run added powm in FIPS mode"
umount -n /proc/sys

# As in a container, where the config is a mount of its own.
cp policy.cnf mounted.cnf
mount -n --bind mounted.cnf "$config"
refuses 'busy' "$POWM" enable
cmp policy.cnf "$config"
