from collections import Counter
from typing import get_args

from surrogate.core.night.events import UserAct
from tests.support.simulation import run_sequence


def test_no_order_of_events_loses_a_ruling_strands_a_task_or_approves_anything():
    seen = sum(map(run_sequence, range(150)), Counter())
    acts = {act.__dataclass_fields__["type"].default for act in get_args(UserAct)}
    assert set(seen) >= acts | {"exploration_opened", "fitting_opened", "time_skipped"}
