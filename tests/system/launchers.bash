# shellcheck shell=bash disable=SC2154
# Debian's PostgreSQL, Postfix and Dovecot, which clear the environment. Scripts stand in for their tools.

# Runs the commands that a refusal ends with.
follow_advice() {
    local advice
    ! advice=$("$POWM" enable --service "$1" 2>&1) || fail "$1 was enabled with no way to get powm"
    [ ! -e "/etc/systemd/system/$1.service.d" ] || fail "a refusal wrote the drop-in"
    sed -n 's/^  //p' <<< "$advice" | says "now enabled in $1.service" bash -e
    cmp policy.cnf "$config"
}

rm -rf /etc/postgresql
mkdir -p /etc/postgresql/15/main bin
ln -s "$POWM" bin/powm
PATH=$PWD/bin:$PATH
echo '# environment variables for postgres processes' > /etc/postgresql/15/main/environment
refuses 'no such cluster' "$POWM" enable --service postgresql@15-typo
follow_advice postgresql@15-main
says "OPENSSL_CONF = '/etc/ssl/openssl-powm-postgresql@15-main.cnf'" tail -n 1 /etc/postgresql/15/main/environment
refuses 'already; name that file with --config' "$POWM" enable --service postgresql

# Neither a longer name, nor Latin-1, nor a last line without its end is in the way.
mkdir /etc/postgresql/15/other
printf '# caf\xe9\nOPENSSL_CONF_INCLUDE = /etc/ssl' > /etc/postgresql/15/other/environment
follow_advice postgresql@15-other
grep -qax 'OPENSSL_CONF_INCLUDE = /etc/ssl' /etc/postgresql/15/other/environment

# A cluster that was set up by an earlier release's manual gets the config that it names.
mkdir /etc/postgresql/15/old
echo "OPENSSL_CONF = '/etc/powm/postgresql@15-old.service.cnf'" > /etc/postgresql/15/old/environment
says 'now enabled' powm enable --service postgresql@15-old
says 'is active' powm status --config /etc/powm/postgresql@15-old.service.cnf
OPENSSL_CONF=/etc/powm/postgresql@15-old.service.cnf has_policy

# These are the names of the servers' processes, not of their units.
says 'now enabled' "$POWM" enable --service postgres
says 'now enabled' "$POWM" enable --service master

echo 'MAIL_CONFIG TZ' > imported
cat > bin/postconf << 'END'
#!/bin/sh
if [ "$1" = -h ]; then cat imported; else echo "${2#import_environment = }" > imported; fi
END
printf '#!/bin/sh\n' > bin/postfix
chmod +x bin/post*
follow_advice postfix@-
says 'MAIL_CONFIG TZ OPENSSL_CONF=/etc/ssl/openssl-powm-postfix@-.cnf' cat imported
says import_environment "$POWM" run -- postfix start
refuses import_environment "$POWM" run --strict -- postfix start

cat > bin/doveconf << 'END'
#!/bin/sh
echo "import_environment = TZ OLD_OPENSSL_CONF $(sed -n 's/^import_environment.* //p' /etc/dovecot/local.conf)"
END
chmod +x bin/doveconf
mkdir -p /etc/dovecot
echo '!include_try local.conf' > /etc/dovecot/dovecot.conf
echo 'import_environment = OPENSSL_CONF=/etc/own.cnf' > /etc/dovecot/local.conf
refuses 'OPENSSL_CONF=/etc/own.cnf already' "$POWM" enable --service dovecot
printf '# no end' > /etc/dovecot/local.conf
follow_advice dovecot
grep -qx '# no end' /etc/dovecot/local.conf

# Dovecot 2.4 has a block instead of a list.
powm disable --service dovecot
cat > bin/doveconf << 'END'
#!/bin/sh
printf 'import_environment {\n  TZ = %%{env:TZ}\n%s\n}\n' "$(sed -n '/^import_environment {$/,/^}$/s/^OPENSSL/  &/p' /etc/dovecot/dovecot.conf)"
END
: > /etc/dovecot/dovecot.conf
follow_advice dovecot
says $'import_environment {\nOPENSSL_CONF = %{env:OPENSSL_CONF}\n}' cat /etc/dovecot/dovecot.conf
