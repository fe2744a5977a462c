import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from shapely import Point, box

from app.planning.orbit.polar import Variant, look
from app.planning.orbit.reward import paper_reward
from app.training.ddqn.orbit_env import OrbitEnv
from app.training.ddqn.orbit_world import OrbitWorld
from app.training.ddqn.outlines import TRAINING_OUTLINES


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("variant", Variant)
def test_gymnasiums_checker_accepts_it(variant):
    check_env(OrbitEnv(variant), skip_render_check=True)


def test_there_are_eight_valid_outlines_of_a_buildings_size():
    assert len(TRAINING_OUTLINES) == 8
    for outline_m in TRAINING_OUTLINES.values():
        assert outline_m.is_valid
        assert 3 <= np.ptp(outline_m.exterior.coords, axis=0).max() <= 12


@pytest.mark.parametrize(
    ("error_m", "failed", "expected"), [(0, False, 10.05), (1, False, 5.05), (-1, False, 9.55), (0, True, -99.95)]
)
def test_the_papers_reward_is_its_equation_4(error_m, failed, expected):
    assert paper_reward(error_m, 0.5, failed) == pytest.approx(expected)


@pytest.mark.parametrize(("action", "ending"), [(0, "collided"), (5, "strayed")])
def test_always_inward_collides_and_always_outward_strays(action, ending):
    env = OrbitEnv()
    env.reset(seed=1)
    terminated = truncated = False
    while not (terminated or truncated):
        _, reward, terminated, truncated, info = env.step(action)
    assert (terminated, reward) == (True, -10)
    assert getattr(info["outcome"], ending)


def test_the_step_limit_truncates_and_is_not_terminal():
    env = OrbitEnv(episode_steps=2)
    env.reset(seed=1)
    assert [env.step(2)[2:4] for _ in range(2)] == [(False, False), (False, True)]


def test_a_move_through_a_thin_wall_collides_though_it_ends_clear():
    world = OrbitWorld(box(-20, -0.07, 20, 0.07), np.random.default_rng(0))
    view = look(world.points_m, world.measure_position_m())
    world.fly(view.offset_m(-2 * view.distance_m, 0))
    assert world.standoff_m - world.error_m > 0.5
    assert world.outcome().collided


def test_flying_to_and_fro_earns_no_lap():
    world = OrbitWorld(Point(0, 0).buffer(3), np.random.default_rng(0))
    along_m = look(world.points_m, world.measure_position_m()).offset_m(0, 0.5)
    flown_m = sum(world.fly(along_m) + world.fly(-along_m) for _ in range(50))
    assert flown_m > 45
    assert abs(world.laps) < 0.1
