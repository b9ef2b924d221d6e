# shellcheck shell=bash disable=SC2154
# The life of the tarball, by the very commands of docs/install.md.
# shellcheck source=tests/system/packages/common.bash
. "$(dirname "$0")/packages/common.bash"

# follow HEADING: runs the first block of commands below it.
follow() {
    awk -v heading="$1" '$0 == heading { found = 1 } found && /^```/ { if (inside++) exit; next } inside' \
        "$source/docs/install.md" | sed 's/^sudo //' > steps
    [ -s steps ] || fail "docs/install.md has no commands under $1"
    bash -eu steps
}

mount -n -t tmpfs -o mode=755 tmpfs /opt
cp "$RELEASE"/*-linux.tar.gz .
follow '## The tarball'
export PKG_CONFIG_PATH=/opt/powm/lib/pkgconfig
is_complete /opt/powm
enable_everywhere
cmp "$module" /opt/powm/lib/ossl-modules/powm.so

follow '## The tarball'
says 'already enabled' powm enable
signature_number 2

follow '### Removing the tarball'
is_removed
[[ ! -e $loaders && ! -e /opt/powm && ! -L /usr/local/bin/powm ]] || fail "the removal left files"
