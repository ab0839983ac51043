import json
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def printed(name, folder, expression):
    """The value of `expression` after the notebook has run in `folder`."""
    cells = json.loads((EXAMPLES / name).read_text(encoding="utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    script = "\n".join([*code, f"print(ascii({expression}))"])
    return subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True).splitlines()[-1]


def test_the_comparison_ranks_six_methods(tmp_path):
    assert printed("compare_your_own.ipynb", tmp_path, "len(comparison.results)") == "6"
    assert (tmp_path / "comparison.html").exists()


def test_the_eye_and_the_rules_see_what_the_text_says(tmp_path):
    seen = "(round(speed.rpm / 10), 'inner_race' in envelope.peaks()[0].name, result.findings[0].fault)"
    assert printed("diagnose_by_eye.ipynb", tmp_path, seen) == "(176, True, 'inner_race')"
