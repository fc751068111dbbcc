import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

import eldr


class Page(HTMLParser):
    """The tags of a page, and the text and the table rows under each of its headings."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.rows, self.heading = [], {"": ""}, {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.setdefault(self.heading, []).append([])

    def handle_data(self, data):
        tag = self.tags[-1][0] if self.tags else ""
        if tag == "h2":
            self.heading = data
        self.text[self.heading] = self.text.get(self.heading, "") + data
        if tag == "td":
            self.rows[self.heading][-1].append(data)

    def get_rows(self, heading):
        return {cells[0]: cells[1:] for cells in self.rows[heading] if cells}


def sample_uniformly(function, dim, count, **arguments):
    X = np.random.default_rng(0).random((count, dim))
    optimizer = eldr.Optimizer([(0, 1)] * dim, count, noisy=False, **arguments)
    optimizer.tell(X, list(map(function, X)))
    return optimizer.result


@pytest.fixture(scope="module")
def hostile_result():
    def simulate(point):
        if point["<b>w</b>"] > 0.9:
            raise RuntimeError("<img src=x onerror=alert(1)> & </table>")
        value = point["<b>w</b>"] + point["n"] + len(point["kind"]) / 10
        return {"value": value, "<u>g": 0.3 - point["<b>w</b>"], "slack": -1 - point["n"]}

    space = {"<b>w</b>": (0, 1), "n": eldr.Integer(1, 3), "kind": eldr.Categorical(["a", "<i>"])}
    name = "</title><script>alert(1)</script>"
    optimizer = eldr.Optimizer(space, 99, constraints=["<u>g", "slack"], name=name, noisy=False)
    for point in [
        {"<b>w</b>": w, "n": n, "kind": kind}
        for w in (0.1, 0.3, 0.6, 0.8)
        for n in (1, 2, 3)
        for kind in ("a", "<i>")
    ]:
        optimizer.tell(point, simulate(point))
    old = optimizer.result
    start = {"<b>w</b>": 1, "n": 1, "kind": "a"}
    initial = old.X, old.y, old.G
    return eldr.minimize(
        simulate, space, 1, x0=start, constraints=["<u>g", "slack"], name=name, initial=initial
    )


def test_importances_match_the_analytic_sobol_indices():
    # For a sum of a_i x_i, the index of x_i is proportional to a_i squared.
    result = sample_uniformly(lambda x: x @ [1, 3, 0, 2], 4, 40)
    rows = Page(result.to_html()).get_rows("Importance")
    assert list(rows) == ["x1", "x3", "x0", "x2"]
    percentages = [float(cells[0].rstrip("%")) for cells in rows.values()]
    np.testing.assert_allclose(percentages, np.array([9, 4, 1, 0]) / 0.14, atol=6)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_second_basin_is_listed_and_a_bowl_has_none(sign):
    def compute_two_wells(x):
        return -np.exp(-20 * np.sum((x - 0.25) ** 2)) - 0.8 * np.exp(-20 * np.sum((x - 0.75) ** 2))

    result = sample_uniformly(lambda x: sign * compute_two_wells(x), 2, 80, maximize=sign < 0)
    ((_, *x),) = Page(result.to_html()).get_rows("Other good basins").values()
    np.testing.assert_allclose(np.array(x, dtype=float), 0.75, atol=0.12)
    bowl = sample_uniformly(lambda x: sign * np.sum((x - 0.4) ** 2), 2, 80, maximize=sign < 0)
    assert "show none" in Page(bowl.to_html()).text["Other good basins"]


@pytest.mark.parametrize(("count", "reason"), [(60, "Conclusions need"), (4, "Testing a model")])
def test_what_the_model_cannot_support_is_left_out(count, reason):
    rng = np.random.default_rng(1)
    page = Page(sample_uniformly(lambda x: rng.random(), 3, count).to_html())
    assert reason in page.text["Model"]
    assert list(page.text) == ["", "Best point", "Convergence", "Model", "Failures"]


def test_active_bounds_and_constraints_are_named(hostile_result):
    rows = Page(hostile_result.to_html()).get_rows("Best point")
    assert rows["n"] == ["1", "1 to 3", "at the lower bound"]
    assert rows["<b>w</b>"] == ["0.3", "0 to 1"]
    assert (rows["<u>g"], rows["slack"]) == (["0", "≤ 0", "active"], ["-2", "≤ 0"])


def test_names_and_messages_stay_text_and_nothing_is_fetched(hostile_result):
    page = Page(hostile_result.to_html())
    assert "Slices through the best point" in page.text
    assert "<img src=x onerror=alert(1)> & </table>" in page.text["Failures"]
    assert not {"script", "img", "b", "i", "u", "link"} & {tag for tag, _ in page.tags}
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert not re.search(r"url\(|@import|\bnan\b", hostile_result.to_html())


@pytest.mark.parametrize(
    "function", [lambda x: np.nan, lambda x: 0.0, lambda x: 1e300 * x[0], lambda x: (x[0], [1.0])]
)
def test_degenerate_searches_have_a_report(function):
    page = Page(sample_uniformly(function, 2, 15).to_html())
    assert "15 evaluations" in page.text[""]
    assert not any("nan" in attributes.get("d", "") for _, attributes in page.tags)


def test_a_search_by_comparison_has_a_report():
    result = eldr.minimize_by_comparison(lambda a, b: a[0] - b[0], [(0, 1)] * 2, 15, seed=0)
    assert f"by {result.questions} comparisons" in Page(result.to_html()).text[""]


@pytest.mark.skipif(not (shutil.which("chromium") or os.getenv("CI")), reason="needs Chromium")
def test_a_browser_without_a_network_shows_the_page(hostile_result, tmp_path):
    hostile_result.to_html(path := tmp_path / "report.html")
    flags = ["headless", "disable-gpu", "no-first-run", "disable-background-networking"]
    flags += ["disable-component-update", "disable-sync", "enable-logging=stderr", "dump-dom"]
    flags += [f"user-data-dir={tmp_path / 'profile'}", "host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags), path.as_uri()]
    browser = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    # The page's security policy turns any request into a message on the console.
    assert "CONSOLE" not in browser.stderr
    shown, written = Page(browser.stdout), Page(path.read_text())
    assert [tag for tag, _ in shown.tags] == [tag for tag, _ in written.tags]
    assert sum(tag == "svg" for tag, _ in shown.tags) == 4
