import subprocess
import sys
from pathlib import Path


def test_a_class_a_meaning_and_an_expansion_are_all_that_a_new_op_needs(tmp_path):
    script = Path(__file__).with_name("new_op.py")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
