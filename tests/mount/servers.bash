# Servers that a test starts for itself, on loopback and on a port that the kernel picks. A file
# that loads this calls stop_servers from its teardown.

SERVERS=()
export no_proxy=127.0.0.1

# port_of PID: where that process listens.
port_of() {
    local port

    port=$(find "/proc/$1/fd" -type l -printf '%l\n' | tr -dc '0-9\n' |
        awk 'NR == FNR { own[$1]; next } $4 == "0A" && $10 in own { print substr($2, 10); exit }' \
            - /proc/net/tcp)
    [[ $port ]] && echo $((16#$port))
}

# serve COMMAND...: sets $PORT.
serve() {
    "$@" </dev/null >>"$WORK/servers.log" 2>&1 3>&- &
    SERVERS+=($!)
    eventually port_of $!
    PORT=$(port_of $!)
}

# Serves the folder `www` at $SITE. What is in www/private needs the password.
serve_http() {
    mkdir -p www/cgi-bin www/private
    echo /private:ann:s3cret >httpd.conf
    serve busybox httpd -f -p 127.0.0.1:0 -h www -c "$WORK/httpd.conf"
    export SITE=http://127.0.0.1:$PORT
}

# respond NAME <SCRIPT: $SITE/cgi-bin/NAME runs the script, which prints a whole response.
respond() {
    { echo '#!/bin/sh' && cat; } >"www/cgi-bin/$1"
    chmod +x "www/cgi-bin/$1"
}

# PostgreSQL refuses to run as root, so root goes by another number, with the same rights to files.
exec_not_as_root() {
    ((EUID != 0)) || set -- unshare --map-user=65534 --map-group=65534 "$@"
    exec "$@"
}

# Sets the variables by which psql finds it. It listens only on a socket in the test's folder.
serve_postgres() {
    local programs

    programs=$(printf '%s\n' {"$REPOSITORY"/build/data/postgresql-*,}/usr/lib/postgresql/*/bin/initdb |
        sed '/\*/d' | tail -n 1)
    [[ $programs ]] || fail "PostgreSQL is not installed"
    programs=${programs%/*}
    export PGHOST=$WORK/postgres PGPORT=5432 PGUSER=shop PGDATABASE=postgres
    (exec_not_as_root "$programs/initdb" --no-sync -A trust -U shop -D "$PGHOST") >/dev/null
    (exec_not_as_root "$programs/postgres" -F -D "$PGHOST" -k "$PGHOST" -h '') \
        </dev/null >>"$WORK/servers.log" 2>&1 3>&- &
    SERVERS+=($!)
    eventually psql -c 'SELECT 1'
}

stop_servers() {
    local pid

    for pid in "${SERVERS[@]}"; do
        kill "$pid" || true
        wait "$pid" || true
    done 2>/dev/null
}
