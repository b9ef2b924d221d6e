# shellcheck shell=bash disable=SC2154
# One service. systemd's own parser reads the drop-in, and a script stands in for the running manager.

unit='web\x2d1.service'
drop_ins=/etc/systemd/system/$unit.d
printf '[Service]\nExecStart=/bin/true\n' > "/etc/systemd/system/$unit"

service_config() {
    SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no "$unit" 2>&1 | sed -n 's/^\s*Environment: OPENSSL_CONF=//p'
}

says 'systemd is not running' "$POWM" enable --service "$unit" --dry-run
says '+Environment=OPENSSL_CONF=' "$POWM" enable --service "$unit" --dry-run
[[ ! -e "$drop_ins" && -z $(find /etc/ssl -name 'openssl-powm-*') && ! -e "$module" ]] || fail "a dry run wrote a file"

pretend_systemd
unit "${unit%.service}"
unit own 'Environment=OPENSSL_CONF=/srv/own.cnf A=b'
unit gone MainPID=0 ControlGroup=
refuses 'no unit typo.service' "$POWM" enable --service typo
refuses 'OPENSSL_CONF=/srv/own.cnf already' "$POWM" enable --service own

(umask 077 && OPENSSL_CONF=/dev/null says 'systemctl restart "web\\x2d1.service"' "$POWM" enable --service "${unit%.service}")
says daemon-reload tail -n 1 calls
says 'already enabled' "$POWM" enable --service "$unit"
cmp policy.cnf "$config"
own=$(service_config)
OPENSSL_CONF=$own has_policy
says powm setpriv --reuid 65534 env OPENSSL_CONF="$own" openssl list -providers
OPENSSL_CONF=$own serve
signature_number 1
unit web "MainPID=$server"
says 'powm_accelerated_total{operation="rsa_private",service="web.service"} 1' "$POWM" status --service web --prometheus
refuses 'powm_active{kernel="",service="gone.service"} 0' "$POWM" status --service gone --prometheus
refuses 'no unit typo.service' "$POWM" status --service typo

# The service's block must not lean on the system's, which can go.
"$POWM" disable --service "$unit"
: > "$config"
"$POWM" enable
"$POWM" enable --service "$unit"
"$POWM" disable
says 'is active' "$POWM" status --config "$own"
cp policy.cnf "$config"

says 'now disabled' "$POWM" disable --service "$unit"
says 'already disabled' "$POWM" disable --service "$unit"
[[ ! -e "$drop_ins" && -z "$(service_config)" ]] || fail "the drop-in is left"
# Until the restart, the service's new processes still read this file.
OPENSSL_CONF=$own has_policy
refuses 'not active' "$POWM" status --config "$own"

# What an earlier release wrote for a service moves, with its settings. Its config stays for those who name it.
mkdir /etc/powm /etc/systemd/system/old.service.d
former=/etc/powm/old.service.cnf
printf '[Service]\nEnvironment=OPENSSL_CONF=%s\nNice=1\n' $former > /etc/systemd/system/old.service.d/powm.conf
{ echo ".include \"$config\"" && cat "$(dirname "$0")/../commands/version-1.block"; } > $former
echo 'powm_provider::kernel = portable' >> $former
unit old "Environment=OPENSSL_CONF=$former"
unset POWM_KERNEL
chown :65534 $former
chmod 640 $former
says 'now enabled' "$POWM" enable --service old
says 'already enabled' "$POWM" enable --service old
says '640 65534' stat -c '%a %g' /etc/ssl/openssl-powm-old.cnf
says $'OPENSSL_CONF=/etc/ssl/openssl-powm-old.cnf\nNice=1' cat /etc/systemd/system/old.service.d/powm.conf
for file in $former /etc/ssl/openssl-powm-old.cnf; do
    OPENSSL_CONF=$file has_policy
    says 'kernel     portable' "$POWM" status --config "$file"
done
says 'now disabled' "$POWM" disable --service old
for file in $former /etc/ssl/openssl-powm-old.cnf; do
    OPENSSL_CONF=$file has_policy
    refuses 'not active' "$POWM" status --config "$file"
done
