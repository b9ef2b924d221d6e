# shellcheck shell=bash
# Services under enforced AppArmor profiles. tests/apparmor runs this in a virtual machine.
# shellcheck source=tests/system/checks.bash
. "$(dirname "$0")/checks.bash"
export POWM_KERNEL=portable
own=/etc/ssl/openssl-powm-web.cnf

printf '[openssl_init]\nssl_conf=tls\n[tls]\nsystem_default=policy\n[policy]\nMinProtocol=TLSv1.3\n' >> /etc/ssl/openssl.cnf
openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=localhost -keyout /srv/site.pem -out /srv/site.pem 2> /dev/null
cp /usr/bin/openssl /usr/bin/web

# unit PROGRAM SETTING...
unit() {
    printf '%s\n' '[Service]' "ExecStart=$1 s_server -quiet -www -accept 127.0.0.1:7200 -cert /srv/site.pem" \
        Environment=POWM_KERNEL=portable "${@:2}" > /etc/systemd/system/web.service
    systemctl daemon-reload
}

# profile FLAGS RULE...
profile() {
    printf '%s\n' 'include <tunables/global>' "profile site /usr/{bin,sbin}/web $1 {" \
        '/usr/bin/web mr, /srv/** r, /etc/ld.so.cache r, /usr/lib/x86_64-linux-gnu/** mr, network inet, signal,' "${@:2}" '}' |
        apparmor_parser --replace --quiet
}

keeps_its_policy() {
    systemctl restart web
    until OPENSSL_CONF=/dev/null openssl s_client -connect 127.0.0.1:7200 < /dev/null > /dev/null 2>&1; do sleep 0.5; done
    OPENSSL_CONF=/dev/null refuses 'alert protocol version' openssl s_client -tls1_2 -connect 127.0.0.1:7200 < /dev/null
}

# As on Debian 12, only the system's config is allowed. The profile attaches by path, or is named by the unit.
narrow=('/usr/lib/** r,' '/etc/ssl/openssl.cnf r,')
profile '' "${narrow[@]}"
unit /usr/bin/openssl AppArmorProfile=site
refuses "profile site denies $own" powm enable --service web
unit /usr/bin/web
refuses "profile site denies $own" powm enable --service web
profile 'flags=(complain)' "${narrow[@]}"
says "+++ $own" powm enable --service web --dry-run

profile '' 'include <abstractions/base>' 'include <abstractions/openssl>'
says 'now enabled' powm enable --service web
keeps_its_policy
says 'powm is active' powm status --service web

profile '' "${narrow[@]}"
systemctl restart web
sleep 5
refuses 'the AppArmor profile site denies that' powm status --service web
powm disable --service web

# The file that takes the place of the link to the system's config is judged by its own name.
profile '' '/etc/ssl/openssl.cnf r,'
refuses 'profile site would lose its TLS policy' powm enable
profile '' "${narrow[@]}"
says 'now enabled' powm enable
keeps_its_policy
says 'powm is active' powm status --service web
echo passed
