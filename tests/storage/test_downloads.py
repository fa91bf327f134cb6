import gzip
import hashlib
import io
import ssl
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from subprocess import PIPE

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import torch
from PIL import Image

from cnnviz.datasets import public
from cnnviz.errors import CnnvizError
from cnnviz.storage import downloads
from cnnviz.storage.downloads import Remote, fetch
from cnnviz.work import finish
from cnnviz.zoo.published import PUBLISHED
from tests.file_server import serving
from tests.harness import ROOT

BODY = np.random.default_rng(0).bytes(300_000)
HALF = len(BODY) // 2
REMOTE = Remote("weights.bin", "http://127.0.0.1:9/unused", len(BODY), hashlib.sha256(BODY).hexdigest())


@pytest.fixture
def mirror(empty_home, monkeypatch):
    with serving({REMOTE.name: BODY}) as server:
        monkeypatch.setenv("CNNVIZ_MIRROR", server.url)
        monkeypatch.setattr(downloads, "PAUSES", (0, 0))
        yield server


def cached():
    return [path.name for path in downloads.cache().iterdir()]


def test_a_download_reports_progress_and_happens_once(mirror):
    shares = list(fetch(REMOTE))
    assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == 1
    assert finish(fetch(REMOTE)).read_bytes() == BODY and mirror.asked == [REMOTE.name]


@pytest.mark.parametrize(
    ("fault", "reason", "requests", "kept"),
    [
        (503, "answered 503", 3, 0),
        (429, "answered 429", 3, 0),
        (404, "answered 404", 1, 0),
        (403, "answered 403", 1, 0),
        ("hang up", "cut short", 3, 0),
        ("stall", "nothing came", 3, HALF),
        ("truncate", "cut short", 3, HALF),
        ("corrupt", "checksum", 1, 0),
        ("flood", "larger", 1, 0),
        ("web page", "a web page came", 1, 0),
    ],
)
@pytest.mark.parametrize("lengths", [True, False])
def test_a_failed_download_says_why_keeps_only_good_bytes_and_can_be_tried_again(
    mirror, fault, reason, requests, kept, lengths, monkeypatch
):
    if fault == "stall":
        monkeypatch.setattr(downloads, "STALL_SECONDS", 0.5)
    mirror.fault, mirror.lengths = fault, lengths
    with pytest.raises(CnnvizError, match=reason):
        finish(fetch(REMOTE))
    assert len(mirror.asked) == requests
    assert [path.read_bytes() for path in downloads.cache().iterdir()] == [BODY[:kept]] * bool(kept)
    mirror.fault = None
    assert finish(fetch(REMOTE)).read_bytes() == BODY and mirror.starts[-1] == kept
    assert cached() == [REMOTE.name]


@pytest.mark.parametrize("lengths", [True, False])
def test_a_connection_that_keeps_dropping_gets_there_without_repeating_a_byte(mirror, lengths):
    mirror.most, mirror.lengths = 40_000, lengths
    shares = list(fetch(REMOTE))
    assert REMOTE.path.read_bytes() == BODY and shares == sorted(shares)
    assert mirror.starts == list(range(0, len(BODY), 40_000))


def test_a_smaller_copy_of_a_gz_file_is_whole_though_no_length_is_stated(mirror):
    mirror.files["a.gz"] = packed = gzip.compress(BODY)
    mirror.lengths = mirror.ranges = False
    assert finish(fetch(replace(REMOTE, name="a.gz", size=len(packed) + 20))).read_bytes() == packed


def test_a_web_page_that_answers_a_resume_leaves_the_part_alone(mirror):
    downloads.cache().mkdir(parents=True)
    REMOTE.part.write_bytes(BODY[:HALF])
    mirror.fault = "web page"
    with pytest.raises(CnnvizError, match=r"a web page came.*go on from where it stopped"):
        finish(fetch(REMOTE))
    assert REMOTE.part.read_bytes() == BODY[:HALF]


@pytest.mark.parametrize("variable", ["CNNVIZ_MIRROR", "HF_ENDPOINT", None])
def test_a_refusal_names_the_variable_that_led_there_and_asks_for_no_retry(mirror, variable, monkeypatch):
    monkeypatch.delenv("CNNVIZ_MIRROR")
    monkeypatch.setenv(variable or "HF_ENDPOINT", mirror.url)
    remote = replace(REMOTE, name="x", url=f"{downloads.HUGGING_FACE if variable else mirror.url}/x")
    advice = f"That address comes from {variable}" if variable else "CNNVIZ_MIRROR can name another source"
    with pytest.raises(CnnvizError, match=rf"answered 404\. {advice}\.$"):
        finish(fetch(remote))


def test_a_busy_server_is_waited_for_and_the_wait_reports_progress(mirror, monkeypatch):
    monkeypatch.setattr(downloads, "PAUSES", (0.1,))
    mirror.fault = 503
    assert next(work := fetch(REMOTE)) == 0
    mirror.fault = None
    assert finish(work).read_bytes() == BODY and len(mirror.asked) == 2


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cancelled_download_goes_on_whether_or_not_the_server_can_resume(mirror, ranges, monkeypatch):
    next(work := fetch(REMOTE))
    work.close()
    assert cached() == [REMOTE.part.name] and 0 < (received := REMOTE.received) < len(BODY)
    mirror.ranges = ranges
    monkeypatch.setenv("CNNVIZ_MIRROR", f"{mirror.url}/moved")  # as Hugging Face sends one on to its storage
    assert finish(fetch(REMOTE)).read_bytes() == BODY and mirror.starts == [0, received]


def test_a_server_that_cannot_resume_and_never_finishes_is_given_up(mirror):
    mirror.ranges, mirror.most = False, 40_000
    with pytest.raises(CnnvizError, match="cut short"):
        finish(fetch(REMOTE))
    assert len(mirror.asked) == 3


@pytest.mark.parametrize(
    ("part", "starts"),
    [
        (bytes(1000), [1000, 0]),
        (BODY[::-1], [len(BODY), 0]),
        (2 * BODY, [2 * len(BODY), 0]),
        (BODY, [len(BODY)]),
    ],
    ids=["damaged", "damaged and full", "too long", "whole"],
)
def test_a_part_is_used_only_if_it_is_right(mirror, part, starts):
    downloads.cache().mkdir(parents=True)
    REMOTE.part.write_bytes(part)
    assert finish(fetch(REMOTE)).read_bytes() == BODY and mirror.starts == starts


def test_two_at_once_download_it_once(mirror):
    first, second = fetch(REMOTE), fetch(REMOTE)
    assert next(first) == next(second) > 0
    with ThreadPoolExecutor(1) as thread:  # a job's turns are not all on one thread
        thread.submit(finish, first).result()
    assert finish(second).read_bytes() == BODY and mirror.starts == [0]


def test_it_waits_for_another_process_and_takes_over_when_that_is_killed(mirror):
    program = (
        f"from cnnviz.storage.downloads import *; print(next(work := fetch({REMOTE!r})), flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=PIPE, stdout=PIPE, cwd=ROOT) as other:
        share, work = float(other.stdout.readline()), fetch(REMOTE)
        assert [next(work), next(work)] == [share, share] and mirror.starts == [0]
        other.kill()
    assert finish(work).read_bytes() == BODY and mirror.starts == [0, round(share * len(BODY))]


def test_a_disk_that_cannot_take_it_is_not_blamed_on_the_server(mirror, empty_home):
    empty_home.mkdir()
    downloads.cache().touch()
    with pytest.raises(CnnvizError, match="Could not save weights"):
        finish(fetch(REMOTE))
    assert mirror.asked == []


@pytest.mark.parametrize(
    "address", ["mirror", "htp://127.0.0.1", "http://127.0.0.1:port", "http://[", "{}/none"]
)
def test_a_wrong_address_is_not_tried_again(mirror, address, monkeypatch, tmp_path):
    monkeypatch.setenv("CNNVIZ_MIRROR", address.format(tmp_path.as_uri()))
    monkeypatch.setattr(downloads, "PAUSES", (1,))
    with pytest.raises(CnnvizError, match="Could not download"):
        next(fetch(REMOTE))


def test_a_folder_can_be_the_mirror(mirror, monkeypatch, tmp_path):
    (tmp_path / REMOTE.name).write_bytes(BODY)
    monkeypatch.setenv("CNNVIZ_MIRROR", tmp_path.as_uri())
    next(fetch(REMOTE))
    assert finish(fetch(REMOTE)).read_bytes() == BODY


def test_hf_endpoint_stands_in_for_hugging_face_alone(mirror, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"{mirror.url}/hub/")
    weights, cifar = PUBLISHED["resnet18"].remote, public.SOURCES["cifar10"].files[0]
    assert weights.address == f"{mirror.url}/{weights.name}"  # CNNVIZ_MIRROR comes first
    monkeypatch.delenv("CNNVIZ_MIRROR")
    assert cifar.address.startswith(f"{mirror.url}/hub/datasets/uoft-cs/cifar10/resolve/")
    assert weights.address.startswith(f"{mirror.url}/hub/timm/resnet18.a1_in1k/resolve/")
    assert REMOTE.address == REMOTE.url
    mirror.files[weights.address.removeprefix(f"{mirror.url}/")] = BODY
    assert finish(fetch(replace(REMOTE, url=weights.url))).read_bytes() == BODY


@pytest.mark.skipif(
    sys.platform != "linux", reason="elsewhere, no variable adds to the system's certificates"
)
def test_https_trusts_what_the_system_trusts_when_python_has_no_certificates(
    empty_home, tmp_path, monkeypatch
):
    pem = tmp_path / "own.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    with serving({REMOTE.name: BODY}, pem) as server:
        monkeypatch.setenv("CNNVIZ_MIRROR", server.url)
        with pytest.raises(CnnvizError, match="does not trust its certificate"):
            next(fetch(REMOTE))
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert finish(fetch(REMOTE)).read_bytes() == BODY


def publish(name, contents, mirror, monkeypatch):
    """Stand these in for a public data set's files."""
    source, files = public.SOURCES[name], []
    for file, content in zip(source.files, contents, strict=True):
        mirror.files[file.name] = gzip.compress(content) if file.name.endswith(".gz") else content
        files.append(
            replace(file, size=len(mirror.files[file.name]), sha256=hashlib.sha256(content).hexdigest())
        )
    monkeypatch.setitem(public.SOURCES, name, replace(source, files=files))
    with pytest.raises(CnnvizError, match="downloaded first"):
        public.load(name)
    finish(public.download(name))
    assert cached() == [f"{name}.safetensors"]
    return public.load(name)


def test_fashion_mnist_from_idx_files(mirror, monkeypatch):
    def idx(array):
        return (
            struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            + array.astype(np.uint8).tobytes()
        )

    images, labels = np.random.default_rng(0).integers(256, size=(90, 28, 28)), np.arange(90) % 10
    parts = [images[:70], labels[:70], images[70:], labels[70:]]
    data = publish("fashion-mnist", map(idx, parts), mirror, monkeypatch)
    assert data.summary.sizes == (60, 10, 20)
    assert np.array_equal(data["test"].images[:, 0], 255 - images[70:]) and data[
        "test"
    ].labels.tolist() == list(labels[70:])


def test_cifar_from_parquet_files(mirror, monkeypatch):
    def png(pixels):
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        return {"bytes": file.getvalue(), "path": None}

    def parquet(images):
        table = pa.table({"img": [png(x) for x in images], "label": [i % 10 for i in range(len(images))]})
        pyarrow.parquet.write_table(table, file := io.BytesIO())
        return file.getvalue()

    images = np.random.default_rng(0).integers(256, size=(40, 32, 32, 3), dtype=np.uint8)
    data = publish("cifar10", [parquet(images[:30]), parquet(images[30:])], mirror, monkeypatch)
    assert torch.equal(data["test"].images, torch.from_numpy(images[30:]).permute(0, 3, 1, 2))


def test_the_stated_sizes_are_mnists_own():
    assert public.load("mnist").summary == public.SOURCES["mnist"].summary
