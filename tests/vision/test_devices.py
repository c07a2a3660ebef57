"""GPUs are imitated here, by replacing torch's own queries."""

import logging
from pathlib import Path

import pytest
import torch
import torch._dynamo  # loaded by optimizers, and it inspects the real queries
from torch import nn

import fairbench
from fairbench import InputError
from fairbench.core.hardware import processor
from fairbench.engine.backends import Backend, Pool
from fairbench.engine.plan import make_plan
from fairbench.engine.workers import Workers
from fairbench.networks import devices

BUILT = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
TINY = {"dataset": "digits", "classifier": "resnet18", "width": 2, "epochs": 1, "max_images": 60}


@pytest.fixture
def gpu(monkeypatch):
    def install(capability, built=BUILT):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device=None: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda device=None: "Tesla V100")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        devices.missing_kernels.cache_clear()

    yield install
    devices.missing_kernels.cache_clear()


@pytest.mark.parametrize(
    ("capability", "built", "expected"),
    [
        ((7, 0), BUILT, "cpu"),
        ((7, 5), BUILT, "cuda"),
        ((8, 9), BUILT, "cuda"),
        ((13, 0), BUILT, "cpu"),
        ((13, 0), [*BUILT, "compute_120"], "cuda"),
        ((9, 0), ["gfx90a"], "cuda"),
    ],
)
def test_auto_takes_a_gpu_that_has_kernels(gpu, capability, built, expected):
    gpu(capability, built)
    assert devices.pick_device("auto").type == expected
    assert devices.device_name(torch.device("cuda")) == "Tesla V100"


def test_a_run_says_why_it_left_a_gpu_and_what_it_ran_on(gpu, caplog, monkeypatch):
    gpu((7, 0))
    reason = r"no kernels for the Tesla V100 \(sm_70\), only for sm_75"
    with pytest.raises(InputError, match=reason):
        fairbench.run("custom", **TINY, device="cuda", track=False, jobs=2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # the verdict is kept
    monkeypatch.setattr("fairbench.networks.models.gains_from_bfloat16", lambda device: False)
    with caplog.at_level(logging.INFO, "fairbench"):
        (record,) = fairbench.run("custom", **TINY, repeats=2, track=False, jobs=1).records
    assert caplog.text.count("no kernels") == 1
    assert any("run on cpu" in note and "no kernels" in note for note in record.notes)
    assert record.hardware == {"device": processor(), "precision": "float32"}


def test_a_run_records_mixed_precision(monkeypatch):
    monkeypatch.setattr("fairbench.networks.models.gains_from_bfloat16", lambda device: True)
    results = fairbench.run("custom", **TINY, attack="fgsm", repeats=1, track=False, jobs=1)
    assert {record.hardware["precision"] for record in results.records} == {"bfloat16"}


def test_the_processor_is_named_by_its_model(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(Path, "read_text", lambda path: "model\t: 1\nmodel name\t: EPYC 7763 \n")
    assert processor.__wrapped__() == "EPYC 7763"


def test_networks_after_tables_get_one_process_on_a_gpu(gpu, monkeypatch):
    gpu((8, 0))
    monkeypatch.setattr("loky.cpu_count", lambda: 4)
    workers = Workers(None, None)

    def backend(**options):
        return workers.backend_for(
            [run.task for run in make_plan("custom", options).runs.values()], 10
        )

    try:
        pool = backend(dataset="german")
        assert type(pool) is Pool
        assert type(backend(**TINY)) is Backend
        assert backend(**TINY, device="cpu") is pool
    finally:
        workers.close()


def precisions():
    cudnn, mkldnn = torch.backends.cudnn, torch.backends.mkldnn
    levels = [cudnn.conv, cudnn.rnn, torch.backends.cuda.matmul, mkldnn.conv, mkldnn.matmul]
    return [level.fp32_precision for level in levels]


@pytest.mark.parametrize(
    ("level", "value"),
    [
        (torch.backends, "ieee"),
        (torch.backends, "tf32"),
        (torch.backends.cudnn, "tf32"),
        (torch.backends.cuda.matmul, "tf32"),
        (torch.backends.mkldnn.matmul, "bf16"),
    ],
)
def test_an_attack_uses_true_float32_and_restores_the_users_choice(level, value):
    model, seen = nn.Linear(4, 2), set()
    model.register_forward_hook(lambda *_: seen.update(precisions()))
    model.register_full_backward_hook(lambda *_: seen.update(precisions()))
    at_first = precisions()
    with devices.setting(level, "fp32_precision", value):
        chosen = precisions()
        fairbench.attack(model, torch.rand(3, 4), [0, 1, 0], "fgsm")
        assert precisions() == chosen
    assert precisions() == at_first
    assert seen == {"ieee"}


def test_batch_norm_gets_contiguous_input_on_mps_while_guarded():
    network = nn.Sequential(nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4))
    network.to(memory_format=torch.channels_last)
    x, seen = torch.rand(2, 3, 4, 4).contiguous(memory_format=torch.channels_last), []
    network[1].register_forward_hook(lambda _, inputs, out: seen.append(inputs[0].is_contiguous()))
    for device in ("mps", "cpu"):
        with devices.guard_batch_norm(network, torch.device(device)):
            network(x)
    assert seen == [True, False]
