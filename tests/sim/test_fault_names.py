import math
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.cli.commands.sim import command
from app.cli.options.sim import sim_argv, sim_options
from app.errors import BadInput
from app.geometry.geodesy import Origin
from app.sim.faults.catalogue import (
    FAULT_NAMES,
    GRID,
    OF_A_LONE_TELLO,
    POWER_ON,
    Fault,
    parse_fault,
    random_faults,
    typical_fault,
)
from app.sim.options import Model, SimOptions


@given(st.sampled_from(GRID), st.just(POWER_ON) | st.floats(0, 1e5), st.just(math.inf) | st.floats(1e-9, 1e5))
def test_a_fault_is_read_as_it_is_written(name, start_s, duration_s):
    fault = Fault(name, start_s, duration_s)
    assert parse_fault(str(fault)) == fault


@given(st.text("@+.-e0123456789bootnaf ", max_size=12))
def test_any_times_give_a_fault_that_happens_or_one_line(times):
    with suppress(BadInput):
        assert parse_fault(f"glare{times}").duration_s > 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video-stuk@3", "Did you mean video-stuck"),
        ("", "lists them"),
        ("glare@soon", "such as video-stuck@30"),
        ("glare@-3", "such as video-stuck@30"),
        ("glare@3+0", "would never happen"),
        ("slope@30", "takes no times"),
    ],
)
def test_a_bad_fault_names_the_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_fault(text)


def test_random_faults_repeat_and_cover_every_kind_that_lets_it_fly():
    draws = [random_faults(seed) for seed in range(400)]
    assert draws[:9] == [random_faults(seed) for seed in range(9)]
    assert {len(draw) for draw in draws} == {1, 2, 3}
    never_drawn = set(OF_A_LONE_TELLO) - {fault.name for draw in draws for fault in draw}
    assert never_drawn == {"battery-low", "hot-start", "unactivated", "fan"}
    assert 70 < sum(any("outage" in f.name and f.duration_s == 20 for f in draw) for draw in draws) < 130


def test_the_command_line_carries_every_option():
    faults = *map(typical_fault, FAULT_NAMES), Fault("deaf", 3, drone=2)
    options = SimOptions(Model.EDU, 12, 37.5, faults, 2, True, False, Origin(-1.5, 2, 3, 4), (-5, 6), math.pi / 2)
    args = command.make_context("sim", [*sim_argv(options), "shed"]).params
    assert sim_options(args, args["flight"]) == options
    assert sim_options(command.make_context("sim", ["shed"]).params) == SimOptions()
    with pytest.raises(BadInput, match="--battery"):
        sim_options(command.make_context("sim", ["shed", "--battery=nan"]).params)


def test_the_manual_explains_every_fault():
    manual = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs").glob("simulator*.md"))
    assert [name for name in FAULT_NAMES if name not in GRID and f"`{name}`" not in manual] == []
