"""However an address is mistyped, no message shows its password, and no file is named after it."""

import socket
from contextlib import closing

import pytest

from tests.servers import free_port
from vuelta.service import Client, InputError, UnreachableError
from vuelta.service.credentials import redact
from vuelta.service.store.database import address

PASSWORDS = ["TOPSECRET", "TOP@SECRET", "TOP/SECRET", "TOP SECRET", "TOP?SECRET", "TOP#SECRET"]
PASSWORDS += ["TOP@SECRET/TOP", "TOP@SECRET?TOP", "TOP:SECRET", "TOP[SECRET", "TOP\nSECRET"]
PASSWORDS += ["TOP;SECRET", "TOP,SECRET", "TOP@SECRET,TOP"]
DATABASES = [
    "postgresql://me:{password}@{host}/x",
    "postgresql:/me:{password}@{host}/x",
    "postgresql//me:{password}@{host}/x",
    "postgresql:///me:{password}@{host}/x",
    "postgres:me:{password}@{host}/x",
    "postgersql://me:{password}@{host}/x",
    "sqlite://me:{password}@{host}/x",
    " postgresql://me:{password}@{host}/x",
    "postgresql://me:{password}@{host}x/x",
    "postgresql://me:{password}@{host},{host}/x",
    "me:{password}@{host}/x",
    "postgresql://me@{host}/x?password={password}",
    "postgresql://me@{host}/x?passwd={password}",
    "host=127.0.0.1 password='{password}'",
    "Server=127.0.0.1;Password={password}",
]
BROKERS = [
    "redis://:{password}@{host}/0",
    "rediss://me:{password}@{host}",
    "redis:/:{password}@{host}",
    "redis://{host}/0&password={password}",
]


@pytest.fixture(autouse=True)
def _no_name_is_looked_up(monkeypatch):
    """Fail a test that takes part of a password for a host, before it can go looking for that."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **named):
        if host != "127.0.0.1":
            pytest.fail(f"{host} was taken for a host")
        return look_up(host, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


def shown_by(call, caplog):
    try:
        call()
    except Exception as error:
        return f"{error!r} {caplog.text}"
    return caplog.text


def assert_hidden(shown):
    assert shown
    assert "top" not in shown.lower()
    assert "secret" not in shown.lower()


@pytest.mark.parametrize("form", DATABASES)
def test_a_databases_password_is_never_shown(form, caplog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for password in PASSWORDS:
        db = form.format(password=password, host=f"127.0.0.1:{free_port()}")
        assert_hidden(shown_by(lambda db=db: Client(db).jobs(), caplog))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.plugins("troubles")
@pytest.mark.parametrize("form", BROKERS)
def test_a_brokers_password_is_never_shown(form, caplog):
    for password in PASSWORDS:
        url = form.format(password=password, host=f"127.0.0.1:{free_port()}")
        assert_hidden(shown_by(lambda url=url: Client(broker=url).submit("orders", n=1), caplog))


@pytest.mark.parametrize("rest", ["x&password=TOPSECRET", "x?options=password%3DTOPSECRET"])
def test_a_password_in_the_wrong_place_is_not_shown(rest, caplog):
    assert_hidden(shown_by(Client(f"postgresql://me@127.0.0.1:{free_port()}/{rest}").jobs, caplog))


def test_a_mistyped_option_is_named():
    with pytest.raises(InputError, match="sslmod"):
        Client(f"postgresql://me@127.0.0.1:{free_port()}/x?sslmod=require").jobs()


def test_words_that_the_shell_has_split_off_are_hidden_too(vuelta):
    assert_hidden(vuelta("jobs", "--db", "host=127.0.0.1", "password=TOPSECRET", code=2).stderr)


@pytest.mark.plugins("troubles")
def test_a_file_that_release_1_made_under_such_a_name_still_opens(tmp_path):
    with pytest.raises(InputError, match="not a URL"):
        Client(tmp_path / "a:b@c.db")
    Client(tmp_path / "plain.db").submit("orders", n=1)
    (tmp_path / "plain.db").rename(tmp_path / "a:b@c.db")
    assert len(Client(tmp_path / "a:b@c.db").jobs()) == 1


def test_the_rest_of_a_text_is_kept():
    text = "redis://:a@b@host/0 and\npostgresql://me:c/ d@host/x?password=e&y=1"
    assert redact(text) == "redis://:***@host/0 and\npostgresql://me:***@host/x?password=***&y=1"


@pytest.mark.parametrize("name", ["bar%baz.db", "run%2024.db", "what?.db"])
def test_a_file_is_made_under_the_name_given_or_not_at_all(name, tmp_path):
    with pytest.raises(InputError, match="plain path"):
        Client(f"sqlite:///{tmp_path}/{name}")
    with closing(Client(tmp_path / name)) as client:
        client.jobs()
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("hosts", "names", "ports"),
    [
        ("a:1,b:2", "a,b", "1,2"),
        ("me:x,y@a,b:2", "a,b", "5432,2"),
        ("[::1]:1,[::2]", "::1,::2", "1,5432"),
    ],
)
def test_libpqs_list_of_hosts_is_read(hosts, names, ports):
    url = address.parse(f"postgresql://{hosts}/db?sslmode=require")
    assert (url.database, url.query) == ("db", {"host": names, "port": ports, "sslmode": "require"})


def test_the_fault_of_each_host_is_named():
    ports = free_port(), free_port()
    with pytest.raises(UnreachableError, match=f"{ports[0]} failed.*{ports[1]} failed"):
        Client("postgresql://127.0.0.1:{},127.0.0.1:{}/db".format(*ports)).jobs()


@pytest.mark.parametrize(
    "db", ["postgresql://me@a:1/x,postgresql://me@b:2/x", "postgresql://me@a:1;b:2/x"]
)
def test_servers_that_are_listed_otherwise_get_the_right_form(db):
    with pytest.raises(InputError, match="A:5432,B:5432"):
        Client(db)


def test_brokers_with_a_comma_between_are_refused_before_anything_is_stored():
    with pytest.raises(InputError, match="semicolon"):
        Client(broker="redis://127.0.0.1:1/0,redis://127.0.0.1:2/0")
