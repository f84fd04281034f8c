"""Modbus TCP, RTU on a serial port, and RTU over TCP."""
