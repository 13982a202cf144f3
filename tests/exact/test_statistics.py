import logging

from enumeration import generate_gaussians

import cutline


def test_log_reports_counters_by_engine_and_bound(caplog):
    with caplog.at_level(logging.DEBUG, "cutline"):
        solution = cutline.solve(*generate_gaussians(300, 4))
    summaries = [message for message in caplog.messages if message.startswith("Engine ")]
    counters = [dict(field.split("=") for field in text.split()[2:]) for text in summaries]
    assert sum(int(engine["node_count"]) for engine in counters) == solution.nodes
    assert any("pruned_by_matching_bound" in engine for engine in counters)
    assert any("pruned_by_packing_bound" in engine for engine in counters)
