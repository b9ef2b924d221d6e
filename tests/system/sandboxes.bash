# shellcheck shell=bash disable=SC2154
# Units that would not read their config, and so would lose their TLS policy.

pretend_systemd
own=/etc/ssl/openssl-powm-web.cnf

# is_refused CAUSE PROPERTY...
is_refused() {
    unit web "${@:2}"
    refuses "$1" "$POWM" enable --service web
    [[ ! -e $own && ! -e /etc/systemd/system/web.service.d ]] || fail "a refusal wrote a file"
}

is_allowed() {
    unit web "$@"
    says "+++ $own" "$POWM" enable --service web --dry-run
}

starting() {
    echo "ExecStart={ path=$1 ; argv[]=$* ; ignore_errors=no ; pid=0 }"
}

is_refused RootDirectory RootDirectory=/srv/jail
is_refused RootImage RootImage=/srv/jail.raw
is_refused "InaccessiblePaths hides $config" "InaccessiblePaths=-$config"
is_refused "TemporaryFileSystem hides $own" TemporaryFileSystem=/etc:ro BindReadOnlyPaths=/etc/ssl/openssl.cnf:/etc/ssl/openssl.cnf:rbind
is_allowed TemporaryFileSystem=/etc:ro BindReadOnlyPaths=/etc/ssl:/etc/ssl:rbind ProtectHome=yes PrivateTmp=yes

printf '#OPENSSL_CONF=/srv/old.cnf\r\nMY_OPENSSL_CONF=x\r\n' > /etc/web.env
is_allowed 'EnvironmentFiles=/etc/missing.env (ignore_errors=yes)' 'EnvironmentFiles=/etc/web.env (ignore_errors=no)'
printf ' OPENSSL_CONF = "/srv/own.cnf"\r\n' >> /etc/web.env
is_refused '/etc/web.env has OPENSSL_CONF=/srv/own.cnf' 'EnvironmentFiles=/etc/w*.env (ignore_errors=no)'
is_refused UnsetEnvironment 'UnsetEnvironment=A OPENSSL_CONF'
is_refused 'OPENSSL_CONF=/srv/own.cnf already' "$(starting /usr/bin/env OPENSSL_CONF=/srv/own.cnf openssl)"

# Programs with an OpenSSL of their own: linked, behind a script, built in, and loaded later.
mkdir -p /usr/local/own/{bin,lib,ssl}
printf '%s\n' 'char strings[] = "OPENSSL_CONF\0alg_section\0OPENSSLDIR: \"/usr/local/own/ssl\"";' > strings.c
echo 'int main(void) { return 0; }' > main.c
cc -shared -o /usr/local/own/lib/libcrypto.so.3 strings.c
cc -o /usr/local/own/bin/linked main.c -Wl,--no-as-needed,-rpath,/usr/local/own/lib -L/usr/local/own/lib -l:libcrypto.so.3
cc -o /usr/local/own/bin/built-in main.c strings.c
cc -o /usr/local/own/bin/later main.c -Xlinker -rpath -Xlinker "\$ORIGIN/../lib"
echo '#!/usr/bin/env -S /usr/local/own/bin/linked -x' > /usr/local/own/bin/script
chmod +x /usr/local/own/bin/script
for program in /usr/local/own/bin/*; do
    is_refused 'an OpenSSL of its own, which reads /usr/local/own/ssl/openssl.cnf' "$(starting "$program" -a)"
done
LD_PRELOAD=/usr/local/own/lib/libcrypto.so.3 sleep 60 &
until grep -q libcrypto /proc/$!/maps; do sleep 0.01; done
is_refused 'an OpenSSL of its own' "$(starting /bin/sh)" "MainPID=$!"
echo 'int main(void) { return pause(); }' | cc -include unistd.h -o waiting strings.c -xc -
./waiting &
until [ /proc/$!/exe -ef waiting ]; do sleep 0.01; done
is_refused 'waiting has an OpenSSL of its own' "$(starting /bin/sh)" "MainPID=$!"
"$POWM" enable > /dev/null
refuses 'a static one' "$POWM" status --service web
"$POWM" disable > /dev/null
refuses 'no module can reach' "$POWM" run --strict -- /usr/local/own/bin/built-in

# Another user's program is never run, not even as a dynamic loader.
echo 'int main(void) { return creat("ran", 0600); }' | cc -static -include fcntl.h -o interpreter -xc -
cc -o theirs main.c -Wl,--dynamic-linker="$PWD/interpreter"
chown 65534 theirs
is_allowed "$(starting "$PWD/theirs")"
[ ! -e ran ] || fail "powm ran another user's code"

ln -s "$config" /usr/local/own/ssl/
is_allowed "$(starting /usr/local/own/bin/built-in)"
serve
is_allowed "$(starting /usr/bin/openssl s_server)" "MainPID=$server"
is_refused 'hides the config' "$(starting /usr/sbin/chroot /srv/jail nginx)"

# A server that has a view of its own, whatever its unit says.
mkdir jail
cat > jail/openssl << 'END'
#!/bin/sh
exec unshare --mount sh -c 'mount -n -t tmpfs tmpfs /etc/ssl && exec /usr/bin/openssl "$@"' sh "$@"
END
chmod +x jail/openssl
PATH=$PWD/jail:$PATH serve
is_refused "a root without $own" "MainPID=$server"

unit web
"$POWM" enable --service web
OPENSSL_CONF=$own PATH=$PWD/jail:$PATH serve
unit web "MainPID=$server"
refuses "cannot read its config $own, and so has no TLS policy" "$POWM" status --service web

# The same for the config that it includes, and for a folder that keeps it out.
sleep 0.05
# shellcheck disable=SC2016
unshare --mount sh -c 'mount -n -t tmpfs tmpfs "$0" && LD_PRELOAD=libcrypto.so.3 exec sleep 60' "${config%/*}" &
until grep -q libcrypto /proc/$!/maps; do sleep 0.01; done
unit web "MainPID=$!"
refuses "cannot read its config $config" "$POWM" status --service web
chmod 700 /etc/ssl
setpriv --reuid 65534 --regid 65534 --clear-groups env LD_PRELOAD=libcrypto.so.3 sleep 60 &
until grep -q libcrypto /proc/$!/maps; do sleep 0.01; done
unit web "MainPID=$!"
refuses 'the mode of "/etc/ssl" keeps it out' "$POWM" status --service web
