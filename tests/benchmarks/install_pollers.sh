#!/bin/sh
# Installs the peers of modbus_polling.py. Each needs its own pymodbus, and so its own environment.
# collectd comes from the system: on Debian, the package collectd-core.
set -eu
peers="$(dirname "$0")/../../.venv/peers"

install() {
    name=$1
    shift
    python3 -m venv "$peers/$name"
    "$peers/$name/bin/pip" install --quiet "$@"
}

install volttron protocol-proxy-modbus==2.0.0rc0 pymodbus==3.13.1
install thingsboard thingsboard-gateway==3.8.5 pymodbus==3.9.2 pyserial pyserial-asyncio
