# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# What holds for every kind of package. $RELEASE is the folder of the release.

source=$(dirname "$0")/../..
loaders=$(dirname "$module")/powm-loader
rm -rf "$loaders"
export POWM=powm
# Slim images leave out manuals.
dpkg=(dpkg --no-triggers --force-unsafe-io --path-include='/usr/share/*')

# is_complete PREFIX: installing changed no config, and the manuals and the C library work.
is_complete() {
    cmp policy.cnf "$config"
    refuses 'not active' powm status
    says 'module\-dir' zcat "$1/share/man/man1/powm-enable.1.gz"
    says '--prometheus' bash -c '. "$0/share/bash-completion/completions/powm"
        COMP_WORDS=(powm status --pro) COMP_CWORD=2; _powm powm --pro status; echo "${COMPREPLY[@]}"' "$1"
    says 'Permission is hereby granted' cat "$1/share/doc/powm/THIRD-PARTY-LICENSES"

    # The manual's first example, and a program for the sqr library.
    local libdir
    libdir=$(pkg-config --variable libdir powm)
    awk '/^```$/ && inside { exit } inside; /^```c$/ { inside = 1 }' "$1/share/doc/powm/library.md" > example.c
    pkg-config --cflags --libs powm | xargs cc -o example example.c
    LD_LIBRARY_PATH=$libdir says 445 ./example
    says libpowm.so.0 objdump -p ./example
    [ -L "$libdir/libpowm.so" ] || fail "libpowm.so is not a link"
    cc -I "$1/include" -o squarer "$source/tests/capi/sqrlib.c" "$libdir/sqrlib.a"
    ./squarer
}

# Enables powm in each way. own.cnf stands for a config that the owner forgets to disable.
enable_everywhere() {
    cp policy.cnf own.cnf
    powm enable
    powm enable --service web
    powm enable --config own.cnf
    [ -e "$loaders/loader.so" ] || fail "these configs should need the loader"
    serve
    signature_number 1
}

# keeps_serving_through COMMAND...: it replaces the module under a running server.
keeps_serving_through() {
    "$@"
    says 'powm.so (deleted)' cat "/proc/$server/maps"
    signature_number 2
    says 'is active' powm status
    says 'web.service: active' powm status --all
}

# runs_on_stock CONFIG...: programs that read each config sign, without powm and with their TLS policy.
runs_on_stock() {
    local -x OPENSSL_CONF
    for OPENSSL_CONF; do
        [ -e "$OPENSSL_CONF" ] || fail "$OPENSSL_CONF is gone"
        has_policy
        openssl dgst -sign rsa.pem -out signature policy.cnf
        [[ $(openssl list -providers) != *powm* ]] || fail "$OPENSSL_CONF still loads powm"
    done
}

is_removed() {
    cmp policy.cnf "$config"
    [[ ! -e $module && ! -e /etc/systemd/system/web.service.d ]] || fail "the removal left powm in place"
    runs_on_stock "$config" /etc/ssl/openssl-powm-web.cnf own.cnf
    echo 'GET /' | says 'HTTP/1.0 200' openssl s_client -unix socket -ign_eof
}
