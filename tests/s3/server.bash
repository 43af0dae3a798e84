# A real S3 server for tests and the benchmark: SeaweedFS, in a network of its own that has only
# loopback. Its clients run in there too, behind `in_network`. That needs root.

S3_TOOLS=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
WEED=${WEED:-$S3_TOOLS/../../build/data/seaweedfs/bin/weed}
S3_URL=http://127.0.0.1:8333 PROXY_URL=http://127.0.0.1:8334

# Prints why there can be no server, or fails.
s3_obstacle() {
    if [[ ! -x $WEED ]]; then
        echo "needs SeaweedFS, which ./dev installs through micromamba"
    elif ((EUID != 0)); then
        echo "needs root, to give the S3 server a network of its own"
    else
        return 1
    fi
}

in_network() {
    nsenter --net --target "$S3_NETWORK" "$@"
}

# s3 PATH [CURL OPTION...]: one request, past any proxy.
s3() {
    in_network curl --silent --show-error --fail --noproxy '*' --max-time 60 --user writer:writer-secret \
        --aws-sigv4 aws:amz:us-east-1:s3 -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "${@:2}" "$S3_URL/$1"
}

# s3_objects PREFIX: the key and size of each object in the bucket, up to 10,000.
s3_objects() {
    s3 "bucket?list-type=2&max-keys=10000&prefix=${1//\//%2F}" -w '\n' | sed 's/<Contents>/\n/g' |
        sed -nE 's,^<Key>([^<]*)</Key>.*<Size>([0-9]+)</Size>.*,\1 \2,p'
}

# s3_uploads PREFIX: the key of each unfinished upload.
s3_uploads() {
    s3 "bucket?prefix=${1//\//%2F}&uploads=" | sed 's/<Upload>/\n/g' | sed -nE 's,^<Key>([^<]*)</Key>.*,\1,p'
}

# weed_start NAME ARGUMENT...: it makes sockets in /tmp, so it is given its own folder as that.
weed_start() {
    # shellcheck disable=SC2016 # for sh
    nsenter --net --target "$S3_NETWORK" unshare --mount \
        sh -c 'mount --bind "$0" /tmp && cd /tmp && exec /proc/self/fd/9 "$@"' "$S3_HOME" "${@:2}" \
        9<"$WEED" </dev/null >"$S3_HOME/$1.log" 2>&1 3>&- &
    echo $! >"$S3_HOME/$1.pid" && disown
}

# s3_kill NAME...
s3_kill() {
    local name

    for name; do
        kill -KILL "$(<"$S3_HOME/$name.pid")" 2>/dev/null || true
        rm "$S3_HOME/$name.pid"
    done
}

s3_start_network() {
    export S3_HOME=$1 S3_NETWORK
    mkdir -p "$S3_HOME"
    unshare --net sleep infinity </dev/null >/dev/null 2>&1 3>&- &
    S3_NETWORK=$!
    echo $! >"$S3_HOME/network.pid" && disown
    while [[ /proc/$S3_NETWORK/ns/net -ef /proc/self/ns/net ]]; do sleep 0.01; done
    in_network busybox ip link set lo up
    cat >"$S3_HOME/users.json" <<'END'
{"identities": [
  {"name": "writer", "credentials": [{"accessKey": "writer", "secretKey": "writer-secret"}],
   "actions": ["Admin", "Read", "Write", "List"]},
  {"name": "reader", "credentials": [{"accessKey": "reader", "secretKey": "reader-secret"}],
   "actions": ["Read"]}]}
END
    unset "${!AWS_@}"
    export AWS_ENDPOINT_URL=$S3_URL AWS_ACCESS_KEY_ID=writer AWS_SECRET_ACCESS_KEY=writer-secret \
        AWS_CONFIG_FILE=$S3_HOME/config AWS_SHARED_CREDENTIALS_FILE=$S3_HOME/credentials
}

# Makes the bucket, named `bucket`, and waits until it takes an object.
s3_await() {
    local end=$((SECONDS + 150))

    until { s3 bucket -X PUT; s3 bucket/ready -T "$S3_HOME/users.json"; } >/dev/null 2>&1; do
        ((SECONDS < end)) || { tail "$S3_HOME"/*.log >&2 && return 1; }
        sleep 0.2
    done
}

LOOPBACK=(-ip=127.0.0.1 -ip.bind=127.0.0.1)

# s3_start FOLDER: one server. It exports the AWS variables that lead there.
s3_start() {
    s3_start_network "$1"
    weed_start server server "${LOOPBACK[@]}" -dir=. -master.telemetry=false -master.peers=none \
        -master.volumeSizeLimitMB=1024 -volume.max=100 -s3 -s3.config=users.json -s3.port.iceberg=0
    s3_await
}

# s3_start_cluster FOLDER: master1 to 3 and volume1 to 3, which keep two copies of everything.
s3_start_cluster() {
    local masters=127.0.0.1:9331,127.0.0.1:9332,127.0.0.1:9333 i

    s3_start_network "$1"
    mkdir "$S3_HOME"/{master,volume}{1,2,3} "$S3_HOME/filer"
    for i in 1 2 3; do
        weed_start "master$i" master "${LOOPBACK[@]}" "-port=933$i" "-mdir=master$i" "-peers=$masters" \
            -telemetry=false -defaultReplication=001 -volumeSizeLimitMB=64
        weed_start "volume$i" volume "${LOOPBACK[@]}" "-port=808$i" "-dir=volume$i" "-master=$masters" -max=50
    done
    weed_start filer filer "${LOOPBACK[@]}" -port=8881 "-master=$masters" -defaultStoreDir=filer
    weed_start gateway s3 -ip.bind=127.0.0.1 -port=8333 -port.iceberg=0 -filer=127.0.0.1:8881 \
        -config=users.json
    s3_await
}

# s3_start_proxy: at $PROXY_URL. See proxy.py for its rules, and for what it notes in $S3_HOME/faults.
s3_start_proxy() {
    s3_rules ''
    nsenter --net --target "$S3_NETWORK" python3 "$S3_TOOLS/proxy.py" "${PROXY_URL##*:}" "${S3_URL##*:}" \
        "$S3_HOME/rules" </dev/null >>"$S3_HOME/faults" 2>"$S3_HOME/proxy.log" 3>&- &
    echo $! >"$S3_HOME/proxy.pid" && disown
    S3_URL=$PROXY_URL s3_await
}

# s3_rules [RULE...]: replaces the proxy's.
s3_rules() {
    printf '%s\n' "$@" >"$S3_HOME/rules.new"
    mv "$S3_HOME/rules.new" "$S3_HOME/rules"
}

s3_stop() {
    local file

    for file in "${S3_HOME-/nowhere}"/*.pid; do
        [[ ! -e $file ]] || s3_kill "$(basename "$file" .pid)"
    done
}
