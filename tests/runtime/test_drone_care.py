from app.drones.urls import TelloAddress
from app.runtime.unpiloted import drone_care
from app.runtime.unpiloted.findings import Finding, Verdict


def test_the_warnings_of_the_ground_check_are_passed_on(monkeypatch):
    findings = [Finding("answer", Verdict.GOOD), Finding("gps", Verdict.WARNING, None, "The fix is rough", "Wait")]
    monkeypatch.setattr(drone_care, "watch_drone", lambda _: (each for each in [(None, None)]))
    monkeypatch.setattr(drone_care, "diagnose_link", lambda _: findings)
    drone_care.check_answers(TelloAddress("127.0.0.1"), (said := []).append)
    assert said == ["The fix is rough. Wait."]
