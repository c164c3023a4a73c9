"""An outage is waited out, and warned of once."""

import pytest

from vuelta.service import UnreachableError
from vuelta.service.retry import GaveUp, Outage, Retrier


def test_each_outage_is_warned_of_once(caplog):
    outage = Outage()
    for attempt in ["first", "first again", None, "second"]:
        with outage:
            if attempt:
                raise UnreachableError(attempt)
    assert caplog.messages == ["first; waiting for it", "second; waiting for it"]
    with pytest.raises(KeyError), outage:
        raise KeyError


def test_a_call_is_tried_twice_even_when_stopping():
    def call(errors):
        if errors:
            raise errors.pop()
        return "answer"

    with_retries = Retrier(stopping=lambda: True)
    assert with_retries(call, [UnreachableError()]) == "answer"
    with pytest.raises(GaveUp):
        with_retries(call, [UnreachableError()] * 2)
