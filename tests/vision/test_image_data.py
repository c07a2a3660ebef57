import io
import shutil
import tarfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fairbench import InputError
from fairbench.core.draws import Draw
from fairbench.datasets import DATASETS
from fairbench.datasets.raw import MissingFileError


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("images")
    monkeypatch.setenv("FAIRBENCH_CACHE", str(folder))
    return folder / "images"


def picture(shade, size=(12, 10), mode="RGB", format="PNG"):
    """One shade all over, so that a row shows which file it came from."""
    out = io.BytesIO()
    Image.new(mode, size, (shade,) * 3 if mode == "RGB" else shade).save(out, format)
    return out.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load(spec, **settings):
    return replace(DATASETS.get(spec), image_size=8, **settings).load()


def by_shade(data):
    rows, schema = data.rows, data.rows.schema
    return {
        int(x[0, 0, 0]): (schema.classes[y], schema.groups[group])
        for x, y, group in zip(rows.x, rows.y, rows.group, strict=True)
    }


UTK = {
    "UTKFace/19_0_0_20170116174525125.jpg.chip.jpg": picture(1),
    "UTKFace/20_1_2_20170116174525126.jpg.chip.jpg": picture(2),
    "UTKFace/116_1_4_20170116174525127jpg.chip.jpg": picture(3),
    "UTKFace/39_1_20170116174525128.jpg.chip.jpg": picture(4),
    "UTKFace/40_0_1_20170116174525129.jpg.chip.jpg": picture(5),
    "UTKFace/41_0_1_20170116174525130.jpg.chip.jpg": picture(5, format="BMP"),
    "UTKFace/30_0_1_20170116174525131.jpg.chip.jpg": picture(6),
    "UTKFace/30_1_1_20170116174525132.jpg.chip.jpg": picture(6),
    "UTKFace/50_1_1_20170116174525133.jpg.chip.jpg": picture(7)[:45],
    "__MACOSX/UTKFace/._19_0_0_20170116174525125.jpg.chip.jpg": b"junk",
}


@pytest.mark.parametrize("packing", ["folder", "zip", "gztar"])
def test_utkface_reports_what_it_leaves_out(tmp_path, monkeypatch, packing):
    source = write(tmp_path / ("utkface" if packing == "folder" else "loose"), UTK)
    if packing != "folder":
        source = shutil.make_archive(tmp_path / "utkface" / "UTKFace", packing, source)
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path))
    data = load("utkface")
    assert by_shade(data) == {
        1: ("0-19", "Male"), 2: ("20-39", "Female"), 3: ("over 99", "Female"), 5: ("40-59", "Male"),
    }  # fmt: skip
    assert data.rows.favorable.tolist() == [False, True, True, False]
    said = " ".join(data.notes)
    for part in ("1 image: malformed", "1 image: unreadable", "1 image: further", "2 images: cop"):
        assert part in said
    assert load(source).fingerprint == data.fingerprint
    assert DATASETS.get(source).private and not DATASETS.get("utkface").private


def test_rafdb_in_its_official_layout(tmp_path):
    people = {
        "train_00001": (4, 0),
        "train_00002": (7, 1),
        "test_0001": (1, 2),
        "test_0002": (6, 0),
    }
    files = {"basic/EmoLabel/list_patition_label.txt": ""}
    for shade, (stem, (emotion, gender)) in enumerate(people.items()):
        files["basic/EmoLabel/list_patition_label.txt"] += f"{stem}.jpg {emotion}\r\n"
        files[f"basic/Image/aligned/{stem}_aligned.jpg"] = picture(shade)
        files[f"basic/Annotation/manual/{stem}_manu_attri.txt"] = "1\t2\n" * 5 + f"{gender}\n2\n3\n"
    data = load(write(tmp_path, files))
    assert list(by_shade(data).values()) == [
        ("happiness", "Male"), ("neutral", "Female"), ("surprise", "Unsure"), ("anger", "Male"),
    ]  # fmt: skip
    assert data.rows.favorable.tolist() == [True, False, True, False]
    assert data.is_test.tolist() == [False, False, True, True]


def test_celeba_keeps_its_split_and_no_copy_crosses_it(tmp_path):
    rows = ["1 1 -1 1", "-1 -1 1 1", "1 -1 1 1", "1 1 -1 1", "-1 1 1 -1"]
    files = {
        "Anno/list_attr_celeba.txt": "5\nAttractive Male Smiling Young \n"
        + "".join(f"00000{i}.jpg  {row}\n" for i, row in enumerate(rows)),
        "Eval/list_eval_partition.txt": "".join(
            f"00000{i}.jpg {p}\n" for i, p in enumerate("00122")
        ),
    }
    (tmp_path / "Img").mkdir()
    with zipfile.ZipFile(tmp_path / "Img" / "img_align_celeba.zip", "w") as archive:
        for index, shade in enumerate([10, 11, 12, 10, 14]):
            archive.writestr(f"img_align_celeba/00000{index}.jpg", picture(shade))
    data = load(write(tmp_path, files))
    assert by_shade(data) == {11: ("no", "Female"), 10: ("yes", "Male"), 14: ("no", "Male")}
    assert data.is_test.tolist() == [False, True, True]
    assert load(tmp_path, target="young").rows.y.tolist() == [1, 1, 0]


OWN = {"target": "animal", "favorable": "cat", "group": "light", "privileged": "day"}


@pytest.fixture
def own_folder(tmp_path):
    files = {
        "pets/001.png": picture(10),
        "pets/002.PNG": picture(20, mode="L", size=(40, 9)),
        "pets/003.png": picture(200 * 257, mode="I;16"),
        "pets/004.png": picture(40),
        "pets/unlisted.png": picture(50),
        "labels.csv": "animal;light;id\ncat;day;001\ndog;night;002\nowl;day;003\n;day;004\n"
        "cat;day;009\n",
    }
    return write(tmp_path / "my pets", files)


def test_a_users_folder(own_folder):
    data = load(own_folder, **OWN)
    assert by_shade(data) == {10: ("cat", "day"), 20: ("dog", "night"), 200: ("owl", "day")}
    said = " ".join(data.notes)
    assert "no row in the table" in said and "not there" in said and "no label" in said
    moved = shutil.copytree(own_folder, own_folder.with_name("elsewhere"))
    assert DATASETS.get(moved).identity() == DATASETS.get(own_folder).identity()
    assert DATASETS.get(moved).private


def test_images_are_decoded_once_until_they_or_the_cache_change(own_folder, cache, monkeypatch):
    write(own_folder, {"labels.csv": "f,animal,light\npets\\001.png,cat,day\n002,dog,night\n"})
    first = load(own_folder, **OWN)
    assert isinstance(first.rows.x, np.memmap)
    with monkeypatch.context() as patched:
        patched.setattr(Image, "open", None)
        assert load(own_folder, **OWN).fingerprint == first.fingerprint
    (path,) = cache.glob("*.npy")
    content, expected = path.read_bytes(), by_shade(first)
    path.unlink()
    path.write_bytes(content[:-200] + bytes(200))
    assert by_shade(load(own_folder, **OWN)) == expected
    write(own_folder, {"pets/001.png": picture(99, size=(30, 30))})
    assert 99 in by_shade(load(own_folder, **OWN))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"labels.csv": "f,animal,light\n../x.png,cat,day\n/y.png,dog,night\n"}, "No column"),
        ({"labels.csv": "f,animal,light\n001,0-2,day\n002,9-Mar,night\n"}, "spreadsheet"),
        ({"labels.csv": "f,animal,light,split\n001,cat,day,dev\n"}, "train or test"),
        ({"more.csv": "a,b\n1,2\n"}, "image_labels"),
        ({"broken.zip": "PK"}, "damaged"),
    ],
)
def test_a_bad_folder_names_its_fault(own_folder, files, message):
    with pytest.raises(InputError, match=message):
        load(write(own_folder, files), **OWN)


def test_an_archive_is_never_extracted(tmp_path):
    with tarfile.open(tmp_path / "faces.tar", "w") as archive:
        for name, content in (UTK | {"../escaped.jpg": picture(9)}).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    assert len(load(tmp_path / "faces.tar").rows) == 4
    assert not list(tmp_path.parent.glob("escaped.jpg"))


@pytest.mark.parametrize("name", ["utkface", "fairface", "rafdb", "celeba"])
def test_absent_data_says_where_it_goes(name):
    with pytest.raises(MissingFileError, match=f"Put .* in .*{name}"):
        load(name)


def test_real_utkface(shared_data):
    dataset = replace(DATASETS.get("utkface"), image_size=8)
    data = dataset.load()
    rows, split = data.rows, dataset.split(data, 0.2, Draw(0, 0))
    assert "3 images: malformed" in data.notes[0] and len(rows.schema.classes) == 6
    assert 23_708 - 3 - 2 * 375 - 50 < len(rows) <= 23_708 - 375
    assert not {x.tobytes() for x in split.train.x} & {x.tobytes() for x in split.test.x}
    majority = rows.y == rows.schema.classes.index("20-39")
    gap = majority[rows.privileged].mean() - majority[~rows.privileged].mean()
    assert (majority.mean(), gap) == pytest.approx((0.50, -0.11), abs=0.01)


def test_real_fairface_and_its_labels_saved_by_excel(shared_data, tmp_path):
    data = load("fairface", max_images=300, group="race+gender")
    assert len(data.rows.schema.groups) == 14 and 40 < data.is_test.sum() < 80
    assert [data.rows.schema.classes[c] for c in data.rows.schema.favorable] == [
        "0-2", "10-19", "20-29", "3-9", "30-39",
    ]  # fmt: skip
    (tmp_path / "sample.zip").symlink_to(shared_data / "fairface" / "fairface-sample.zip")
    saved = shared_data / "fairface" / "fairface_label_val.saved-by-excel.csv"
    shutil.copy(saved, tmp_path / "fairface_label_val.csv")
    with pytest.raises(InputError, match=r"'9-Mar'.*spreadsheet has turned labels into dates"):
        load(tmp_path)


def test_digits_differ_in_contrast_alone():
    rows = DATASETS.get("digits").load().rows
    high, low = rows.take(rows.privileged), rows.take(~rows.privileged)
    assert (high.x.min(), high.x.max(), low.x.min(), low.x.max()) == (0, 255, 64, 191)
    assert np.abs(np.bincount(high.y) - np.bincount(low.y)).max() <= 1
