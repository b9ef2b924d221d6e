# shellcheck shell=bash disable=SC2154
# The life of the Debian package.
# shellcheck source=tests/system/packages/common.bash
. "$(dirname "$0")/packages/common.bash"

"${dpkg[@]}" --install "$RELEASE"/*.deb
is_complete /usr
packaged=$(stat -c %i "$module")
enable_everywhere
[ "$(stat -c %i "$module")" = "$packaged" ] || fail "enable replaced the package's module"
keeps_serving_through "${dpkg[@]}" --install "$RELEASE"/*.deb

# A cluster names its config in a file of its own, which powm never edits.
mkdir -p /etc/postgresql/15/test
echo "OPENSSL_CONF = '/etc/powm/postgresql@15-test.service.cnf'" > /etc/postgresql/15/test/environment
powm enable --service postgresql@15-test

OPENSSL_CONF=/dev/null says "openssl (pid $server)" "${dpkg[@]}" --remove powm
is_removed

# A purge that cannot delete what names the loader must leave the loader.
for include in "$loaders"/*.cnf; do mount -n --bind "$include" "$include"; done
refuses busy "${dpkg[@]}" --purge powm
runs_on_stock own.cnf
umount -n "$loaders"/*.cnf

"${dpkg[@]}" --purge powm
[[ ! -e $loaders && -z $(find "${module%/*}" -name '?powm_*') ]] || fail "the purge left files"
runs_on_stock "$config" own.cnf /etc/ssl/openssl-powm-web.cnf /etc/powm/postgresql@15-test.service.cnf

# Where dpkg tracks the config, the removal takes the diversion back.
track_config
"${dpkg[@]}" --install "$RELEASE"/*.deb
powm enable
says 'by powm' dpkg-divert --list "$config"
"${dpkg[@]}" --remove powm
[[ -L $config && -z $(dpkg-divert --list "$config") ]] || fail "the removal left the diversion"
runs_on_stock "$config"
