import os
import subprocess
import sys

SCRIPT = """
import numba
from fairbench.core.compiled import compiled

@compiled()
def square(x):
    return x * x

print(square(7), len(square.stats.cache_hits), numba.config.CACHE_DIR)
"""


def test_the_cache_is_ours_and_no_fault_in_it_stops_a_run(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"

    def hits(cache=ours):
        env = os.environ | {"FAIRBENCH_CACHE": str(cache), "NUMBA_CACHE_DIR": str(theirs)}
        done = subprocess.run(
            [sys.executable, tmp_path / "script.py"], env=env, capture_output=True, text=True
        )
        assert done.stderr == ""
        result, count, setting = done.stdout.strip().split(maxsplit=2)
        assert (result, setting) == ("49", str(theirs))
        return int(count)

    assert hits() == 0
    (index,), (code,) = ours.glob("numba/*/*.nbi"), ours.glob("numba/*/*.nbc")
    whole = code.read_bytes()
    code.write_bytes(whole[:500] + bytes(100) + whole[600:])
    assert hits() == 0
    index.write_bytes(b"torn")
    assert [hits(), hits()] == [0, 1]
    index.unlink()
    index.mkdir()  # neither readable nor writable, even for root
    assert hits() == 0
    assert hits(tmp_path / "script.py" / "no folder") == 0
    assert not theirs.exists()
