"""An edge daemon that cuts a data hall's cooling energy."""

import os

# onnxruntime sends telemetry unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
