"""OPC UA, as a polling client."""
