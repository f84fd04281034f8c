"""BACnet/IP, on bacpypes3's codecs."""

from coolward.drivers.extras import require

require("bacpypes3", "bacnet")
