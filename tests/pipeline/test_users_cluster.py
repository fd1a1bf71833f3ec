"""gac on a Prefect server and a Dask cluster that it did not start."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import Request, urlopen

import pytest

from tests.pipeline.footage import BIN, ROOT, gac, write_clip


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(attempt, limit_s=180):
    deadline = time.monotonic() + limit_s
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := attempt():
                return result
        time.sleep(0.5)
    pytest.fail("it did not happen in time")


def runs(services, kind):
    url = f"{services['PREFECT_API_URL']}/{kind}/filter"
    with urlopen(Request(url, b"{}", {"Content-Type": "application/json"})) as response:
        return [(run["name"], run["state_type"]) for run in json.load(response)]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    """The variables that infra/local-cluster.sh prints."""
    environment = os.environ | {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "PREFECT_HOME": str(tmp_path_factory.mktemp("prefect")),
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_PORT": str(free_port()),
        "DASK_PORT": str(free_port()),
    }
    command = [ROOT / "infra" / "local-cluster.sh", "1"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as script:
        try:
            found = dict(script.stdout.readline().split()[1].split("=") for _ in range(2))
            eventually(lambda: urlopen(f"{found['PREFECT_API_URL']}/health").status == 200)
            yield found
        finally:
            os.killpg(script.pid, signal.SIGKILL)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "gac.toml").write_text("[tracks]\ndetector = 'motion'")
    for seed, activity in enumerate(["walking", "fighting"] * 2):
        write_clip(tmp_path / "clips" / activity / f"{seed}.mp4", seed, activity=activity)
    return tmp_path


def test_flows_and_tasks_show_on_the_users_server(services, home):
    result = gac("run", "clips", "--stages", "tracks", "--json", cwd=home, **services)
    assert (result.returncode, json.loads(result.stdout)["computed"]["tracks"]) == (0, 4)
    assert "COMPLETED" in [state for _, state in runs(services, "flow_runs")]

    def finished_tasks():
        tasks = runs(services, "task_runs")
        return [
            name for name, state in tasks if state == "COMPLETED" and "extract-features" in name
        ]

    assert eventually(lambda: len(finished_tasks()) == 4, limit_s=30)


def test_training_goes_to_the_worker_with_a_gpu(services, home):
    from distributed import Client

    address = services["GAC_SCHEDULER"]
    command = [BIN / "dask", "worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
    command += ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command += ["--name", "with-gpu", "--resources", "GPU=1"]
    with Client(address, set_as_default=False) as client, subprocess.Popen(command) as worker:
        try:
            client.wait_for_workers(2, timeout=120)
            client.get_task_stream()  # starts the record
            gac("labels", "import", "clips", "--dataset", "d", cwd=home)
            result = gac("evaluate", "--dataset", "d", "--method", "linear", cwd=home, **services)
            workers = client.scheduler_info(n_workers=-1)["workers"]
            fits = [task for task in client.get_task_stream() if "fold" in task["key"]]
        finally:
            worker.kill()
    assert result.returncode == 0, result.stderr
    assert [workers[task["worker"]]["name"] for task in fits] == ["with-gpu"] * 2


def test_a_server_that_is_not_there_gets_one_clear_line(services, home):
    missing = services | {"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api"}
    result = gac("run", "clips", "--stages", "tracks", cwd=home, **missing)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("gac: cannot reach the Prefect server")
