#!/bin/sh
# Builds or installs the independent servers that the tests talk to, into .venv/peers. Safe to repeat.
# Outside CI, a peer whose tools are missing is left out, and its tests skip.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.venv/peers"
node_opcua=2.182.2 # the last that runs on Node 20
mkdir -p "$peers"

without() {
    echo "$1" >&2
    [ -z "${CI:-}" ]
}

if [ ! -x "$peers/modbus-server" ] || [ -n "$(find "$here/modbus_server.c" -newer "$peers/modbus-server")" ]; then
    cc -O2 -Wall -pthread -o "$peers/modbus-server" "$here/modbus_server.c" -lmodbus ||
        without "The libmodbus peer needs a C compiler and libmodbus-dev."
fi

if ! grep -qs "\"version\": \"$node_opcua\"" "$peers/node_modules/node-opcua/package.json"; then
    npm install --prefix "$peers" --no-package-lock --no-audit --no-fund --ignore-scripts "node-opcua@$node_opcua" ||
        without "The node-opcua peer needs Node.js 20 or later, with npm."
fi
