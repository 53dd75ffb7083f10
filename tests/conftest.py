def pytest_make_parametrize_id(val, argname):
    """Files hold the time of their making, and parallel workers must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    """The tests that run whole studies go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/workflow", "tests/test_tutorials")))
