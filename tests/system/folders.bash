# shellcheck shell=bash
# Folders that cannot hold the module, or anything at all.

mkdir noexec full
mount -n -t tmpfs -o noexec,mode=755 tmpfs noexec
mount -n -t tmpfs -o size=4k tmpfs full
head -c 4096 /dev/zero > full/filler
cp policy.cnf test.cnf

refuses 'mounted noexec' "$POWM" enable --config test.cnf --module-dir noexec
refuses 'failed to map segment' "$POWM" enable --config test.cnf --module-dir noexec
refuses 'mounted noexec' "$POWM" enable --config test.cnf --module-dir noexec/new --dry-run
TMPDIR=$PWD/noexec refuses 'mounted noexec' "$POWM" enable --config test.cnf --module-dir modules --dry-run
TMPDIR=$PWD/full refuses 'No space left' "$POWM" enable --config test.cnf --module-dir modules --dry-run
TMPDIR=$PWD/noexec refuses 'mounted noexec' "$POWM" bench
cmp policy.cnf test.cnf

# No check needs a temporary file.
export TMPDIR=$PWD/full
says 'now enabled' "$POWM" enable --config test.cnf --module-dir modules
says 'is active' "$POWM" status --config test.cnf
says powm "$POWM" run --strict --config policy.cnf -- openssl list -providers
# shellcheck disable=SC2016
echo 'other::copy = $powm_provider::module' >> test.cnf
refuses 'other lines depend on the block' "$POWM" disable --config test.cnf

# A user with no home passes over a TMPDIR in which others could swap a folder, as in Kubernetes.
mkdir -m 777 /run/open
cp "$POWM" /run/powm
mount -n -t tmpfs -o noexec tmpfs /dev/shm
homeless=(setpriv --reuid 65534 --regid 65534 --clear-groups env -i -C / TMPDIR=/run/open XDG_CACHE_HOME=/none)
says /var/tmp/powm-65534/ "${homeless[@]}" /run/powm run -- /usr/bin/printenv OPENSSL_CONF
chmod 755 /var/tmp
refuses 'set XDG_CACHE_HOME or TMPDIR' "${homeless[@]}" /run/powm run --strict -- /usr/bin/true

# With no safe folder at all, as in a pod with a read-only root, the program starts on its own config.
for cache in /none /run/open; do
    says 'powm: warning' "${homeless[@]}" XDG_CACHE_HOME=$cache /run/powm run -- /usr/bin/true
    says "$POLICY" "${homeless[@]}" XDG_CACHE_HOME=$cache /run/powm run -- /usr/bin/openssl ciphers -s
done

cp /usr/bin/true /run/set-user-id
chmod u+s /run/set-user-id
refuses 'changes its user' "${homeless[@]}" /run/powm run --strict -- /run/set-user-id
