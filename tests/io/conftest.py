import pytest

from pointstamp.io.reading import parsers


@pytest.fixture
def set_block_size(monkeypatch):
    def set_size(size):
        monkeypatch.setattr(parsers, "ARROW_BLOCK", size)
        monkeypatch.setattr(parsers, "LIST_BLOCK", size)

    return set_size


@pytest.fixture(params=[5, 1 << 20], ids=["tiny blocks", "one block"])
def any_block_size(request, set_block_size):
    set_block_size(request.param)
