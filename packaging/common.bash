# shellcheck shell=bash disable=SC2034
# What the scripts that make a package share. Each takes the folder for its result as its argument.
set -euo pipefail
shopt -s inherit_errexit
if [ $# -gt 1 ] || [[ ${1:-} == -* ]]; then
    echo "usage: $0 [OUTDIR]" >&2
    exit 2
fi
root=$(realpath "$(dirname "$0")/..")
out=$(realpath --canonicalize-missing "${1:-$root/target/packages}")
cd "$root"

version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
summary='Faster RSA, DSA and Diffie-Hellman for programs that use OpenSSL'
description="An OpenSSL provider with a faster modular exponentiation, and a command that
measures it and switches it on and off, with the same arithmetic as a C library.
Installing changes no configuration: run \`powm enable\`."

# The results must not depend on who builds them, or when.
export LC_ALL=C TZ=UTC
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2> /dev/null || date +%s)}
umask 022

mkdir -p "$out"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

need() {
    for tool; do
        command -v "$tool" > /dev/null || { echo "$0 needs $tool, which is missing." >&2 && exit 1; }
    done
}

# Builds for release into $built. Once that is done, it takes a moment.
build() {
    local target=$root/target/packaging${POWM_SYSROOT:+-old-glibc}
    local cargo=(cargo build --release --locked --target-dir "$target")
    local flags=("--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" "--remap-path-prefix=$root=powm")
    # Where Rust's sources are installed, rustc names them instead of its own placeholder.
    flags+=("--remap-path-prefix=$(rustc --print sysroot)/lib/rustlib/src/rust=/rustc/$(rustc -vV | sed -n 's/^commit-hash: //p')")
    # This also overrides any flags of the user's, such as target-cpu=native.
    local -x CARGO_ENCODED_RUSTFLAGS
    CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}")
    built=$target/release
    # Built with the others, the module would get their features of the crate too.
    "${cargo[@]}" -p powm-provider
    POWM_PREBUILT_MODULE=$built/libpowm_provider.so "${cargo[@]}" -p powm-cli -p powm-capi
}

# Prints "NAME VERSION" for each crate whose code can be in a package.
crates() {
    cargo tree --locked --edges normal,no-proc-macro --prefix none -p powm-cli -p powm-provider -p powm-capi |
        awk 'NF { print $1, substr($2, 2) }' | sort -u
}

# Prints the licences of the crates by others. A text that several share stands once.
notices() {
    local name number licence folder file sum
    local -A holder
    cargo metadata --locked --format-version 1 --filter-platform "$(rustc --print host-tuple)" |
        jq -r --arg crates "$(crates)" '.packages | sort_by(.name, .version)[]
            | select(.source and ("\(.name) \(.version)" | IN($crates | split("\n")[])))
            | [.name, .version, .license, (.manifest_path | rtrimstr("/Cargo.toml"))] | @tsv' |
        while IFS=$'\t' read -r name number licence folder; do
            printf '\n======== %s %s (%s)\n' "$name" "$number" "$licence"
            for file in "$folder"/{LICEN[CS]E,COPYING,COPYRIGHT,NOTICE}*; do
                [ -f "$file" ] || continue
                sum=$(sha256sum < "$file")
                printf '\n---- %s%s\n' "${file##*/}" "${holder[$sum]:+: the same as ${holder[$sum]}}"
                [ -n "${holder[$sum]:-}" ] || cat "$file"
                : "${holder[$sum]:=${file##*/} of $name $number}"
            done
        done
}

# stage ROOT PREFIX LIBDIR: builds, and puts every file of a package under ROOT.
stage() {
    local prefix=$1$2 assets=$work/assets
    need cargo cc jq objdump
    build
    "$built/powm" internal-assets "$assets"

    install -D --strip -t "$prefix/bin" "$built/powm"
    # The module must stay the very bytes that the command carries, or `powm enable` would replace it.
    install -D -m 644 -t "$prefix/$3/ossl-modules" "$assets/powm.so"
    POWM_PREBUILT_CAPI=$built DESTDIR=$1 LIBDIR=$3 capi/install "$2"
    strip --strip-unneeded "$(realpath "$prefix/$3/libpowm.so")"

    gzip -9n "$assets"/man/*
    install -D -m 644 -t "$prefix/share/man/man1" "$assets"/man/*
    install -D -m 644 "$assets/completions/powm.bash" "$prefix/share/bash-completion/completions/powm"
    install -D -m 644 -t "$prefix/share/fish/vendor_completions.d" "$assets/completions/powm.fish"
    install -D -m 644 -t "$prefix/share/zsh/site-functions" "$assets/completions/_powm"
    install -D -m 644 -t "$prefix/share/doc/powm" LICENSE {CHANGELOG,SECURITY}.md
    cp -R --no-preserve=mode docs/. "$prefix/share/doc/powm"
    install -D -m 644 -t "$prefix/share/doc/powm/examples" conf/{powm.cnf,powm-alerts.yml,systemd.conf}
    install -D -m 644 -t "$prefix/lib/systemd/system" conf/powm-metrics@.*
    notices > "$prefix/share/doc/powm/THIRD-PARTY-LICENSES"
}

# script NAME LIBDIR: prints one of the scripts that dpkg and rpm run.
script() {
    sed "s|@LIBDIR@|$2|" "packaging/scripts/$1"
}
