import sys

from cutline.runtime.lazy_imports import defer_submodules


def test_submodule_is_executed_on_first_attribute_access(tmp_path, monkeypatch):
    directory = tmp_path / "deferred_package"
    directory.mkdir()
    (directory / "__init__.py").write_text("executions = []")
    (directory / "child.py").write_text("from . import executions\nexecutions.append(1)\nvalue = 7")
    monkeypatch.syspath_prepend(tmp_path)
    defer_submodules(["deferred_package.child", "deferred_package.absent"])
    package = sys.modules["deferred_package"]
    assert package.executions == []
    assert package.child.value == 7
    assert package.executions == [1]
