"""Recognise group activities in video archives."""

import os

__version__ = "0.1.0"

# gac handles surveillance footage, so no library may report usage. Each reads its switch on
# import, and workers inherit the environment.
os.environ.update(
    DO_NOT_TRACK="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
)
