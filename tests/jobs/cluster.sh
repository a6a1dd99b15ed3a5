#!/usr/bin/env bash
# Runs a sweep on Ray against an MLflow server on PostgreSQL, and leaves what it printed in $PWD.
# test_cluster.py starts this in new network and process namespaces: nothing here can reach
# another host, and every process ends with this script.
set -euo pipefail
ip link set lo up
[ "$(ip -o link show up | wc -l)" = 1 ]

export HOME="$PWD/home" RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0
mkdir -p "$HOME"
echo '{}' >"$HOME/ray_bootstrap_config.yaml"

chown postgres "$SCRATCH/postgres"
as_postgres() { (cd / && runuser -u postgres -- "$POSTGRES/$1" "${@:2}"); }
as_postgres initdb -D "$SCRATCH/postgres" -A trust >/dev/null
as_postgres pg_ctl -D "$SCRATCH/postgres" -o "-k $SCRATCH/postgres -h 127.0.0.1" -w \
    -l "$SCRATCH/postgres/log" start >/dev/null

mlflow server --host 127.0.0.1 --port 5000 --workers 1 --artifacts-destination served \
    --backend-store-uri postgresql+psycopg2://postgres@127.0.0.1/postgres >server.log 2>&1 &
server=$!

export RAY_TMPDIR=$SCRATCH RAY_AUTH_MODE=token
ray get-auth-token --generate >/dev/null 2>&1  # into the scratch home, where all nodes find it

nodes="$(dirname "$0")/ray_nodes.py"
here=$PWD
(cd / && python "$nodes" >"$here/address" 2>"$here/ray.log") &
until [ -s address ]; do kill -0 $!; sleep 1; done
until (: </dev/tcp/127.0.0.1/5000) 2>/dev/null; do kill -0 $server; sleep 1; done

export MLFLOW_TRACKING_URI=http://me:hunter2@127.0.0.1:5000
on_ray() {
    tttlab "$@" hydra/launcher=ray "hydra.launcher.ray.init.address=$(cat address)" \
        +hydra.launcher.ray.init._node_ip_address=127.0.0.1
}
on_ray "$@" >sweep.txt 2>&1
on_ray "$@" resume=true >resumed.txt 2>&1
tttlab report >report.txt 2>&1
tttlab check latest --json >check.json
echo 4 | tttlab play latest >play.txt 2>&1
tttlab ui >ui.txt 2>&1
as_postgres pg_dump -h 127.0.0.1 postgres >dump.txt
