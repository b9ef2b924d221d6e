# shellcheck shell=bash disable=SC2154
# No file needs a glibc after 2.28, and each runs in a root that has no other.
# shellcheck source=tests/system/packages/common.bash
. "$(dirname "$0")/packages/common.bash"

mkdir -p root/{opt,proc,dev,etc,usr,work} "root$CONDA_OPENSSL" root/lib64 root/usr/lib64
install -d -m 1777 root/tmp
mount -n --bind -o ro "$POWM_SYSROOT/lib64" root/lib64
mount -n --bind -o ro "$CONDA_OPENSSL" "root$CONDA_OPENSSL"
mount -n -t proc proc root/proc
touch root/dev/null
mount -n --bind /dev/null root/dev/null
tar -xf "$RELEASE"/*-linux.tar.gz -C root/opt
cp policy.cnf rsa.pem root/work
inside() {
    PATH=/opt/powm/bin:$CONDA_OPENSSL/bin LD_LIBRARY_PATH=/opt/powm/lib:$CONDA_OPENSSL/lib \
        OPENSSL_CONF=/work/policy.cnf /usr/sbin/chroot root "$@"
}
says 'version 2.28' inside /lib64/libc.so.6

inside powm enable --module-dir /work/modules
POWM_COUNTS=/work/counts inside openssl dgst -sign /work/rsa.pem -out /work/signature /work/rsa.pem
says $'powm_accelerated_total{operation="rsa_private"} 1\n' inside powm status --counts /work/counts --prometheus
openssl dgst -sign rsa.pem rsa.pem | cmp - root/work/signature

for library in libpowm.so libpowm.a; do
    "$source/packaging/with-old-glibc" "$source/packaging/sysroot-cc" -I root/opt/powm/include -o root/work/squarer \
        "$source/tests/capi/sqrlib.c" "root/opt/powm/lib/$library" -lpthread -ldl
    inside /work/squarer
done

dpkg-deb --extract "$RELEASE"/*.deb deb
mkdir rpm
rpm2archive - < "$(echo "$RELEASE"/*.rpm)" | tar -xz -C rpm
objdump -p root/work/modules/powm-loader/loader.so > headers
! grep -E 'NEEDED|GLIBC' headers || fail "the loader needs a library"
for file in {root/opt/powm,deb/usr,rpm/usr}/bin/powm \
    {root/opt/powm/lib,deb/usr/lib/*-gnu,rpm/usr/lib64}/{libpowm.so,ossl-modules/powm.so}; do
    objdump -p "$file" > headers
    newest=$(grep -o 'GLIBC_\S*' headers | sort -V | tail -n 1)
    printf '%s\n' "$newest" GLIBC_2.28 | sort -V --check=quiet || fail "$file needs $newest"
    ! grep -E 'RPATH|RUNPATH' headers || fail "$file searches a folder of its own"
done
says 'libc6 (>= 2.28),' dpkg-deb --field "$RELEASE"/*.deb Depends
