"""What more than one protocol needs."""
