"""report.html, as headless Chromium shows it."""

import pytest
from browser import Browser
from harness import ibvet
from ibvet_sim import Kind, Topology, fat_tree
from offline import cables, csv_plan, dump
from probing import hosts, launcher, probe
from selenium.webdriver import ActionChains, Keys
from stored_probe import StoredProbe, flow, sparse_flows
from topologies import CABLE, HOST, LEAF, SPINE

MOST_BYTES = 5e6
HOSTILE = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "@@data@@ &amp; ${1} é"]


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.console() == []


@pytest.fixture
def faulty(start_fabric):
    """A narrow trunk, which is an error, and a host with old errors, which is a warning."""
    topology = fat_tree("tiny")
    topology.train_low(*CABLE[0], "1x")
    fabric = start_fabric(topology)
    fabric.set_counter(HOST, 1, "symbol_errors", 500)
    return fabric


def listed(page):
    return page.texts("summary > :nth-child(2)")


def test_a_healthy_fabric_has_its_verdict_and_map(page, fabric):
    page.open(ibvet(fabric, "scan").folder)
    assert page.one("h1").text == "HEALTHY"
    assert page.texts(".counts li") == ["8 switches", "16 adapters", "32 links"]
    assert len(page.all(".switch")) == 8 and not page.all(".switch.error, .switch.warning")
    assert page.switch(SPINE).rect["y"] < page.switch(LEAF).rect["y"]
    backgrounds = set()
    for scheme in "light", "dark":
        page.emulate("screen", scheme)
        backgrounds.add(page.one("body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_search_and_filters(page, faulty):
    page.open(ibvet(faulty, "scan").folder)
    assert listed(page) == ["link.width", "counter.threshold"]
    for words, checks in [
        (f"{SPINE.upper()} 1x", ["link.width"]),
        (f"{faulty.topology[HOST].guid:016x}", ["counter.threshold"]),
        ("nowhere", []),
        ("", ["link.width", "counter.threshold"]),
    ]:
        page.type("#search", words)
        assert listed(page) == checks
    page.choose("#severity", "warning")
    assert listed(page) == ["counter.threshold"]
    page.choose("#check", "link.width")
    assert page.one("#tally").text == "0 of 2 findings"


def test_a_click_on_a_finding_or_a_switch_shows_its_ports(page, faulty):
    page.open(ibvet(faulty, "scan").folder)
    page.one("summary").click()
    rows = [dict(row) for row in page.rows("details")]
    assert {row["Port"] for row in rows} == {f"{name} port {port}" for name, port in CABLE}
    assert all(row["Link"].startswith("1x") for row in rows)
    assert page.all(".switch.chosen") == page.all(".switch.error")
    assert page.texts(".switch.error text:first-of-type") == [f"× {LEAF}", f"× {SPINE}"]
    assert page.one(".wires.error").get_attribute("d").count("M") == 1

    page.switch(LEAF).click()
    leads = {dict(row)["Port"]: dict(row)["Leads to"] for row in page.rows("#node")}
    for port, link in faulty.topology[LEAF].links.items():
        assert leads[f"{LEAF} port {port}"] == f"{link.peer.name} port {link.peer_port}"
    page.type("#find-node", HOST + Keys.ENTER)
    assert dict(page.rows("#node")[0])["Error counters"] == "symbol_errors 500"


def test_what_is_new_and_its_trend(page, faulty):
    ibvet(faulty, "scan")
    faulty.set_counter(HOST, 1, "symbol_errors", 560)
    page.open(ibvet(faulty, "scan").folder)
    assert page.texts("summary > :last-child")[0].startswith("since 20")
    page.one("#only-new").click()
    assert listed(page) == ["counter.rising"]
    page.one("summary").click()
    assert f"{HOST} port 160 new errors in 2 scans" in page.texts(".trend figcaption")


def test_work_orders_have_both_ends_cage_serial_and_a_box(page, start_fabric):
    topology = Topology()
    switch = topology.add("sw", 64, Kind.SWITCH)
    switch.device_id = 0xD2F2
    for port in (1, 2, 3):
        topology.connect(switch, port, topology.add(f"host{port} mlx5_0"), 1, "4xNDR")
    topology.train_low("sw", 3, "1xNDR")
    fabric = start_fabric(topology)
    fabric.phy.set_serial("sw", 3, "MT2417FT01234")
    fabric.set_counter("sw", 2, "symbol_errors", 500)
    page.open(ibvet(fabric, "scan", "--phy").folder)
    page.type("#search", "mt2417ft01234")
    page.print()
    assert page.texts("#orders h2") == ["1 work order for: mt2417ft01234"]
    assert page.texts("#orders td")[1:6] == ["sw", "3", "2/1", "host3 mlx5_0", "1"]
    assert "MT2417FT01234" in page.texts("#orders td")[6]
    assert page.one(".tick").is_displayed() and not page.one("#map").is_displayed()


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(page, desk, name):
    topology = fat_tree("tiny")
    topology.train_low(*CABLE[0], "1x")
    topology[LEAF].name = name
    source = desk.write(name.replace("/", ""), dump(topology))
    plan = desk.write("plan", csv_plan(cables(topology)))
    desk.run("scan", "--from", source, "--plan", plan, "-o", "out")
    page.open(desk.dir / "out")
    assert source in page.one("#verdict").text
    page.type("#search", name)
    assert name in page.one("summary").text
    page.one("summary").click()
    page.switch(name).click()
    assert page.one("#node h3").text.startswith(name)
    page.print()
    assert name in page.one("#orders").text
    assert (len(page.all("img")), len(page.all("script"))) == (0, 2)


def test_the_policy_refuses_other_files(page, desk):
    folder = desk.scan(dump(fat_tree("tiny"))).folder
    (folder / "other.js").write_text("document.title = 'ran'")
    page.open(folder)
    page.driver.execute_async_script(
        "const script = document.createElement('script');"
        "script.onload = script.onerror = () => arguments[0]();"
        "script.src = 'other.js'; document.body.append(script)"
    )
    assert "Content Security Policy" in " ".join(page.console()) and page.driver.title != "ran"


def test_a_ring_of_switches_has_a_map(page, desk):
    topology = Topology()
    ring = [topology.add(f"sw{i}", 4, Kind.SWITCH) for i in range(5)]
    for i, switch in enumerate(ring):
        topology.connect(switch, 1, topology.add(f"host{i} mlx5_0"), 1)
        topology.connect(switch, 2, ring[i - 1], 3)
    result = desk.scan(dump(topology))
    page.open(result.folder)
    assert not result.report["shape"]["tree"] and len(page.all(".switch")) == 5
    assert page.one(".wires").get_attribute("d").count("M") == 5


def test_a_large_fabric_with_thousands_of_bad_links_can_be_mailed(page, desk):
    topology = fat_tree("large")
    plan = csv_plan(cables(topology))
    gone = cables(topology)[::7]
    nodes = {node.name: node for node in topology.nodes}
    for name, port, *_ in gone:
        topology.cut(nodes[name], port)
    folder = desk.scan(dump(topology), plan).folder
    assert (folder / "report.html").stat().st_size < MOST_BYTES
    page.open(folder)
    assert len(page.all(".switch")) == 1280
    page.choose("#check", "plan.missing")
    page.type("#search", gone[-1][0])
    assert gone[-1][0] in page.one("#list").text


def point_at(page, matrix, row, column, size):
    """What the page says of a cell."""
    canvas = page.one(f"{matrix} canvas")
    page.run("arguments[0].scrollIntoView()", canvas)
    side, names = canvas.rect["width"], 120
    x, y = (names + (side - names) * (i + 0.5) / size - side / 2 for i in (column, row))
    ActionChains(page.driver).move_to_element_with_offset(canvas, x, y).perform()
    return page.one(f"{matrix} .pointed").text


def open_stored(page, stored):
    stored.report()
    page.open(stored.folder)


def test_the_matrix_starts_from_each_pairs_pass_mark(page, desk):
    flows = [
        flow(1, 2),
        flow(1, 2, gbps=40, shared=1),
        flow(1, 4, gbps=40, shared=1),
        flow(2, 4, gbps=94, pass_mark=92),
        flow(3, 1, gbps=95, status="slow"),
        flow(4, 1, gbps=20, status="slow", all_rails=1),
    ]
    stored = StoredProbe(desk, 4, flows, blamed=3)
    open_stored(page, stored)
    assert "2 figures were set aside as shared" in page.one("#verdict").text
    assert page.one(".tally").text == (
        "Poor or failed: 1 of 3 pairs. 1 more pair ran only on a shared link."
        " Blamed (▶): node00003."
    )
    said = point_at(page, "#bandwidth", 0, 1, 4)
    assert said == "node00001 → node00002: 190.0 Gb/s; the pass mark is 184.0"
    assert "shared a link" in point_at(page, "#bandwidth", 0, 3, 4)

    pictures = set()
    for slider, key, poor in ("poor", Keys.END, 3), ("poor", Keys.HOME, 0), ("good", Keys.END, 0):
        page.one(f"#bandwidth input.{slider}").send_keys(key)
        assert f": {poor} of 3" in page.one("#bandwidth .tally").text
        pictures.add(page.run("return document.querySelector('#bandwidth canvas').toDataURL()"))
    assert len(pictures) == 3

    stored.change("UPDATE stored_measurements SET pass_mark = NULL")
    open_stored(page, stored)
    assert "no pass mark" in page.one(".marks").text and ": 1 of 3" in page.one(".tally").text


PAINTED_TEXTS = """
    const texts = [];
    CanvasRenderingContext2D.prototype.fillText = (text) => texts.push(text);
    document.querySelector('#rail').dispatchEvent(new Event('change'));
    return texts;
"""


def test_a_large_sparse_matrix_names_the_blamed_host_and_is_printed(page, desk):
    open_stored(page, StoredProbe(desk, 64, sparse_flows(64, slow=8), blamed=8))
    assert "worst of 2 × 2 pairs" in page.one(".legend").text
    assert {"node00008 ▶", "!"} <= set(page.run(PAINTED_TEXTS))
    page.print()
    assert page.one("#bandwidth canvas").is_displayed()


def test_flows_between_rails_can_be_chosen(page, desk):
    stored = StoredProbe(desk, 3, [flow(1, 3), flow(3, 2, gbps=191)])
    stored.change("UPDATE stored_endpoints SET rail = 1 WHERE host = 'node00002'")
    open_stored(page, stored)
    assert point_at(page, "#bandwidth", 0, 1, 2).startswith("node00001 → node00003: 190.0")
    page.one("#rail").send_keys("Between")
    assert point_at(page, "#bandwidth", 2, 1, 3).startswith("node00003 → node00002: 191.0")


def test_the_charts_median_is_the_tables(page, desk):
    flows = [
        *(flow(1, 2, bytes=256, gbps=10), flow(2, 1, bytes=256, gbps=20)),
        *(flow(1, 2, gbps=180), flow(2, 1), flow(2, 1, gbps=199, retest=1)),
        *(flow(1, 2, gbps=40, shared=1), flow(1, 2, gbps=90, all_rails=1)),
    ]
    open_stored(page, StoredProbe(desk, 2, flows))
    assert page.texts(".sizes title") == ["256 B: 15.0 Gb/s", "64 KiB: 185.0 Gb/s"]
    assert "64 KiB 185.0 Gb/s" in " ".join(page.one("#verdict pre").text.split())


def test_hosts_are_ordered_by_leaf(page, fabric):
    ibvet(fabric, "scan")
    typed = ["node00001", "node00016", "node00002", "node00015"]
    page.open(ibvet(fabric, "probe", *typed, *launcher()).folder)
    assert point_at(page, "#bandwidth", 0, 1, 4).startswith("node00001 → node00002")
    assert point_at(page, "#bandwidth", 2, 3, 4).startswith("node00016 → node00015")


def test_bandwidth_against_message_size(page, desk):
    page.open(probe(desk, 2, "--size", "256,4K,1M").folder)
    points = [title.split(": ") for title in page.texts(".sizes title")]
    assert [size for size, _ in points] == ["256 B", "4 KiB", "1 MiB"]
    assert float(points[0][1].split()[0]) < float(points[2][1].split()[0])
    assert page.texts("#bandwidth option")[0] == "write_bw of 1 MiB"


def test_a_probe_of_links_marks_the_slow_one(page, fabric):
    fabric.traffic.slow_link(*CABLE[0], 50)
    page.open(ibvet(fabric, "probe", hosts(16), "--all-links", "--yes", *launcher()).folder)
    slowest = dict(page.rows("#links")[0])
    assert slowest["Port"] in {f"{name} port {port}" for name, port in CABLE}
    assert slowest["Sent in the probe"].startswith("slow") and len(page.all(".switch.error")) == 2
