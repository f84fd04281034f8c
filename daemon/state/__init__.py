"""What outlasts a restart: whose each setpoint is, the operator's orders, and what is known of each sensor."""
