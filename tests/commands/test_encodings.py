import os
import sys

from support import finish


def test_a_minus_sign_outlasts_a_pipe_that_lacks_it(tmp_path):
    code = """from tttlab.commands import main
main.run = lambda _: print("\\u22120.14 \\u03b1\\u03b2")
main.main()"""
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = finish("-c", code, program=[sys.executable], cwd=tmp_path, env=environment)
    assert done.stdout == "-0.14 ??\n"
