"""Each reader's maker of cases. It takes a source of chance and a scratch folder, damages a sample,
has it read, asserts what must hold, and returns a word for the outcome."""

from tests.fuzz import checkpoints, schedules, streams, traces, wires

READERS = {
    case.__name__: case
    for case in (
        wires.local_link,
        wires.node_link,
        wires.node_greeting,
        checkpoints.checkpoint_file,
        checkpoints.checkpoint_manifest,
        checkpoints.checkpoint_frames,
        checkpoints.checkpoint_labels,
        schedules.schedule_reading,
        schedules.schedule_values,
        schedules.schedule_replay,
        traces.trace_file,
        traces.trace_lines,
        streams.stream_frames,
        streams.stream_labels,
        streams.stream_folder,
    )
}
