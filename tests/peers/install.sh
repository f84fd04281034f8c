#!/bin/sh
# Builds or installs the independent servers that the tests talk to, into .venv/peers. Safe to repeat.
# Outside CI, a peer whose tools are missing is left out, and its tests skip.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.venv/peers"
node_opcua=2.182.2 # the last that runs on Node 20
bacnet_js=3.3.2
mkdir -p "$peers"

without() {
    echo "$1" >&2
    [ -z "${CI:-}" ]
}

if [ ! -x "$peers/modbus-server" ] || [ -n "$(find "$here/modbus_server.c" -newer "$peers/modbus-server")" ]; then
    cc -O2 -Wall -pthread -o "$peers/modbus-server" "$here/modbus_server.c" -lmodbus ||
        without "The libmodbus peer needs a C compiler and libmodbus-dev."
fi

has() { grep -qs "\"version\": \"$2\"" "$peers/node_modules/$1/package.json"; }
if ! has node-opcua "$node_opcua" || ! has @bacnet-js/client "$bacnet_js"; then
    npm install --prefix "$peers" --no-package-lock --no-audit --no-fund --ignore-scripts \
        "node-opcua@$node_opcua" "@bacnet-js/client@$bacnet_js" ||
        without "The OPC UA and BACnet peers need Node.js 20 or later, with npm."
fi
