import runpy

from commands import ROOT


def test_the_reference_pages_are_those_that_the_declarations_give():
    script = runpy.run_path(ROOT / "scripts" / "write_reference.py")
    on_disk = {page.name: page.read_text() for page in script["FOLDER"].iterdir()}
    assert on_disk == script["pages"](), "run python scripts/write_reference.py"
