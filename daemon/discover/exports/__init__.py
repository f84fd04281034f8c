"""Reads the points of a BACnet EDE file, a BMS's point export or a maker's Modbus list."""
