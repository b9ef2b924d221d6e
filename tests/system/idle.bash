# shellcheck shell=bash disable=SC2154
# A service whose main process links OpenSSL, and leaves its use to children that come and go.

pretend_systemd
own=/etc/ssl/openssl-powm-mail.cnf

# start [VARIABLE=VALUE]: the unit's settings and a new main process. File times are known to a clock tick.
start() {
    sleep 0.05
    env LD_PRELOAD=libcrypto.so.3 "$@" sleep 60 &
    until grep -q libcrypto /proc/$!/maps; do sleep 0.01; done
    unit mail "MainPID=$!" "Environment=$*"
    sleep 0.05
}

# reports ACTIVE RESTART_DUE
reports() {
    local json
    json=$("$POWM" status --service mail --json) || true
    [[ $json == *"\"active\": $1,"* && $json == *"\"restart_due\": "*"$2"* ]] || fail "wanted $*, got: $json"
}

start
reports false null
"$POWM" enable --service mail
reports false 'enabled since it started'
start OPENSSL_CONF=$own
reports true null
says 'has used OpenSSL yet' "$POWM" status --service mail

# Once it has used OpenSSL, only its own counters count.
OPENSSL_CONF=$own serve
unit mail "MainPID=$server" "Environment=OPENSSL_CONF=$own"
reports true null
sleep 0.05
"$POWM" disable --service mail
unit mail "MainPID=$server"
reports true 'disabled since it started'
refuses 'powm_restart_due{version="",service="mail.service"} 0' bash -c "sed -i /MainPID/d units/mail.service; $POWM status --service mail --prometheus"

sleep 0.05
serve
unit mail "MainPID=$server"
reports false null
sleep 0.05
"$POWM" enable
reports false 'enabled since it started'
start
reports true null

# A config that a process names could run any module, so it is never tried.
cp "$config" own.cnf
start OPENSSL_CONF="$PWD/own.cnf"
refuses '"active": null' "$POWM" status --service mail --json
