"""The broker only wakes workers, so whatever is wrong with it, jobs still get done."""

import json
import shutil
import subprocess

import pytest

from tests.conftest import require
from tests.proxy import Proxy
from tests.servers import Redis, free_port, until
from vuelta.service import UnreachableError
from vuelta.service.broker import Broker
from vuelta.service.store.jobs import job_rows

pytestmark = pytest.mark.plugins("troubles")

JUNK = [
    b"not JSON",
    b"\xff\xfe",
    b"[]",
    b"{}",
    b"null",
    json.dumps({"body": "?", "properties": {}}),
]


def listeners(redis):
    """Return the ids of the connections that are waiting for a wake-up."""
    return {each["id"] for each in redis.client.client_list() if each["cmd"] == "brpop"}


@pytest.mark.plugins("wild")
def test_slices_run_in_a_celery_task_and_junk_is_dropped(vuelta, client, real_redis, tmp_path):
    # A submission can last until the worker next looks for work by itself, outside any task.
    job = client.submit("wild", act="name the task", seeds=1)
    job.pause()
    worker = vuelta.start_warm("worker", "-j", 1, VUELTA_BROKER=real_redis.url)
    until(lambda: listeners(real_redis))
    queue = job_rows.queue_name(client._database)
    real_redis.client.lpush(queue, *JUNK)
    until(lambda: not real_redis.client.llen(queue))
    assert job.resume().wait(120).state == "done"
    assert (tmp_path / "task").read_text() == "vuelta.wake"
    assert "dropping a message" in worker.output()
    assert "has died" not in worker.output()


def test_without_redis_idle_workers_find_jobs_in_the_database(vuelta, client, real_redis):
    real_redis.stop()
    worker = vuelta.start_warm("worker", "-j", 1, VUELTA_BROKER=real_redis.url)
    until(lambda: "cannot reach the broker" in worker.output())
    assert client.submit("orders", n=3).wait(120).result["count"] == 6
    real_redis.start()
    until(lambda: listeners(real_redis))


def test_a_silent_connection_to_redis_is_replaced(vuelta, client, real_redis):
    with Proxy(real_redis) as proxy:
        url = proxy.in_front_of(real_redis.url)
        vuelta.start_warm("worker", "-j", 1, VUELTA_BROKER=url, VUELTA_LEASE_SECONDS="2")
        silenced = until(lambda: listeners(real_redis))
        proxy.silence()
        # Only work that no wake-up led to shows the silence, and one from before may find a job.
        for _ in range(2):
            assert client.submit("orders", n=3).wait(120).result["count"] == 6
        until(lambda: listeners(real_redis) - silenced)


def test_another_programs_celery_variables_change_nothing(vuelta, redis, monkeypatch):
    for name in ("RESULT_BACKEND", "CONFIG_MODULE", "LOADER", "BROKER_URL", "BROKER_WRITE_URL"):
        monkeypatch.setenv(f"CELERY_{name}", "absent")
    monkeypatch.setenv("VUELTA_BROKER", redis.url)
    assert "broker" not in vuelta("submit", "orders", 3).stderr
    assert [redis.client.llen(key) for key in redis.client.keys("vuelta-*")] == [1]
    vuelta.start_warm("worker", "-j", 1)
    assert vuelta.json("wait", 1)["result"]["count"] == 6
    until(lambda: not redis.client.keys("vuelta-*"))


def test_a_certificate_is_verified_unless_the_url_says_otherwise(tmp_path):
    require(Redis.program and shutil.which("openssl"), "redis-server and openssl")
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    tls = f"--tls-port {port} --tls-auth-clients no --tls-key-file {key}"
    tls += f" --tls-cert-file {certificate}"
    server, url = Redis(*tls.split()).start(), f"rediss://127.0.0.1:{port}/0"
    try:
        for untrusted in (url, f"rediss://localhost:{port}/0?ssl_ca_certs={certificate}"):
            with pytest.raises(UnreachableError, match="ssl_cert_reqs=none"):
                Broker(untrusted).wake("queue", 1)
        for option in (f"ssl_ca_certs={certificate}", "ssl_cert_reqs=none"):
            Broker(f"{url}?{option}").wake("queue", 1)
        assert server.client.llen("queue") == 2
    finally:
        server.stop()


SPOIL = {
    "down": Redis.stop,
    "full": lambda server: server.client.config_set("maxmemory", 1),
    "read-only": lambda server: server.client.replicaof("127.0.0.1", free_port()),
}


@pytest.mark.parametrize("fault", SPOIL)
def test_each_of_several_servers_is_tried(fault, vuelta, real_redis, monkeypatch):
    second = Redis().start()
    try:
        monkeypatch.setenv("VUELTA_BROKER", f"{real_redis.url};{second.url}")
        worker = vuelta.start_warm("worker", "-j", 1)
        until(lambda: listeners(real_redis))
        SPOIL[fault](real_redis)
        done = vuelta("submit", "orders", 3, "--wait")
        until(lambda: listeners(second))
        assert "broker" not in done.stderr + worker.output()
    finally:
        second.stop()


@pytest.mark.parametrize("fault", SPOIL)
def test_a_broker_that_cannot_be_used_gets_one_line(fault, vuelta, client, real_redis):
    worker = vuelta.start_warm(
        "worker", "-j", 2, VUELTA_BROKER=real_redis.url, VUELTA_LEASE_SECONDS="2"
    )
    until(lambda: len(listeners(real_redis)) == 2)
    SPOIL[fault](real_redis)
    for _ in range(3):
        assert client.submit("orders", n=3).wait(120).result["count"] == 6
    until(lambda: "cannot reach the broker" in worker.output())  # Its folder has "broker" too.
    _, *lines = [line for line in worker.output().splitlines() if "working on" not in line]
    assert len(lines) == 1, lines
