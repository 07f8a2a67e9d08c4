import pytest

from pointstamp import Bookmark, CheckpointError, Position, SourceContext
from pointstamp.io.paths import source_for

MIB = 1 << 20
READ = 2 * MIB + 500


@pytest.mark.parametrize("changed", [0, MIB - 1, MIB, 2 * MIB, READ - 1, READ])
def test_a_changed_byte_is_refused_exactly_if_it_was_read(changed, tmp_path):
    path, content = tmp_path / "in.txt", bytearray(b"line\n" * MIB)
    path.write_bytes(content)
    evidence = None
    for offset in (100, MIB, MIB + 7, READ):
        evidence = source_for(path)._evidence([Position({"extent": (0, offset)})], False, evidence)
    content[changed] ^= 1
    path.write_bytes(content + b"more\n")
    if changed < READ:
        with pytest.raises(CheckpointError, match="are not those read"):
            source_for(path)._verify(evidence)
    else:
        source_for(path)._verify(evidence)


def test_a_file_cannot_gain_blocks_once_a_reader_has_ended(tmp_path, set_block_size):
    set_block_size(8)
    path = tmp_path / "in.txt"
    path.write_text("a\n" * 6)
    items = source_for(path).read(SourceContext("input", reader=0, readers=2))
    *_, last = (item.value for item in items if isinstance(item, Bookmark))
    evidence = source_for(path)._evidence([Position(last), Position()], False, None)
    path.write_text("a\n" * 8)
    source_for(path)._verify(evidence)
    path.write_text("a\n" * 9)
    with pytest.raises(CheckpointError, match="it grew"):
        source_for(path)._verify(evidence)
