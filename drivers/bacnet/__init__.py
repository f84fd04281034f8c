"""BACnet/IP, on bacpypes3's codecs."""

from coolward.plugins.extras import require

require("bacnet", "bacpypes3")
