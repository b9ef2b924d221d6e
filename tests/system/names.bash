# shellcheck shell=bash disable=SC2154
# Aliases, templates and instances, and a service that two scopes hold.

pretend_systemd
units=/etc/systemd/system
mkdir -p /usr/lib/systemd/system
touch /usr/lib/systemd/system/{shell,tls@}.service
ln -s /usr/lib/systemd/system/shell.service $units/shelld.service
ln -s /usr/lib/systemd/system/tls@.service $units/ssl@.service
unit shell
unit shelld
unit tls@

has_nothing_enabled() {
    [ -z "$(find $units -name powm.conf)" ] || fail "a drop-in is left"
    ! grep -qs 'BEGIN powm' /etc/ssl/openssl-powm-* "$config" || fail "a block is left"
}

for names in 'shell shelld' 'shelld shell' 'tls@ ssl@' 'ssl@a tls@a' 'tls@a tls@'; do
    says 'now enabled' "$POWM" enable --service "${names% *}"
    says 'now disabled' "$POWM" disable --service "${names#* }"
    has_nothing_enabled
done

# A name that became an alias after it was enabled.
mv $units/shelld.service .
"$POWM" enable --service shelld
mv shelld.service $units
says 'already enabled in shelld.service' "$POWM" enable --service shell
says 'now disabled' "$POWM" disable --service shell
has_nothing_enabled

# Each instance is checked, and one cannot leave its template.
unit tls@b RootDirectory=/srv/b
refuses 'tls@b.service: its RootDirectory' "$POWM" enable --service tls@
unit tls@b
says "systemctl restart 'tls@*.service'" "$POWM" enable --service tls@
says 'already enabled in tls@.service' "$POWM" enable --service tls@b
says "still gets powm from tls@.service, until you run \`powm disable --service tls@\`" "$POWM" disable --service tls@b

"$POWM" enable
"$POWM" enable --service shell
output=$("$POWM" disable --service shell 2>&1)
[[ $output == *"still gets powm from $config, until you run \`powm disable\`"* && $output != *Restart* ]] || fail "$output"

cp policy.cnf own.cnf
"$POWM" enable --config own.cnf
OPENSSL_CONF=$PWD/own.cnf serve
says "openssl (pid $server) keeps powm, as it reads $PWD/own.cnf" "$POWM" disable

"$POWM" enable
"$POWM" enable --service shell
says $'the whole system: active\nshell.service: active' "$POWM" status --all
says '"service": "shell.service"' "$POWM" status --all --json
OPENSSL_CONF=own.cnf says '"changed": true' "$POWM" disable --all --json
has_nothing_enabled
says '"changed": false' "$POWM" disable --all --json
refuses '"enabled": []' "$POWM" status --all --json
says 'is active' "$POWM" status --config own.cnf

"$POWM" enable --service shell
rm $units/shell.service.d/powm.conf
refuses 'drop-in is gone' "$POWM" status --all
sed -i '/^# END powm/d' /etc/ssl/openssl-powm-shell.cnf
refuses 'cannot disable powm in shell.service' "$POWM" disable --all
