"""SNMP v2c and v3, read-only, on pysnmp's codecs and ciphers."""

from coolward.drivers.extras import require

require("pysnmp", "snmp")
