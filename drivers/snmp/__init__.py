"""SNMP v2c and v3, read-only, on pysnmp."""

from coolward.plugins.extras import require

require("snmp", "pysnmp")
