#!/bin/bash
# The package's life under systemd: install, watchdog, outputs, the page, upgrade, removal.
config=/etc/pi-regress/pi-regress.yaml
log=/var/lib/pi-regress/fits.log

check() {
    for _ in $(seq 90); do
        if eval "$2" >/dev/null 2>&1; then echo "ok: $1" && return; fi
        sleep 1
    done
    echo "FAILED: $1"
    journalctl --no-pager -n 30 -u pi-regress
    exit 1
}
unit() { systemctl show --value -p "$1" pi-regress; }
as() { runuser -u "$1" -- "${@:2}"; }

dpkg -i /root/pi-regress.deb >/dev/null
check "installing enables the service" "systemctl is-enabled pi-regress"
check "and leaves the mounts alone" "! systemctl is-enabled pi-regress-card"

printf 'listener 1883 127.0.0.1\npassword_file /etc/mosquitto/users\n' >/etc/mosquitto/conf.d/test.conf
mosquitto_passwd -c -b /etc/mosquitto/users me hunter2 && chown mosquitto /etc/mosquitto/users
systemctl restart mosquitto
echo hunter2 | install -D -m 600 /dev/stdin /etc/credstore/pi-regress.mqtt-password
systemd-run -q python3 -c 'import http.server as h
class Hook(h.BaseHTTPRequestHandler):
    def do_POST(self):
        with open("/root/notices", "ab") as file:
            file.write(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
h.HTTPServer(("127.0.0.1", 8099), Hook).serve_forever()'
echo json://me:hunter2@127.0.0.1:8099 | install -m 600 /dev/stdin /etc/credstore/pi-regress.notify-urls
cat >$config <<END
sensors: {ramp: {driver: command, command: [sh, -c, 'i=0; while sleep 1; do echo \$((i+=2)); done']}}
fits: {ramp: {y: ramp, per: s, window: 1min}, curve: {y: ramp, degree: 2, target: 999}}
display: none
log: {every: 1s}
mqtt: {host: 127.0.0.1, username: me, name: test}
metrics: {}
alarms: {high: {fit: ramp, value_above: 5}}
notify: true
END
systemctl restart pi-regress
check "it reports ready" "[ \$(unit SubState) = running ]"
check "it fits" "grep 'fit=ramp .* n=5 ' $log"
check "MQTT arrives, with the password from a credential" "mosquitto_sub -h 127.0.0.1 -u me -P hunter2 -C 1 -W 2 -t pi-regress/test/fit/ramp"
check "the metrics answer" "python3 -c 'import urllib.request as u; assert b\"slope\" in u.urlopen(\"http://127.0.0.1:9847\").read()'"

useradd guest && useradd -G adm owner
check "any user can read the log and the status" "as guest tail $log && as guest pi-regress status"
check "but not reset" "! as guest pi-regress reset"
check "which an administrator can" "as owner pi-regress reset"
check "a notice arrives, with the URL from a credential" "grep 'alarm high is ON' /root/notices"
check "root and an administrator can send a trial" "pi-regress notify && as owner pi-regress notify"
check "another user is told why not" "as guest pi-regress notify 2>&1 | grep 'sudo pi-regress notify'"
check "no secret is logged" "! { journalctl -u pi-regress; cat $log; } | grep hunter2"

get() { python3 -c 'import sys, urllib.request as u; sys.stdout.buffer.write(u.urlopen(sys.argv[1]).read())' "http://127.0.0.1:9848$1"; }
key() { as owner pi-regress link | grep -o 'key=.*'; }
check "without a web section, no port opens" "[ \$(systemctl is-active pi-regress-web) = inactive ] && ! get /page.css"
echo "web: {}" >>$config
systemctl restart pi-regress
check "with one, the page starts by itself" "get /page.css && get /plotly.js | grep 'plotly.js v'"
check "it needs the key, which only an administrator can read" "! get /api/now && ! as guest pi-regress link"
check "it shows the fit and the history" "get /api/now?\$(key) | grep rising && get \"/api/history?channel=ramp.value&\$(key)\" | grep Slope"
old=$(key)
check "a new key revokes the old" "as owner pi-regress link --new && get /api/now?\$(key) && ! get /api/now?$old"
systemd-analyze security pi-regress-web | tail -n 1

kill -STOP "$(unit MainPID)"
check "the watchdog restarts a frozen daemon" "[ \$(unit NRestarts) = 1 ] && [ \$(unit SubState) = running ] && grep event=restore $log"

dpkg -i /root/pi-regress.deb >/dev/null
check "an upgrade keeps the edited configuration, and runs" "grep ramp $config && as guest pi-regress status"
systemctl stop pi-regress
check "it stops cleanly" "[ \$(unit Result) = success ] && tail -n 1 $log | grep event=stop"

echo "windw: 1" >$config
systemctl start pi-regress 2>/dev/null
sleep 12
check "a bad configuration does not loop" "[ \$(unit ActiveState) = failed ] && [ \$(journalctl -u pi-regress | grep -c 'unknown key') = 1 ]"

systemd-analyze security pi-regress | tail -n 1
dpkg --purge pi-regress >/dev/null
check "removal keeps the data" "grep fit=ramp $log"
echo "all passed"
