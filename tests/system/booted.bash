# shellcheck shell=bash disable=SC2016
# An operator's life with powm on a booted Debian 13, with real servers. tests/booted runs this inside it.
# shellcheck source=tests/system/checks.bash
. "$(dirname "$0")/checks.bash"
cd /root || exit
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8
real=/etc/ssl/openssl.cnf

step() {
    echo "== $*"
}

# eventually COMMAND...: a server may take a moment to listen.
eventually() {
    for _ in {1..100}; do
        if ("$@") > /dev/null 2>&1; then return; fi
        sleep 0.1
    done
    "$@"
}

handshake() {
    OPENSSL_CONF=/dev/null openssl s_client -brief -connect "127.0.0.1:$1" "${@:2}" < /dev/null
}

# restarts UNIT PORT [OPTION...]: it then serves a handshake.
restarts() {
    systemctl restart "$1"
    eventually handshake "${@:2}" 2> /dev/null
}

has_signed() {
    local pattern='powm_accelerated_total\{operation="rsa_private"[^}]*\} [1-9]'
    [[ $(powm status --service "$1" --prometheus) =~ $pattern ]] || fail "powm has not signed in $1"
}

# server NAME PORT SETTING...
server() {
    printf '%s\n' '[Service]' "ExecStart=/usr/bin/openssl s_server -quiet -www -accept 127.0.0.1:$2 -cert /srv/site.pem" \
        "${@:3}" > "/etc/systemd/system/$1.service"
    systemctl daemon-reload
}

# Runs the commands that a refusal ends with.
follow_advice() {
    { ! powm enable --service "$1" 2>&1; } | sed -n 's/^  //p' | says "now enabled in $1.service" bash -e
}

step install
openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=localhost -keyout /srv/site.pem -out /srv/site.pem 2> /dev/null
echo 'server { listen 127.0.0.1:443 ssl; ssl_certificate /srv/site.pem; ssl_certificate_key /srv/site.pem; }' \
    > /etc/nginx/conf.d/site.conf
cp $real shipped.cnf
apt-get --quiet --yes install /powm.deb > /dev/null
refuses 'neither' powm status --all

step one service, and its metrics
restarts nginx 443
says 'now enabled' powm enable --service nginx
refuses 'A restart is due: powm has been enabled' powm status --service nginx
restarts nginx 443
has_signed nginx
mkdir -p /var/lib/prometheus/node-exporter
systemctl enable --quiet --now powm-metrics@{nginx,typo}.timer
eventually grep -q '^powm_active{.*nginx.* 1$' /var/lib/prometheus/node-exporter/powm-nginx.prom
eventually grep -q '^powm_active{.*typo.* 0$' /var/lib/prometheus/node-exporter/powm-typo.prom

step a TLS policy is never lost
printf '[openssl_init]\nssl_conf=tls\n[tls]\nsystem_default=policy\n[policy]\nMinProtocol=TLSv1.3\n' >> $real
server jail 7200 TemporaryFileSystem=/etc:ro BindReadOnlyPaths=/etc/ssl
powm enable --service jail > /dev/null
restarts jail 7200
has_signed jail
refuses 'alert protocol version' handshake 7200 -tls1_2
# The sandbox is narrowed afterwards.
server jail 7200 TemporaryFileSystem=/etc:ro BindReadOnlyPaths=$real
restarts jail 7200
refuses 'cannot read its config' powm status --service jail
says 'now disabled' powm disable --service jail
restarts jail 7200
refuses 'TemporaryFileSystem hides' powm enable --service jail
refuses 'alert protocol version' handshake 7200 -tls1_2
systemctl stop jail
echo 'OPENSSL_CONF=/srv/own.cnf' > /srv/environment
for setting in RootDirectory=/srv RootImage=/srv/a.raw InaccessiblePaths=-/etc/ssl BindPaths=/srv:/etc/ssl \
    EnvironmentFile=-/srv/environment UnsetEnvironment=OPENSSL_CONF; do
    server jail 7200 "$setting"
    refuses "its ${setting%%=*}" powm enable --service jail
done
cp shipped.cnf $real

step aliases and templates
powm enable --service ssh > /dev/null
says 'now disabled in ssh.service' powm disable --service sshd
[[ $(systemctl show --property Environment ssh) != *OPENSSL_CONF* ]] || fail "ssh still has the drop-in"
server tls@ %i
systemctl start tls@7301
says 'now enabled' powm enable --service tls@
says 'already enabled' powm enable --service tls@
restarts 'tls@*.service' 7301
has_signed tls@7301
has_signed tls@
says 'still gets powm from tls@.service' powm disable --service tls@7301
server 'a\x2db' 7302
powm enable --service 'a\x2db' > /dev/null
says 'already enabled' powm enable --service 'a\x2db'
restarts 'a\x2db' 7302
has_signed 'a\x2db'

step servers that clear their environment
for unit in postgresql postfix dovecot; do
    systemctl restart $unit
    follow_advice $unit
    refuses 'not active' powm status --service $unit
    systemctl restart $unit
    eventually says 'powm is active' powm status --service $unit
done
cmp shipped.cnf $real
eventually handshake 5432 -starttls postgres 2> /dev/null
has_signed postgresql
eventually handshake 25 -starttls smtp 2> /dev/null
has_signed postfix
{ sleep 2 | OPENSSL_CONF=/dev/null openssl s_client -connect 127.0.0.1:993 > /dev/null 2>&1; } &
eventually has_signed dovecot
wait

step "Ansible, with the manual's task"
{
    printf '%s\n' '- hosts: localhost' '  tasks:'
    sed -n '/^- name: Enable powm/,/^```/{/^```/d; s/^/    /p}' /project/docs/operators.md
} > play.yml
powm disable --service nginx > /dev/null
says changed=1 ansible-playbook --connection local --inventory localhost, play.yml
says changed=0 ansible-playbook --connection local --inventory localhost, play.yml
says 'skipped=1' ansible-playbook --connection local --inventory localhost, play.yml \
    --extra-vars '{"ansible_facts": {"architecture": "aarch64", "system": "Linux"}}'

step the whole system, and an unattended update of OpenSSL
says 'now enabled' powm enable
mkdir -p update/DEBIAN /srv/repository
dpkg-query --listfiles openssl | grep -v 'openssl.cnf$' | tar -c --no-recursion --ignore-failed-read -T - 2> /dev/null | tar -x -C update
{ cat shipped.cnf && echo '# a comment'; } | tee updated.cnf > update$real
ln -s $real update/usr/lib/ssl/openssl.cnf
echo $real > update/DEBIAN/conffiles
dpkg-query --status openssl | sed '/^Status:/d; /^Conffiles:/d; /^ \//d; s/^Version: .*/&+test1/' > update/DEBIAN/control
dpkg-deb --build update /srv/repository > /dev/null
(cd /srv/repository && apt-ftparchive packages . > Packages && apt-ftparchive -o APT::FTPArchive::Release::Origin=test release . > Release)
echo 'deb [trusted=yes] file:/srv/repository ./' > /etc/apt/sources.list
echo 'Unattended-Upgrade::Origins-Pattern { "origin=test"; };' > /etc/apt/apt.conf.d/99test
apt-get --quiet update > /dev/null
unattended-upgrade > /dev/null
says +test1 dpkg-query --show openssl
cmp updated.cnf $real
says 'powm is active' powm status
says 'powm is active' powm status --config /etc/ssl/openssl-powm-nginx.cnf

step rolling back
restarts nginx 443
says 'nginx.service keeps powm, until you run `powm disable --service nginx`' powm disable
powm enable > /dev/null
says 'still gets powm from /usr/lib/ssl/openssl.cnf' powm disable --service nginx
restarts nginx 443
has_signed nginx
says $'\n  nginx.service' powm disable
says 'A restart is due: powm has been disabled' powm status --service nginx
powm enable > /dev/null
apt-get --quiet --yes purge powm > /dev/null
says 'openssl.cnf' readlink /usr/lib/ssl/openssl.cnf
[ -z "$(dpkg-divert --list '*openssl*'; dpkg --verify openssl | grep cnf; find /etc/systemd -name powm.conf)" ] || fail "the purge left something"
restarts nginx 443
restarts postgresql 5432 -starttls postgres
restarts postfix 25 -starttls smtp
restarts dovecot 993
echo passed
