# shellcheck shell=bash disable=SC2154
# The life of the RPM package.
# shellcheck source=tests/system/packages/common.bash
. "$(dirname "$0")/packages/common.bash"

# OpenSSL's modules lie where they do on RHEL and Fedora.
mkdir -p /usr/lib64
mv "$(dirname "$module")" /usr/lib64/ossl-modules
ln -s /usr/lib64/ossl-modules "$(dirname "$module")"
export PKG_CONFIG_PATH=/usr/lib64/pkgconfig
rpm=(rpm --dbpath /var/lib/rpm-of-this-test)
upgrade=("${rpm[@]}" --upgrade --force-debian)

refuses '(libcrypto.so.3()(64bit) or libcrypto.so.4()(64bit)) is needed' "${upgrade[@]}" "$RELEASE"/*.rpm
says 'libpowm.so.0()(64bit)' "${rpm[@]}" --query --provides --package "$RELEASE"/*.rpm
"${upgrade[@]}" --nodeps "$RELEASE"/*.rpm
is_complete /usr
enable_everywhere
"${rpm[@]}" --verify --nodeps powm

# As in an upgrade, this runs the old package's removal scripts once the new one is in place.
keeps_serving_through "${rpm[@]}" --reinstall --force-debian --nodeps "$RELEASE"/*.rpm

says "openssl (pid $server)" "${rpm[@]}" --erase --force-debian powm
is_removed
[[ ! -e $loaders && ! -e /usr/share/doc/powm ]] || fail "the removal left files"
