import pytest

from pointstamp import CheckpointError, Position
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
