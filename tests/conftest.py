def pytest_collection_modifyitems(items):
    """Start the tests of SLURM first, so that their long waits overlap the other tests."""
    items.sort(key=lambda item: "slurm" not in item.path.name)
