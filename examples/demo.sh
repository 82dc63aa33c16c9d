#!/bin/sh
# Starts a daemon on a free port, solves an example through it, and stops it.
set -eu
log=$(mktemp)
satfolio serve --listen 127.0.0.1:0 2>"$log" &
daemon=$!
trap 'kill $daemon; wait $daemon; rm "$log"' EXIT

echo "Starting the daemon. The first start compiles kernels, which takes a little while."
until address=$(grep -o '127\.0\.0\.1:[1-9][0-9]*' "$log"); do
    kill -0 $daemon || { cat "$log"; exit 1; }
    sleep 0.1
done

echo "\$ satfolio solve examples/colouring.cnf --server $address"
# Like any SAT solver, it exits with 10 for a satisfiable formula.
satfolio solve "$(dirname "$0")/colouring.cnf" --server "$address" && exit 1 || [ $? -eq 10 ]
