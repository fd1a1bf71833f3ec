"""A Prefect server for one session: on loopback, behind a password, and forgotten afterwards."""

import base64
import os
import secrets
import shutil
import socket
import sqlite3
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from gac.errors import GacError
from gac.flows.runtime.child import Child

START_LIMIT_S = 300
LOOPBACK = "127.0.0.1"


class LocalServer:
    """Starts at once, and answers some seconds later; `wait` for that."""

    def __init__(self, folder: Path) -> None:
        self.auth = f"gac:{secrets.token_urlsafe()}"
        # Making an empty database is two thirds of the start-up, so one is kept for next time.
        self._database = folder / "prefect.db"
        self._blank = user_cache_path("gac") / f"prefect-{version('prefect')}.db"
        with suppress(OSError):
            shutil.copyfile(self._blank, self._database)
        environment = {key: value for key, value in os.environ.items() if "PREFECT_" not in key}
        environment |= {
            "PREFECT_HOME": str(folder),
            "PREFECT_SERVER_API_AUTH_STRING": self.auth,
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            "PREFECT__SERVER_EPHEMERAL": "1",  # no scheduler or other background services
        }
        # Handing over a bound socket leaves no moment at which another program could take the port.
        with socket.create_server((LOOPBACK, 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._port, descriptor = listener.getsockname()[1], listener.fileno()
            command = ["uvicorn", "--factory", "prefect.server.api.server:create_app"]
            command += ["--fd", str(descriptor), "--log-level", "error"]
            self.child = Child("Prefect server", command, environment, folder, [descriptor])
        self.api_url = f"http://{LOOPBACK}:{self._port}/api"

    def wait(self) -> None:
        deadline = time.monotonic() + START_LIMIT_S
        headers = {"Authorization": f"Basic {base64.b64encode(self.auth.encode()).decode()}"}
        while time.monotonic() < deadline:
            self.child.check()
            connection = HTTPConnection(LOOPBACK, self._port, timeout=START_LIMIT_S)
            with suppress(OSError):
                connection.request("GET", "/api/health", headers=headers)
                if connection.getresponse().status == 200:
                    self._keep_blank_database()
                    return
            time.sleep(0.1)
        raise GacError(f"the Prefect server did not start within {START_LIMIT_S} s")

    def _keep_blank_database(self) -> None:
        if self._blank.exists():
            return
        scratch = self._blank.with_suffix(f".{secrets.token_hex()}")
        # It only saves time, so a home folder that cannot be written is no reason to stop.
        with suppress(OSError, sqlite3.Error), closing(sqlite3.connect(self._database)) as database:
            scratch.parent.mkdir(parents=True, exist_ok=True)
            database.execute("VACUUM INTO ?", [str(scratch)])
            scratch.replace(self._blank)
