from app.station.plans.checklist import checklist_for, survey_checklist


def test_a_gps_go_to_wants_open_sky_and_says_how_low_it_flies():
    lines = " ".join(checklist_for("goto", gps=True))
    assert "Nothing hangs overhead" in lines and "head height" in lines


def test_a_survey_wants_clear_pads_that_nobody_approaches():
    tellos, copters = survey_checklist([False]), survey_checklist([True])
    for lines, circle in ((tellos, "within 2 m"), (copters, "within 3 m")):
        assert circle in " ".join(lines) and "Nobody approaches any drone" in " ".join(lines)
    assert "2.8 m up" in " ".join(tellos)
    assert sorted(survey_checklist([True, False, True])) == sorted({*tellos, *copters})
