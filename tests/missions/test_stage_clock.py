from app.messages import JobProgress
from app.missions.results.stage_clock import StageClock


def test_a_stage_lasts_until_the_next_and_adds_up_when_it_comes_again():
    shown, now_s = [], 0.0
    clock = StageClock(shown.append, lambda: now_s)
    assert clock.seconds() == {}
    clock.begin("Flying")
    for now_s, stage in [(60, "Depth"), (61, "Depth"), (64, "Surface"), (65, "Depth")]:  # noqa: B007
        StageClock.of(clock)(JobProgress(stage, 0.0))
    now_s = 67
    assert list(clock.seconds().items()) == [("Flying", 60), ("Depth", 6), ("Surface", 1)]
    assert len(shown) == 4
