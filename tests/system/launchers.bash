# shellcheck shell=bash
# Debian's PostgreSQL, Postfix and Dovecot, which clear the environment. Scripts stand in for their tools.

# Runs the commands that a refusal ends with.
follow_advice() {
    local advice
    ! advice=$("$POWM" enable --service "$1" 2>&1) || fail "$1 was enabled with no way to get powm"
    [ ! -e "/etc/systemd/system/$1.service.d" ] || fail "a refusal wrote the drop-in"
    sed -n 's/^  //p' <<< "$advice" | bash -e
    says 'now enabled' "$POWM" enable --service "$1"
}

rm -rf /etc/postgresql
mkdir -p /etc/postgresql/15/main bin
echo '# environment variables for postgres processes' > /etc/postgresql/15/main/environment
refuses 'no such cluster' "$POWM" enable --service postgresql@15-typo
follow_advice postgresql@15-main
says "OPENSSL_CONF = '/etc/powm/postgresql@15-main.service.cnf'" tail -n 1 /etc/postgresql/15/main/environment
refuses 'already; name that file with --config' "$POWM" enable --service postgresql

# Neither a longer name, nor Latin-1, nor a last line without its end is in the way.
mkdir /etc/postgresql/15/other
printf '# caf\xe9\nOPENSSL_CONF_INCLUDE = /etc/ssl' > /etc/postgresql/15/other/environment
follow_advice postgresql@15-other
grep -qax 'OPENSSL_CONF_INCLUDE = /etc/ssl' /etc/postgresql/15/other/environment

# These are the names of the servers' processes, not of their units.
says 'now enabled' "$POWM" enable --service postgres
says 'now enabled' "$POWM" enable --service master

echo 'MAIL_CONFIG TZ' > imported
cat > bin/postconf << 'END'
#!/bin/sh
if [ "$1" = -h ]; then cat imported; else echo "${2#import_environment = }" > imported; fi
END
printf '#!/bin/sh\n' > bin/postfix
chmod +x bin/*
PATH=$PWD/bin:$PATH
follow_advice postfix@-
says 'MAIL_CONFIG TZ OPENSSL_CONF=/etc/powm/postfix@-.service.cnf' cat imported
says import_environment "$POWM" run -- postfix start

cat > bin/doveconf << 'END'
#!/bin/sh
echo "import_environment = TZ OLD_OPENSSL_CONF $(sed -n 's/^import_environment.* //p' /etc/dovecot/local.conf)"
END
chmod +x bin/doveconf
mkdir -p /etc/dovecot
echo 'import_environment = OPENSSL_CONF=/etc/own.cnf' > /etc/dovecot/local.conf
refuses 'OPENSSL_CONF=/etc/own.cnf already' "$POWM" enable --service dovecot
printf '# no end' > /etc/dovecot/local.conf
follow_advice dovecot
grep -qx '# no end' /etc/dovecot/local.conf
