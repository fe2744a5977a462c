from benchmarks.back_ends import TRUE_FLOW, Combination, Row, judge

SWEEP, CDS = (Combination("final", "cpu", "klt", depth) for depth in ("sweep", "cds-mvsnet"))
TOLD = Row(Combination("final", "cpu", TRUE_FLOW, "sweep"), 0.99, 0.0, barred="it is given the truth")


def agrees(f_score, invented=0.0):
    rows = [Row(SWEEP, 0.6, 0.0, meshing_s=20), Row(CDS, f_score, invented, meshing_s=90), TOLD]
    return judge([row.of for row in rows], rows)[1]


def test_the_default_must_be_the_best_eligible_row_and_speed_breaks_a_tie():
    assert agrees(0.5) and agrees(0.605) and agrees(0.65, invented=0.1) and not agrees(0.65)


def test_a_part_names_no_best():
    assert "final on cpu: not measured in full" in " ".join(judge([SWEEP, CDS], [Row(SWEEP, 0.6)])[0])
