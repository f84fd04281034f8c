"""What people and their tools see of the daemon, and how they steer it."""
