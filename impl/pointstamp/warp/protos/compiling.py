"""Compiling a user's .proto file at run time."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from pointstamp import InputError

INCLUDE = Path(__file__).with_name("include")
"""Where `pointstamp/fdb.proto` is."""


def compile_message(
    file: Path, name: str | None = None, import_paths: Sequence[Path] = ()
) -> Descriptor:
    """Without a name, the one message of the file that no other contains."""
    files = _compiled(file, import_paths).file
    pool = DescriptorPool()
    for each in files:
        pool.AddSerializedFile(each.SerializeToString())
    own = pool.FindFileByName(files[-1].name)
    messages: list[Descriptor] = list(own.message_types_by_name.values())
    if name is None:
        inner = {field.message_type for each in messages for field in _other_fields(each)}
        fitting = [each for each in messages if each not in inner]
    else:
        fitting = [each for each in messages if name in (each.name, each.full_name)]
    if len(fitting) != 1:
        names = ", ".join(sorted(each.name for each in messages)) or "none"
        raise InputError(f"{file}: name the records' message with --message: {names}")
    return fitting[0]


def options_of(owner: Descriptor | FieldDescriptor) -> dict[str, Any]:
    """Those of `pointstamp/fdb.proto` that are set, by name."""
    options = owner.GetOptions()
    if not options.ByteSize():
        return {}
    # Only the file's own pool knows the extensions.
    message: Any = owner.containing_type if isinstance(owner, FieldDescriptor) else owner
    pool = message.file.pool
    try:
        kind = pool.FindMessageTypeByName(options.DESCRIPTOR.full_name)
    except KeyError:
        return {}
    parsed = GetMessageClass(kind).FromString(options.SerializeToString())
    return {
        field.name: value
        for field, value in parsed.ListFields()
        if field.full_name.startswith("fdb.")
    }


def _other_fields(message: Descriptor) -> list[FieldDescriptor]:
    """With those of its nested types, and without those of its own type."""
    nested = [field for each in message.nested_types for field in _other_fields(each)]
    return [field for field in [*message.fields, *nested] if field.message_type != message]


def _compiled(file: Path, import_paths: Sequence[Path]) -> FileDescriptorSet:
    if not file.is_file():
        raise InputError(f"cannot read {file}: there is no such file")
    folders = [Path(), *(each.absolute() for each in import_paths), INCLUDE]
    with TemporaryDirectory() as scratch:
        result = Path(scratch, "descriptors")
        # In a process of its own, since it writes its errors straight to standard error.
        command = [sys.executable, "-P", "-m", "grpc_tools.protoc", "--include_imports"]
        command += [f"--descriptor_set_out={result}"]
        command += [f"--proto_path={each}" for each in folders]
        run = subprocess.run([*command, f"./{file.name}"], cwd=file.parent, capture_output=True)
        if run.returncode:
            errors = run.stderr.decode(errors="replace").strip()
            raise InputError(f"cannot compile {file}:\n{errors}")
        return FileDescriptorSet.FromString(result.read_bytes())
