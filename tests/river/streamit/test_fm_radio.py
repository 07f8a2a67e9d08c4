import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from scipy import signal

import pointstamp as ps
from pointstamp.river.streamit import translation
from tests.river.streamit.running import FM_RADIO, a_filter, flow_of, outputs_of, program_of
from tests.simulation import simulate


def by_scipy(samples, taps=64, step=5, bands=10, rate=250_000):
    def filtered(values, cutoffs, rate, pass_zero=True):
        kernel = signal.firwin(taps, cutoffs, fs=rate, scale=False, pass_zero=pass_zero)
        return signal.lfilter(kernel, 1, values)[taps - 1 :]

    audio_rate = rate / step
    slow = filtered(samples, 0.4 * audio_rate, rate)[::step]
    audio = audio_rate / (np.pi * 10_000) * np.arctan(slow[:-1] * slow[1:])
    edges = np.geomspace(55, 1760, bands + 1)
    return sum(
        (2 - abs(band - (bands - 1) / 2) / bands)
        * filtered(audio, edges[band : band + 2], audio_rate, pass_zero=False)
        for band in range(bands)
    )


SAMPLES = np.random.default_rng(0).normal(size=6000)


@pytest.mark.parametrize("block_items", [100, 1 << 17])
def test_the_radio_equals_scipy_wherever_blocks_end(block_items, monkeypatch):
    monkeypatch.setattr(translation, "BLOCK_ITEMS", block_items)
    samples = SAMPLES[:1500]
    result = outputs_of(FM_RADIO, samples[:777], samples[777:], taps="31", bands="3")
    np.testing.assert_allclose(result, by_scipy(samples, taps=31, bands=3), atol=1e-12)


def test_the_radio_on_two_processes_keeps_the_order(tmp_path):
    source, target = tmp_path / "in.parquet", tmp_path / "out.txt"
    pyarrow.parquet.write_table(pa.table({"value": SAMPLES}), source)
    flow = flow_of(FM_RADIO, combine="false")
    ps.run(flow, {"input": source}, {"output": target}, workers=2, epoch_size=1000)
    np.testing.assert_allclose(np.loadtxt(target), by_scipy(SAMPLES), atol=1e-12)


def test_each_epoch_of_the_sample_gives_output():
    program = program_of(FM_RADIO)
    first, second = ([value for (value,) in epoch] for epoch in program.inputs[0].sample)
    assert len(by_scipy(np.array(first))) == 1
    assert len(by_scipy(np.array(first + second))) == 3


def test_a_parameter_names_the_column():
    flow = flow_of(a_filter("push(2 * pop());"), column="level")
    rows = [{"time": 1, "level": 0.5}, {"time": 2, "level": 4}]
    assert simulate(flow, {"input": [rows]}, 1)["output"] == {0: [(1.0,), (8.0,)]}
