"""HTML reports, as a browser renders them."""

import pytest
from browser import CHROMIUM, launch_chromium
from commands import (
    BANKNOTE,
    IRIS,
    IRIS_PETALS,
    run_command,
)

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

CURVE_CHARTS = ["ROC curve (out-of-fold)", "Calibration (out-of-fold)"]
RULE_CHARTS = [*CURVE_CHARTS, "Scores by class", "ROC curve (training)"]
TWO_PREDICTOR_CHARTS = [*RULE_CHARTS, "Decision boundary", "Coefficient space"]
PAGES = {
    "fit": (("fit", *IRIS_PETALS), TWO_PREDICTOR_CHARTS),
    "filter": (("fit", *BANKNOTE, "--method", "filter"), [*RULE_CHARTS, "Distances"]),
    "compare": (("compare", *IRIS_PETALS), [*TWO_PREDICTOR_CHARTS, "Distances", "Distances"]),
    "subsets": (("subsets", *IRIS), ["size"]),
    "validate": (("validate", *IRIS, "--repeats", 1), ["error", *CURVE_CHARTS]),
    "simulate": (("simulate", "--replications", 10), ["observations"] * 6),
}
FIGURES_SCRIPT = """[...document.querySelectorAll("figure")].map(figure => [
    figure.querySelector("h3").textContent,
    figure.querySelector("svg").getBoundingClientRect().width,
    figure.querySelectorAll("path").length])"""
OVERFLOW_SCRIPT = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with launch_chromium(tmp_path_factory.mktemp("profile")) as instance:
        yield instance


@pytest.mark.parametrize("name", PAGES)
def test_page_renders_figures_offline_at_any_width(browser, tmp_path, name):
    arguments, titles = PAGES[name]
    path = tmp_path / "page.html"
    run_command(*arguments, "--report", path)
    for width in (1200, 360):
        browser.open_page(path, width)
        for title, (heading, figure_width, path_count) in zip(
            titles, browser.evaluate_script(FIGURES_SCRIPT), strict=True
        ):
            assert title in heading
            assert figure_width > 300
            assert path_count > 5
        assert browser.evaluate_script(OVERFLOW_SCRIPT) == 0
        assert browser.get_console_messages() == []
        assert browser.get_requested_urls() == [path.as_uri()]
    if name != "simulate":
        summary = browser.evaluate_script("document.querySelector('.summary').innerText")
        assert "cross-validat" in summary.lower()


def test_browser_detects_request_and_console_error(browser, tmp_path):
    (path := tmp_path / "bad.html").write_text("<img src=a.png><script>console.error(1)</script>")
    browser.open_page(path, 800)
    assert browser.get_requested_urls() == [path.as_uri(), (tmp_path / "a.png").as_uri()]
    assert any(event.get("type") == "error" for event in browser.get_console_messages())
