# shellcheck shell=bash disable=SC2154
# The checksums and the bill of materials are right, and no file tells where it was built.
# shellcheck source=tests/system/packages/common.bash
. "$(dirname "$0")/packages/common.bash"

(cd "$RELEASE" && sha256sum -- [a-z]* | cmp - SHA256SUMS)
# python/test tries these two.
ls "$RELEASE"/powm-*{-manylinux_2_28_x86_64.whl,[0-9].tar.gz}

tar -xf "$RELEASE"/*-linux.tar.gz
! grep -rlF -e "$(realpath "$source")/" -e /.cargo/ -e /.rustup/ -e /powm-tests/ powm/{bin,lib} "$RELEASE"/*.cdx.json ||
    fail "these files name a folder of the machine that built them"

# A panic's message names its source file, so the command itself shows many of its crates.
grep -aoP 'cargo/registry/src/[^/]+/\K[^/]+' powm/bin/powm | sort -u > seen
jq -r '.components[] | "\(.name)-\(.version)"' "$RELEASE"/*.cdx.json | sort > listed
sed -n 's/^======== \(\S*\) \(\S*\) .*/\1-\2/p' powm/share/doc/powm/THIRD-PARTY-LICENSES | sort > licensed
says clap_builder cat seen
for list in listed licensed; do
    [ -z "$(comm -23 seen $list)" ] || fail "not $list: $(comm -23 seen $list)"
    ! grep -E '^(cbindgen|openssl-sys|windows-sys)-' $list || fail "no package holds these"
done
