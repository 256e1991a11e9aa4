import pytest

from passerby.errors import InputError
from passerby_workers.adapters.datasets import read_crop, read_people, read_rows


def files(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3.5,4,5,6",
        "\ufeff1,2,3.5,4,5,6,1,-1,-1,-1\r\n\r\n",
        "Frame,ID,x,y,w,h\n 1, 2, 3.5, 4, 5, 6,\n,,,,,\n",
        '"1";"2";"3.5";"4";"5";"6"',
        "1\t2\t3.5\t4\t5\t6",
        "1 2  3.5 4 5 6",
    ],
)
def test_rows_as_people_save_them(tmp_path, text):
    (tmp_path / "rows.txt").write_bytes(text.encode())
    assert read_rows(tmp_path / "rows.txt").tolist() == [[1, 2, 3.5, 4, 5, 6, 1]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("1;2;3,5;4;5;6", "'3,5'"), ("1,2,3,4", "six"), ("1,2,nan,4,5,6", "finite"), ("0,2,3,4,5,6", "from 1")],
)
def test_a_bad_row_is_named(tmp_path, line, cause):
    (tmp_path / "rows.txt").write_text(f"1,1,1,1,1,1\n{line}")
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read_rows(tmp_path / "rows.txt")


def test_a_header_in_another_order_is_refused(tmp_path):
    (tmp_path / "rows.txt").write_text("frame,id,x1,y1,x2,y2\n1,1,1,1,5,5")
    with pytest.raises(InputError, match="columns must be"):
        read_rows(tmp_path / "rows.txt")


def test_market_names_give_people_and_cameras_without_the_junk(tmp_path):
    names = "-1_c1s1_01.jpg", "0000_c1s1_02.jpg", "0002_c1s1_03.jpg", "0002_C3s1_04.JPG", "7_c12_0.png", "Thumbs.db"
    found = read_people(files(tmp_path, *names, "._0002_c1s1_03.jpg"))
    assert (found.people.tolist(), found.cameras.tolist()) == ([0, 0, 1], [3, 1, 12])


@pytest.mark.parametrize(("last", "cameras"), [("bo/x_cam2.jpg", [1, 2, 2]), ("bo/abc2.jpg", [0, 0, 0])])
def test_a_folder_per_person_has_cameras_only_if_every_name_does(tmp_path, last, cameras):
    found = read_people(files(tmp_path, "ann/0001_c1_0.jpg", "ann/c2_1.jpg", last))
    assert (found.people.tolist(), found.cameras.tolist()) == ([0, 0, 1], cameras)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "two people"),
        (["1_c1.jpg", "me.jpg"], "me.jpg"),
        (["bounding_box_test/a.jpg", "query/b.jpg"], "several sets"),
    ],
)
def test_a_folder_that_is_no_data_set_is_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read_people(files(tmp_path, *names))


def test_a_broken_picture_is_named(tmp_path):
    with pytest.raises(InputError, match=r"empty\.jpg"):
        read_crop(files(tmp_path, "empty.jpg") / "empty.jpg")
