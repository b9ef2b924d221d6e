# shellcheck shell=bash disable=SC2154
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

# Programs of another architecture read this config too, and cannot load the loader.
"$POWM" disable
mkdir -p /usr/lib/i386-linux-gnu
{ printf '\177ELF\1\1\1' && head -c 9 /dev/zero && printf '\3\0\3\0\1' && head -c 43 /dev/zero; } > /usr/lib/i386-linux-gnu/libcrypto.so.3
refuses 'i386-linux-gnu/libcrypto.so.3 is for another architecture' "$POWM" enable
refuses '--service' "$POWM" enable --dry-run
cmp policy.cnf "$config"
printf 'providers = list\n[list]\ndefault = on\n[on]\nactivate = 1\n' >> "$config"
says 'now enabled' "$POWM" enable
rm /usr/lib/i386-linux-gnu/libcrypto.so.3

# As in a container, where the config is a mount of its own.
cp policy.cnf mounted.cnf
mount -n --bind mounted.cnf "$config"
refuses 'busy' "$POWM" enable
cmp policy.cnf "$config"
