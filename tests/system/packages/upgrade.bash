# shellcheck shell=bash disable=SC2154
# An upgrade with powm enabled: from $OLD_DEB, or else under the block that the first release wrote.
# shellcheck source=tests/system/packages/common.bash
. "$(dirname "$0")/packages/common.bash"

"${dpkg[@]}" --install "${OLD_DEB:-$(echo "$RELEASE"/*.deb)}"
powm enable --service web
if [ -n "$OLD_DEB" ]; then
    powm enable
else
    cat "$source/tests/commands/version-1.block" >> "$config"
fi
cp "$config" own.cnf
serve
signature_number 1

keeps_serving_through "${dpkg[@]}" --install "$RELEASE"/*.deb
cmp own.cnf "$config"
for step in true 'powm enable' 'powm enable --service web'; do
    $step
    says 'web.service: active' powm status --all
    has_policy
    kill "$server"
    serve
    signature_number 1
done
[ "$(grep -c '^# BEGIN powm' "$config")" = 1 ] || fail "the old block is still there"

"${dpkg[@]}" --remove powm
is_removed
