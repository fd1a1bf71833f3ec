#!/usr/bin/env bash
# A standing Prefect server and Dask cluster on this machine's loopback, until Ctrl-C.
# It spares each gac command its start-up, and keeps the history of runs in Prefect's UI.
#
#   infra/local-cluster.sh [WORKERS]
#
# Every account on this machine can reach both, and a Dask port runs any code sent to it.
set -euo pipefail

cores=$(getconf _NPROCESSORS_ONLN)
workers=${1:-$cores}
prefect_port=${PREFECT_PORT:-4200}
dask_port=${DASK_PORT:-8786}

export DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false
threads=$((cores > workers ? cores / workers : 1))
export OMP_NUM_THREADS=$threads OPENBLAS_NUM_THREADS=$threads MKL_NUM_THREADS=$threads
export NUMBA_NUM_THREADS=$threads OPENCV_FOR_THREADS_NUM=$threads
# Dask's default has every large array paged in afresh.
export MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_TOP_PAD_=67108864

trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
prefect server start --host 127.0.0.1 --port "$prefect_port" >&2 &
dask scheduler --host 127.0.0.1 --port "$dask_port" --no-dashboard \
    --dashboard-address 127.0.0.1:0 &
dask worker "tcp://127.0.0.1:$dask_port" --host 127.0.0.1 --no-dashboard \
    --dashboard-address 127.0.0.1:0 --nworkers "$workers" --nthreads 1 --memory-limit 0 &

echo "export PREFECT_API_URL=http://127.0.0.1:$prefect_port/api"
echo "export GAC_SCHEDULER=tcp://127.0.0.1:$dask_port"
wait
