"""Whole models beside XLA, ONNX Runtime and OpenVINO, all in f32 and on every core.

hloopt closes over the weights, and the ONNX file holds them. XLA takes them as arguments, since
it would spend minutes folding them as constants.
"""

import tempfile
from functools import partial

import jax
import numpy as np
import onnxruntime
import openvino
from jax2onnx import to_onnx

import hloopt.jax
from benchmarks.timing import check, finished, race, repeats_for, timed
from hloopt.core.machine import available_cores


def report(cases, rounds):
    """Print a line for each model, and give its speed over that of its fastest rival."""
    gains = {}
    for name, make in cases.items():
        best = _best_times(name, *make(), rounds)
        times = ", ".join(f"{engine} {seconds * 1e3:.3f}" for engine, seconds in best.items())
        ours = best.pop("hloopt")
        gains[name] = min(best.values()) / ours
        print(f"{name:16} {gains[name]:5.2f}x the fastest rival; ms: {times}", flush=True)
    return gains


def _best_times(name, function, weights, inputs, rounds):
    closed, on_device = partial(function, weights), jax.device_put(inputs)
    calls = {
        "hloopt": finished(hloopt.jax.jit(closed, fallback=False), *on_device),
        "XLA": finished(jax.jit(function), jax.device_put(weights), *on_device),
    }
    inputs = [np.ascontiguousarray(x) for x in inputs]
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/model.onnx"
        shapes = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in inputs]
        to_onnx(lambda *xs: closed(*xs), shapes, return_mode="file", output_path=path)
        calls["ONNX Runtime"] = _onnx_runtime(path, inputs)
        try:
            calls["OpenVINO"] = _openvino(path, inputs)
        except RuntimeError:
            print(f"{name}: OpenVINO refuses the ONNX file, and is left out")
        expected = calls["XLA"]()
        for engine, call in calls.items():
            check(f"{name} on {engine}", call(), expected, tolerance=2e-3)
        return race(calls, rounds, max(3, repeats_for(timed(calls["XLA"])[0])))


def _onnx_runtime(path, inputs):
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = available_cores(), 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    feed = {port.name: x for port, x in zip(session.get_inputs(), inputs)}
    return lambda: session.run(None, feed)


def _openvino(path, inputs):
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": available_cores()}
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True).to_tuple()
