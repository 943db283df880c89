"""Over random weeks, no verdict is healthy over a fault, and no sound host is to be drained."""

import pytest
from weeks import cluster, play_week


@pytest.mark.parametrize("seed", range(4))
def test_a_random_week(start_site, seed):
    play_week(start_site(cluster()), seed)
