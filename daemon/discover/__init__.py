"""`coolward discover`: lists the points of a device or of an export, and says whose each is, and which signal."""
