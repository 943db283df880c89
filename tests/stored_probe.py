"""A stored probe whose measurements a test chooses, for `ibvet report` to show."""

import sqlite3
from contextlib import closing

from probing import probe

PASSED = dict(test="write_bw", bytes=65536, status="ok", gbps=190, pass_mark=184)
HOW_IT_RAN = dict(scan=1, round=1, retest=0, both_ways=0, queue_pairs=1, sl=0, path_bits=0)


def flow(source, target, **columns):
    """Between the hosts of these numbers. It passes unless the columns say otherwise."""
    return {"from": f"node{source:05}", "to": f"node{target:05}", **PASSED, **columns}


def sparse_flows(count, slow=None):
    """Each host sends to three others. Those of the host `slow` reach half the rate."""
    steps = 1, count // 3, count // 2
    pairs = [(n + 1, (n + step) % count + 1) for n in range(count) for step in steps]
    return [flow(*pair, **dict(gbps=95, status="slow") if slow in pair else {}) for pair in pairs]


class StoredProbe:
    def __init__(self, desk, count, flows, blamed=None):
        """A real probe gives it its endpoints, and the finding on the host `blamed`."""
        self.desk = desk
        agents = ("--slow-host", f"node{blamed:05}", 50) if blamed else ()
        self.folder = probe(desk, count, "--test", "write_bw", agents=agents).folder
        with self.history() as history, history:
            history.execute("DELETE FROM stored_measurements")
            for row in ({**HOW_IT_RAN, **columns} for columns in flows):
                names, places = ", ".join(f"[{name}]" for name in row), ", ".join("?" * len(row))
                statement = f"INSERT INTO stored_measurements ({names}) VALUES ({places})"
                history.execute(statement, list(row.values()))

    def history(self):
        return closing(sqlite3.connect(self.folder / "ibvet.db"))

    def change(self, statement):
        with self.history() as history, history:
            history.execute(statement)

    def report(self):
        """Rewrites the report files, and returns the text with single spaces between words."""
        run = self.desk.run("report", "-o", self.folder)
        assert run.stdout, run.stderr
        return " ".join(run.stdout.split())
