# shellcheck shell=bash disable=SC2154
# A system whose config dpkg tracks. An edit of that file would stop each update that changes it.

real=/etc/ssl/openssl.cnf
track_config

# update VERSION: installs an OpenSSL with another config, with no one to answer a question.
update() {
    echo "# version $1" >> policy.cnf
    dpkg --no-triggers --force-unsafe-io --install "$(openssl_package "$1")" < /dev/null
    cmp policy.cnf $real
    has_policy
}

is_undone() {
    [[ $(readlink "$config") == "$real" && -z $(dpkg-divert --list "$config") ]] || fail "the diversion is left"
    [[ ! -L $config.without-powm ]] || fail "the second link is left"
    cmp policy.cnf $real
    refuses 'not active' "$POWM" status
}

says "+.include = \"$real\"" "$POWM" enable --dry-run
is_undone
says 'now enabled' "$POWM" enable
says 'already enabled' "$POWM" enable
update 2
serve
signature_number 1
says "still gets powm from $config" "$POWM" disable --config $real
says "  openssl (pid $server)" "$POWM" disable
says 'already disabled' "$POWM" disable
is_undone

# An earlier release's block leaves the file, and takes its settings along.
unset POWM_KERNEL
{ cat "$(dirname "$0")/../commands/version-1.block" && echo 'powm_provider::kernel = portable'; } >> $real
says 'now enabled' "$POWM" enable
says 'already enabled' "$POWM" enable
update 3
says 'kernel     portable' "$POWM" status
says 'powm_provider::kernel = portable' "$POWM" disable
is_undone
cat "$(dirname "$0")/../commands/version-1.block" >> $real
"$POWM" disable
is_undone

# A run that was killed halfway is finished, or undone, by the next.
for call in disable enable; do
    dpkg-divert --package powm --no-rename --divert "$config.without-powm" --add "$config"
    says "now ${call}d" "$POWM" $call
    "$POWM" disable
    is_undone
done

"$POWM" enable
rm "$config.without-powm"
refuses 'put aside is gone' "$POWM" enable
"$POWM" disable
is_undone

"$POWM" enable
sed -i '1s/^/\xef\xbb\xbf/' $real
refuses 'byte-order mark' "$POWM" status
cp policy.cnf $real
"$POWM" disable

# A setting that the owner has put in powm's file is not lost.
"$POWM" enable
echo 'policy::Ciphersuites = TLS_AES_128_CCM_8_SHA256' >> "$config"
says 'stays diverted' "$POWM" disable
POLICY=TLS_AES_128_CCM_8_SHA256 has_policy
sed -i '$d' "$config"
"$POWM" disable
is_undone

says 'dpkg tracks' "$POWM" enable --config $real
"$POWM" disable
is_undone

# Under someone else's diversion, a file of theirs is edited in place. The tracked one never is.
dpkg-divert --local --no-rename --add "$config"
refuses 'LOCAL has diverted' "$POWM" enable
cp --remove-destination policy.cnf "$config"
says 'now enabled' "$POWM" enable
says 'BEGIN powm' cat "$config"
"$POWM" disable
cmp policy.cnf "$config"
says 'local diversion' dpkg-divert --list "$config"
