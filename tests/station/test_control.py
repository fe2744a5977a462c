import pytest

from app.errors import Conflict
from app.station.flights.control import Control


def test_control_is_free_while_its_page_is_gone_and_comes_back_unless_it_was_taken():
    told = []
    control = Control(lambda holder: told.append(holder.client))
    for client in ("first", "first", "second"):  # A reload may connect before the old socket is seen to close.
        control.arrive(client)
    control.require("first")
    control.leave("first")
    with pytest.raises(Conflict, match="Take control"):
        control.require("second")

    control.leave("first")
    control.arrive("first")
    control.leave("first")
    control.require("second")
    control.arrive("first")
    with pytest.raises(Conflict):
        control.require("first")
    assert told == ["first", None, "first", None, "second"]
